package daemon

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/internal/upstream/repository"
	"github.com/qedmesh/qedmesh/node"
)

func (m *meshService) path() string { return filepath.Join(m.d.data.Path, datadir.MeshFile) }

// enter puts the node in the mesh that has been chosen, and withholds the records which that mesh must not get yet.
func (m *meshService) enter(ctx context.Context) (err error) {
	switch saved := m.saved; {
	case m.d.options.Mesh.Alone:
	case saved.Invite != "":
		if err := m.readInvite(); err != nil {
			return err
		}
		return m.withholdOwnRecords(ctx)
	case saved.Agreed != "" && saved.Agreed == m.manifest.Mesh:
		m.kind, m.id = node.OpenMesh, saved.Agreed
		m.membership, err = gossip.OpenMesh(m.id, texts(m.manifest.Seeds))
		if err != nil {
			return fmt.Errorf("%s: %w", manifest.Name, err)
		}
		if !saved.WasOpen {
			return m.d.store.Withhold(func(*crdt.Record) bool { return true })
		}
	}
	return nil
}

// readInvite puts the node in the private mesh of its saved invite.
func (m *meshService) readInvite() (err error) {
	m.invite, err = gossip.ParseInvite(m.saved.Invite)
	if err != nil {
		return fmt.Errorf("%s is damaged: restore it from a backup, or delete it and join again with an invite", m.path())
	}
	m.kind, m.id, m.membership = node.Private, m.invite.Mesh(), m.invite.Membership()
	return nil
}

// withholdOwnRecords keeps the node's own records from peers until it has read the project. It does so unless
// the last run was in the same private mesh, and git ignored the same files then.
func (m *meshService) withholdOwnRecords(ctx context.Context) error {
	d, last := m.d, m.saved.SharedUnder
	if err := m.startFilter(ctx); err != nil {
		return fault.Usagef("the mesh must not hear of files that git ignores, and git cannot say which those are: %w; mend that, or run with --alone", err)
	}
	if m.saved.SharedUnder == last {
		return nil
	}
	keys := append(node.OwnKeys{d.key()}, d.data.FormerKeys...)
	return d.store.Withhold(func(record *crdt.Record) bool { return keys.Wrote(record) && node.Personal(record) })
}

// filterOffline is withholdOwnRecords for a command, whose records reach peers only in a later run. That run
// must withhold them, unless git ignores the same files now as in the last one.
func (m *meshService) filterOffline(ctx context.Context) error {
	last := m.saved.SharedUnder
	if err := m.startFilter(ctx); last == "" || err == nil && m.saved.SharedUnder == last {
		return nil //nolint:nilerr // the next run asks git again
	}
	m.saved.SharedUnder = ""
	return statefile.Save(m.path(), m.saved)
}

// startFilter has the scans mark the goals that git ignores, and sets SharedUnder.
func (m *meshService) startFilter(ctx context.Context) error {
	started := time.Now()
	ignored, err := repository.ListIgnored(ctx, m.d.repo.Root)
	if err != nil {
		return err
	}
	m.d.scanner.filter.start(ignored, started)
	m.saved.SharedUnder = crdt.Sum(fmt.Append(nil, m.id, ignored.Sources())).String()
	return nil
}

// choose applies the user's flags and answers to the saved choice of mesh.
func (m *meshService) choose(ctx context.Context) error {
	options, saved, open := m.d.options.Mesh, &m.saved, m.manifest.Mesh
	switch {
	case options.Alone:
		return nil
	case options.Invite != "" && options.Open:
		return fault.Usagef("a node is in one mesh at a time: give --invite or --open-mesh, and not both")
	case options.Invite != "":
		return m.accept(options.Invite)
	case options.Open && open == "":
		return fault.Usagef("the repository names no open mesh in %s: set id under [mesh] there (`qedmesh init` writes the file), or use --listen alone to found a private one", manifest.Name)
	case options.Open:
		if saved.Invite != "" {
			m.d.warn("a node is in one mesh at a time, so this one leaves its private mesh for the open one")
		}
		saved.Invite, saved.Agreed, saved.Bound = "", open, m.boundIf(saved.Invite == "")
		return nil
	case saved.Invite != "":
		return nil
	case open != "" && open != saved.Agreed && open != saved.Declined:
		if err := m.askToJoin(ctx); err != nil {
			return err
		}
	}
	if len(options.Listen) > 0 && (open == "" || open != saved.Agreed) {
		saved.Invite = gossip.Found(m.d.data.Key).Encode()
	}
	return nil
}

// boundIf returns the last run's ports if the mesh is the same, since the default address depends on the mesh.
func (m *meshService) boundIf(sameMesh bool) []multiaddr.Multiaddr {
	if sameMesh {
		return m.saved.Bound
	}
	return nil
}

func (m *meshService) accept(text string) error {
	invite, err := gossip.ParseInvite(text)
	if err != nil {
		return err
	}
	invite = keepAnchors(invite, m.saved.Invite)
	if former := m.saved; former.Agreed != "" || former.Invite != "" && former.Invite != invite.Encode() {
		m.former = &former
	}
	saved, err := gossip.ParseInvite(m.saved.Invite)
	m.saved.Invite, m.saved.Bound = invite.Encode(), m.boundIf(err == nil && saved.Mesh() == invite.Mesh())
	return nil
}

func (m *meshService) askToJoin(ctx context.Context) error {
	open, ask := m.manifest.Mesh, m.d.options.Mesh.Ask
	if ask == nil {
		m.d.warn(fmt.Sprintf("the repository names the open mesh %q; --open-mesh joins it", open))
		return nil
	}
	yes, err := ask(ctx, fmt.Sprintf("This repository names the open mesh %q. Anyone in it would see this machine's address, "+
		"and its work on goals that are already upstream. Join it?", open))
	if yes {
		m.saved.Agreed = open
	} else {
		m.saved.Declined = open
	}
	return err
}

// remember saves the choice of mesh, before the node's first step.
func (m *meshService) remember() error {
	m.saved.WasOpen = m.kind == node.OpenMesh
	if m.kind != node.Private {
		m.saved.SharedUnder = ""
	}
	if m.host != nil {
		m.saved.Bound, m.saved.Addresses = m.host.Listening(), m.host.Addresses()
	}
	if m.former != nil {
		m.former.WasOpen, m.former.SharedUnder = false, ""
		return statefile.Save(m.path(), *m.former)
	}
	return statefile.Save(m.path(), m.saved)
}

// confirm saves the new mesh in place of the former one, once a peer has accepted the new invite.
func (m *meshService) confirm() error {
	if m.former == nil {
		return nil
	}
	m.former = nil
	return statefile.Save(m.path(), m.saved)
}
