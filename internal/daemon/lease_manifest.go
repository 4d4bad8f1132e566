package daemon

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// manifestInterval is how often the node looks for a change to qedmesh.toml.
const manifestInterval = time.Second

// manifestDir returns the folder whose qedmesh.toml is in force: the user's clone or, for a joined project,
// the checkout of upstream, since the clone that `join` makes is never updated.
func (s *leaseService) manifestDir() string {
	if s.d.repo.Joined != nil {
		return s.d.follow.checkout.Dir()
	}
	return s.d.repo.Root
}

// readManifest combines the lease settings of the repository, the invite and the user's flags.
func (s *leaseService) readManifest(dir string) (node.Leasing, *anchor.Rules, error) {
	options := s.d.anchorDir.Options
	read, err := manifest.Read(dir)
	if err != nil {
		return node.Leasing{}, nil, err
	}
	invite, _ := gossip.ParseInvite(s.d.mesh.saved.Invite) // even for a run alone; outside a private mesh there is none
	presumed, err := anchor.CompilePatterns(slices.Concat(invite.Strict, options.Presumed))
	if err != nil {
		return node.Leasing{}, nil, fault.Usagef("the invite is not valid: %w: ask for a new one", err)
	}
	rules, err := options.Amend(read.Rules.Policy)
	if err != nil {
		return node.Leasing{}, nil, err
	}
	anchors := slices.Concat(s.own, options.Trust)
	for _, named := range s.d.mesh.anchorsIn(read) {
		anchors = append(anchors, named.Key)
	}
	anchors = append(anchors, invite.Anchors...)
	return node.Leasing{Anchors: anchors, Strict: rules.StrictPatterns(), Presumed: presumed, Serving: options.Serve}, rules, nil
}

// keepAnchors adds to an invite the anchors and strict goals of the saved invite to the same mesh.
// Otherwise an invite from before there were anchors would free the strict goals.
func keepAnchors(invite gossip.Invite, savedText string) gossip.Invite {
	saved, err := gossip.ParseInvite(savedText)
	if err != nil || saved.Mesh() != invite.Mesh() {
		return invite
	}
	if len(invite.Anchors) == 0 {
		invite.Anchors = saved.Anchors
	}
	for _, pattern := range saved.Strict {
		if slices.Equal(invite.Anchors, saved.Anchors) && !slices.Contains(invite.Strict, pattern) {
			invite.Strict = append(invite.Strict, pattern)
		}
	}
	return invite
}

// fileVersion tells one saved state of a file from another. It is zero if there is no file.
type fileVersion struct{ size, modified int64 }

func (s *leaseService) manifestVersion() fileVersion { return manifestVersionIn(s.manifestDir()) }

func manifestVersionIn(dir string) fileVersion {
	info, err := os.Lstat(filepath.Join(dir, manifest.Name))
	if err != nil {
		return fileVersion{}
	}
	return fileVersion{info.Size(), info.ModTime().UnixNano()}
}

// watchManifest applies changes to qedmesh.toml. It waits until one has lasted an interval, because an
// editor or git leaves the file empty or absent for a moment, which must not lift the limits on roles.
func (s *leaseService) watchManifest(ctx context.Context) {
	ticker := time.NewTicker(manifestInterval)
	defer ticker.Stop()
	for seen := s.read; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := s.manifestVersion(); now != seen || now == s.read {
			seen = now
			continue
		}
		leasing, rules, err := s.readManifest(s.manifestDir())
		if s.manifestVersion() != seen {
			continue
		}
		s.read = seen
		if err != nil {
			s.d.warn(err.Error() + "; the earlier settings stay in force")
			continue
		}
		if s.ledger != nil {
			s.ledger.SetRules(rules)
		}
		s.d.post(leasing)
	}
}
