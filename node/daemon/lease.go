package daemon

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
	anchorservice "github.com/qedmesh/qedmesh/node/anchor/service"
	"github.com/qedmesh/qedmesh/node/manifest"
	"github.com/qedmesh/qedmesh/node/statefile"
)

// manifestInterval is how often the node looks for a change to qedmesh.toml.
const manifestInterval = time.Second

// leaseService carries the node's calls to the anchors, and on an anchor runs the ledger.
type leaseService struct {
	d       *Daemon
	client  *anchorservice.Client
	ledger  *ownLedger // nil unless this node is an anchor
	read    fileStamp  // of the manifest in force
	own     []crdt.Key // the keys that this directory has served under
	rotated atomic.Bool

	// calling ends with the node, and the calls under way with it.
	calling context.Context
	hangUp  context.CancelFunc
	calls   sync.WaitGroup
}

func (s *leaseService) open(ctx context.Context, d *Daemon, config *node.Config) (err error) {
	s.d, s.client = d, anchorservice.NewClient(s.dial)
	s.calling, s.hangUp = context.WithCancel(context.WithoutCancel(ctx))
	if s.own, err = d.ownKeys(); err != nil {
		return err
	}
	if err := d.recallFlags(); err != nil {
		return err
	}
	s.read = s.stamp()
	leasing, rules, err := s.readManifest()
	if err != nil {
		return err
	}
	config.Leasing, config.Trusted = leasing, append(config.Trusted, leasing.Anchors...)
	d.mesh.anchors = s.invited(leasing.Anchors)
	s.serveRoutes()
	if !leasing.Serving {
		return nil
	}
	if s.ledger, err = d.openLedger(ctx, config.Signer, rules); err != nil {
		return err
	}
	return d.rememberFlags()
}

// readManifest joins the repository's lease settings with the invite's and the user's.
func (s *leaseService) readManifest() (node.Leasing, *anchor.Rules, error) {
	options := s.d.options.Anchor
	read, err := manifest.Read(s.d.project.root)
	if err != nil {
		return node.Leasing{}, nil, err
	}
	trusted, err := parseKeys("--anchor", options.Trust)
	if err != nil {
		return node.Leasing{}, nil, err
	}
	rules, err := options.amend(read.Rules.Policy)
	if err != nil {
		return node.Leasing{}, nil, err
	}
	anchors := slices.Concat(s.own, trusted)
	for _, named := range s.d.mesh.anchorsIn(read) {
		anchors = append(anchors, named.Key)
	}
	anchors = append(anchors, s.d.mesh.invite.Anchors...)
	return node.Leasing{Anchors: anchors, Strict: rules.StrictPatterns(), Serving: options.Serve}, rules, nil
}

// invited returns the anchors that this node's invites name: no key twice, and none that it has retired.
func (s *leaseService) invited(anchors []crdt.Key) (named []crdt.Key) {
	for _, key := range anchors {
		if !slices.Contains(named, key) && (key == s.d.key() || !slices.Contains(s.own, key)) {
			named = append(named, key)
		}
	}
	return named
}

func (s *leaseService) dial(ctx context.Context, key crdt.Key) (anchorservice.Stream, error) {
	if s.d.mesh.host == nil {
		return nil, errors.New("this node is in no mesh: join the anchor's with --invite")
	}
	return s.d.mesh.host.NewStream(ctx, key, anchorservice.Protocol)
}

// call has some anchor decide a request, this node's own first.
func (s *leaseService) call(ctx context.Context, anchors []crdt.Key, request anchor.Request) *anchor.Answer {
	others := slices.DeleteFunc(slices.Clone(anchors), func(key crdt.Key) bool { return key == s.d.key() })
	if s.ledger != nil {
		answer := s.ledger.Do(ctx, anchor.Call{From: s.d.key(), Request: request})
		if !answer.Refusal.TryAnother() || len(others) == 0 {
			return answer
		}
	} else if len(others) == 0 && len(anchors) > 0 {
		return &anchor.Answer{Refusal: anchor.Unavailable, Reason: "this node is the anchor, and is not serving: start it with `qedmesh anchor`"}
	}
	return s.client.Do(ctx, others, request)
}

func (s *leaseService) perform(effects node.Effects) {
	asked := effects.Leases
	if s.ledger != nil {
		s.ledger.feed(asked)
	}
	if host := s.d.mesh.host; host != nil {
		for _, rotation := range asked.Rotations {
			host.Inherit(rotation.Retired, rotation.Successor)
		}
	}
	for _, request := range asked.Calls {
		anchors := s.d.node.Anchors()
		s.calls.Go(func() { s.d.post(node.Answered{ID: request.ID, Answer: s.call(s.calling, anchors, request)}) })
	}
}

func (s *leaseService) run(ctx context.Context) error {
	if s.ledger != nil {
		s.calls.Go(func() { s.ledger.serve(ctx) })
	}
	s.watchManifest(ctx)
	s.hangUp()
	s.calls.Wait()
	return nil
}

// fileStamp tells one saving of a file from another. It is zero if there is no file.
type fileStamp struct{ size, modified int64 }

func (s *leaseService) stamp() fileStamp {
	info, err := os.Lstat(filepath.Join(s.d.project.root, manifest.Name))
	if err != nil {
		return fileStamp{}
	}
	return fileStamp{info.Size(), info.ModTime().UnixNano()}
}

// watchManifest applies a change once it has stood for an interval. An editor or
// git leaves the file empty or absent for a moment, which must not open the roles.
func (s *leaseService) watchManifest(ctx context.Context) {
	ticker := time.NewTicker(manifestInterval)
	defer ticker.Stop()
	for seen := s.read; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if now := s.stamp(); now != seen || now == s.read {
			seen = now
			continue
		}
		leasing, rules, err := s.readManifest()
		if s.stamp() != seen {
			continue
		}
		if s.read = seen; err != nil {
			s.d.warn(err.Error() + "; the earlier settings stay in force")
			continue
		}
		if s.ledger != nil {
			s.ledger.SetRules(rules)
		}
		s.d.post(leasing)
	}
}

// recallTrust gives a command such as submit or apply the anchors that the last
// run was told to trust, so that both count the same proofs.
func (d *Daemon) recallTrust() error {
	path, trust := filepath.Join(d.home.dir, "trust.json"), &d.options.Anchor.Trust
	command := d.visiting || d.options.Workers == 0 && !d.options.Anchor.Serve
	if command && len(*trust) == 0 {
		return statefile.Load(path, trust)
	}
	if _, err := parseKeys("--anchor", *trust); err != nil || command {
		return err
	}
	return statefile.Save(path, *trust)
}
