package daemon

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/adrg/xdg"
	"github.com/libp2p/go-libp2p/core/network"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	anchorservice "github.com/qedmesh/qedmesh/internal/anchor/service"
	ledgerstore "github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// NoticeServing says that an anchor has loaded its ledger.
const NoticeServing node.NoticeKind = "serving"

// ownLedger is the ledger of a node that is an anchor.
type ownLedger struct {
	*anchorservice.Service
	d *Daemon
	// informed is closed after the node's first step. Until then the ledger has
	// not seen the saved records, which may show that its store is out of date.
	informed  chan struct{}
	inform    func()
	failure   error
	unmatched unmatched // until the project has been read
}

// openWitness opens the file by which an anchor notices a rollback. It is kept outside every data directory,
// so that no copy includes it, and is named after the anchor's first key, which a rotation does not change.
func (d *Daemon) openWitness(first crdt.Key) *ledgerstore.Witness {
	witness, err := ledgerstore.OpenWitness(filepath.Join(xdg.DataHome, "qedmesh-anchors", first.String()))
	if err != nil {
		d.warn("a rollback of the ledger may go unnoticed: " + err.Error() + "; set XDG_DATA_HOME to a folder that can be written")
		return nil
	}
	d.onClose(witness.Close)
	return witness
}

func (d *Daemon) openLedger(ctx context.Context, signer *crdt.Signer, first crdt.Key, rules *anchor.Rules) (*ownLedger, error) {
	kept, err := d.anchorDir.OpenStore()
	if err != nil {
		return nil, err
	}
	d.onClose(kept.Close)
	ledger := &ownLedger{d: d, informed: make(chan struct{}), unmatched: newUnmatched(rules.Strict)}
	d.onClose(anchorservice.LimitMemory())
	ledger.inform = sync.OnceFunc(func() { close(ledger.informed) })
	ledger.Service, err = anchorservice.Open(ctx, anchorservice.Config{
		Key: signer.Key(), Incarnation: signer.Incarnation(), Store: kept, Witness: d.openWitness(first), Rules: rules,
		Publish: func(announcements []anchor.Announcement) { d.post(node.Announced(announcements)) },
		Warn:    d.warn,
	})
	if err != nil {
		return nil, err
	}
	d.onClose(func() error { return ledger.failure })
	if host := d.mesh.host; host != nil {
		host.Handle(anchorservice.Protocol, func(from crdt.Key, stream network.Stream) { ledger.Serve(from, stream) })
	}
	return ledger, nil
}

func (l *ownLedger) feed(effects node.LeaseEffects) {
	if len(effects.Heard) > 0 {
		l.Hear(effects.Heard)
	}
	if effects.Goals != nil {
		l.SetGoals(effects.Goals, effects.ProjectRead)
		l.unmatched.dropMatched(effects.Goals)
		if effects.ProjectRead {
			for _, pattern := range slices.Sorted(maps.Keys(l.unmatched)) {
				l.d.warn("no goal matches the strict pattern " + strconv.Quote(pattern) + "; `qedmesh goals` lists their ids")
			}
			l.unmatched = nil
		}
	}
	l.inform()
}

// serve runs the ledger. If that fails, the node stops cleanly, so that its last records reach a rival anchor,
// and Close returns the cause.
func (l *ownLedger) serve(ctx context.Context) {
	select {
	case <-l.informed:
	case <-ctx.Done():
	}
	detail := "leases, under the key " + l.d.key().String()
	if l.d.mesh.host == nil {
		detail += "; no other node can reach it without --listen"
	}
	l.d.report(node.Notice{Event: NoticeServing, Agent: l.d.data.Agent, Detail: detail})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.Run(ctx) })
	group.Go(func() error { return l.d.anchorDir.WatchForTwin(ctx, l.d.mesh.host) })
	l.failure = group.Wait()
	if l.failure != nil {
		l.d.post(node.Stop{})
	}
}

// unmatched is the strict patterns that have matched no goal so far.
type unmatched map[string]anchor.Patterns

func newUnmatched(patterns []string) unmatched {
	all := unmatched{}
	for _, pattern := range patterns {
		all[pattern], _ = anchor.CompilePatterns([]string{pattern}) // the policy has compiled
	}
	return all
}

func (u unmatched) dropMatched(goals []anchor.Goal) {
	maps.DeleteFunc(u, func(_ string, pattern anchor.Patterns) bool {
		return slices.ContainsFunc(goals, func(goal anchor.Goal) bool { return pattern.Match(goal.Task) })
	})
}
