package daemon

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/node"
)

// The routes of a private mesh's membership.
const (
	InviteRoute api.Route[api.None, Invitation] = "invite"
	// RevokeRoute takes an invite, or its id.
	RevokeRoute api.Route[string, Revoked] = "revoke"
	// RemoveRoute takes a member's agent id, or the start of its key.
	RemoveRoute api.Route[string, Revoked] = "remove"
)

// Invitation is an invite, with what its sender should know.
type Invitation struct {
	Invite    string   `json:"invite"`
	ID        crdt.Key `json:"id"`
	Revocable bool     `json:"revocable"` // by this node
	Warnings  []string `json:"warnings"`
	// Repository and Branch are what `join` clones.
	Repository string `json:"repository,omitempty"`
	Branch     string `json:"branch,omitempty"`
}

// Revoked says what a revocation did.
type Revoked struct {
	Removed    []crdt.Key `json:"removed,omitempty"`
	Invites    []crdt.Key `json:"invites,omitempty"`
	AllInvites bool       `json:"all_invites"` // issued so far
	Pending    bool       `json:"pending"`     // the mesh hears of it when the node next runs
}

func (m *meshService) requirePrivate() error {
	switch m.kind {
	case node.Private:
		return nil
	case node.OpenMesh:
		return fault.Usagef("this node is in an open mesh, which has no invites: anyone with a clone can `qedmesh run --open-mesh`")
	default:
		return fault.Usagef("this node is in no mesh: found one with `qedmesh run --listen /ip4/0.0.0.0/tcp/4710`")
	}
}

// withHost calls use with the running host or, if there is none, with one that stays offline.
func (m *meshService) withHost(use func(*gossip.Host) error) error {
	if err := m.requirePrivate(); err != nil {
		return err
	}
	if m.host != nil {
		return use(m.host)
	}
	config, err := m.hostConfig()
	if err != nil {
		return err
	}
	config.Offline = true
	host, err := gossip.Start(config)
	if err != nil {
		return err
	}
	return errors.Join(use(host), host.Close())
}

func (m *meshService) newInvite(ctx context.Context, _ api.None) (Invitation, error) {
	if err := m.withHost((*gossip.Host).CanInvite); err != nil {
		return Invitation{}, err
	}
	invite, addresses, warnings := m.invite, m.saved.Addresses, []string{}
	if m.host != nil {
		addresses = m.host.Addresses()
	} else {
		warnings = append(warnings, "the node is not running: start it with `qedmesh run` before the invite is used")
	}
	if m.isFounder() {
		warning, err := m.d.describeRepository(ctx, &invite)
		if err != nil {
			return Invitation{}, err
		}
		warnings = append(warnings, warning)
	}
	invite.Anchors = m.anchors
	if len(invite.Anchors) > 0 {
		var err error
		invite.Strict, err = ask(ctx, m.d, (*node.Node).StrictPatterns)
		if err != nil {
			return Invitation{}, err
		}
	}
	inviter := m.d.data.Key
	if m.isFounder() {
		inviter = m.founder
	}
	invite = invite.Extend(inviter, addresses)
	warnings = slices.DeleteFunc(append(warnings, invite.Unreachable()), func(text string) bool { return text == "" })
	return Invitation{invite.Encode(), invite.ID(), m.isFounder(), warnings, git.Redact(invite.Repository), invite.Branch}, nil
}

func (m *meshService) revokeInvite(ctx context.Context, text string) (Revoked, error) {
	var id crdt.Key
	if id.UnmarshalText([]byte(strings.TrimSpace(text))) != nil {
		invite, err := gossip.ParseInvite(text)
		if err != nil {
			return Revoked{}, fault.Usagef("%w; or give its whole id, as `qedmesh invite` printed it", err)
		}
		id = invite.ID()
		if m.kind == node.Private && invite.Mesh() != m.id {
			return Revoked{}, fault.Usagef("that invite is to another mesh than this node's; check --repo and --data")
		}
	}
	return m.announce(ctx, func(host *gossip.Host) ([]crdt.Revocation, error) { return host.RevokeInvite(id) })
}

func (m *meshService) removeMember(ctx context.Context, name string) (Revoked, error) {
	status, err := ask(ctx, m.d, (*node.Node).Status)
	if err != nil {
		return Revoked{}, err
	}
	const shortestKey = 8
	return m.announce(ctx, func(host *gossip.Host) ([]crdt.Revocation, error) {
		// A member chooses its agent id, so a match on a key comes first.
		matches := slices.DeleteFunc(host.Members(), func(key crdt.Key) bool {
			return len(name) < shortestKey || !strings.HasPrefix(key.String(), strings.ToLower(name))
		})
		if len(matches) == 0 {
			called := host.MembersCalled(name)
			matches = slices.DeleteFunc(host.Members(), func(key crdt.Key) bool {
				return !slices.Contains(called, key) && !slices.ContainsFunc(status.Members, func(live node.Member) bool { return live.Key == key && live.Agent == name })
			})
		}
		switch len(matches) {
		case 0:
			return nil, fault.Usagef("no other member is called %q; `qedmesh status` lists those that are running, with their keys", name)
		case 1:
			return host.RemoveMember(matches[0])
		}
		return nil, fault.Usagef("%q could be any of %v: give the start of its key", name, matches)
	})
}

// announce publishes revocations, and returns once they are on disk.
func (m *meshService) announce(ctx context.Context, revoke func(*gossip.Host) ([]crdt.Revocation, error)) (done Revoked, _ error) {
	err := m.withHost(func(host *gossip.Host) error {
		revocations, err := revoke(host)
		for _, revocation := range revocations {
			m.d.post(m.asFounder(revocation))
			done = Revoked{revocation.Removed, revocation.Invites, revocation.IssuedBefore != 0, m.host == nil}
		}
		return err
	})
	if err != nil {
		return done, err
	}
	return ask(ctx, m.d, func(*node.Node) Revoked { return done })
}

// asFounder returns the event that publishes a record under the founding key.
func (m *meshService) asFounder(body crdt.Body) node.Event {
	if m.founder.Equal(m.d.data.Key) {
		return node.Announce{Body: body}
	}
	return node.Signed{Record: crdt.NewSigner(m.founder, 0).Sign(crdt.At(time.Now()), 0, body)}
}
