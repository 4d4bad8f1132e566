package daemon

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	anchorservice "github.com/qedmesh/qedmesh/internal/anchor/service"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// leaseService is the state of UseAnchors.
type leaseService struct {
	d      *Daemon
	client *anchorservice.Client
	ledger *ownLedger  // nil unless this node is an anchor
	read   fileVersion // of the manifest in force
	own    []crdt.Key  // the keys that this directory has served under

	// calling ends with the node, and the calls under way with it.
	calling   context.Context
	stopCalls context.CancelFunc
	calls     sync.WaitGroup
}

// UseAnchors tells the node which goals are strict, and carries its calls to the anchors. On an anchor it also runs the ledger.
func UseAnchors(ctx context.Context, d *Daemon, config *node.Config) (err error) {
	s := &d.leases
	d.onRun(s.run)
	d.onEffects(s.perform)
	s.d, s.client = d, anchorservice.NewClient(s.dial)
	s.calling, s.stopCalls = context.WithCancel(context.WithoutCancel(ctx))
	s.own, err = d.anchorDir.OwnKeys(d.key())
	if err != nil {
		return err
	}
	s.read = s.manifestVersion()
	leasing, rules, err := s.readManifest(s.manifestDir())
	if err != nil && d.repo.Joined != nil && !d.options.Anchor.Serve { // a donor cannot fix upstream's file
		d.warn(err.Error() + "; the settings from when this node joined are in force")
		leasing, rules, err = s.readManifest(d.repo.Root)
	}
	if err != nil {
		return err
	}
	config.Leasing = leasing
	d.mesh.anchors = s.invited(leasing.Anchors)
	s.serveRoutes()
	if !leasing.Serving {
		return nil
	}
	if err := d.anchorDir.CheckOneLedger(d.key(), leasing.Anchors); err != nil {
		return err
	}
	s.ledger, err = d.openLedger(ctx, config.Signer, s.own[0], rules)
	if err != nil {
		return err
	}
	return d.anchorDir.Remember()
}

// invited returns the anchors to name in this node's invites, without repeats or its own retired keys.
func (s *leaseService) invited(anchors []crdt.Key) (named []crdt.Key) {
	for _, key := range anchors {
		if !slices.Contains(named, key) && (key == s.d.key() || !slices.Contains(s.own, key)) {
			named = append(named, key)
		}
	}
	return named
}

func (s *leaseService) dial(ctx context.Context, key crdt.Key) (anchorservice.Stream, error) {
	if s.d.options.Mesh.Alone {
		return nil, errors.New("this run is --alone")
	} else if s.d.mesh.host == nil {
		return nil, errors.New("this node is in no mesh: join the anchor's with --invite")
	}
	return s.d.mesh.host.NewStream(ctx, key, anchorservice.Protocol)
}

// call sends a request to an anchor. It tries this node's own ledger first.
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
	s.stopCalls()
	s.calls.Wait()
	return nil
}
