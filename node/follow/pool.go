package follow

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/forge/git"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// Pool is the goals of upstream's head.
type Pool struct {
	checkout *Checkout
	open     func(context.Context) (pool.Pool, error)
	merged   func([]crdt.Task)
	goals    atomic.Pointer[pinnedPool]

	// still is held while the checkout must not move, and guards the rest.
	still      *semaphore.Weighted
	schedule   schedule
	history    *history
	reporters  map[string]*pinnedPool // of the files that have goals
	unreported []node.File
}

// pinnedPool is a pool, which lasts as long as upstream keeps its toolchain.
type pinnedPool struct {
	pool.Pool
	pin toolchain.Pin
}

// Pool returns the checkout's goals, as open reads them. It calls merged with
// those that upstream proves, before it reports them gone.
func (c *Checkout) Pool(ctx context.Context, open func(context.Context) (pool.Pool, error), merged func([]crdt.Task)) (*Pool, error) {
	history, err := loadHistory(c.path(goalsFile), c.Dir())
	if err != nil {
		return nil, err
	}
	p := &Pool{
		checkout: c, open: open, merged: merged, history: history, still: semaphore.NewWeighted(1), reporters: map[string]*pinnedPool{},
		schedule: schedule{Upstream: c.options.Upstream, warn: c.options.Tell, last: time.Now()},
	}
	_, err = p.reopen(ctx)
	return p, err
}

// reopen returns the pool for the toolchain that the checkout pins now.
func (p *Pool) reopen(ctx context.Context) (*pinnedPool, error) {
	old := p.goals.Load()
	pin, err := toolchain.PinOf(p.checkout.ProjectDir())
	if err != nil || old != nil && old.pin == pin {
		return old, err
	}
	goals, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	p.goals.Store(&pinnedPool{goals, pin})
	p.history.restart()
	if old != nil {
		err = old.Close()
	}
	return p.goals.Load(), err
}

// Scan implements pool.Pool. It first fetches upstream, if that is due.
func (p *Pool) Scan(ctx context.Context, report func(node.File)) error {
	if err := p.still.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.still.Release(1)
	for _, file := range p.unreported {
		report(file)
	}
	p.unreported = nil
	if head := p.schedule.poll(ctx, fmt.Sprintf("the node stays on %.12s", p.checkout.state.Head)); head != "" {
		if err := p.checkout.moveTo(ctx, head); err != nil {
			return err
		}
	}
	return p.scan(ctx, report)
}

// At fetches upstream now, and keeps the checkout at its head while use runs.
// Goals merged up to that commit have been announced by then.
func (p *Pool) At(ctx context.Context, use func(head git.ID) error) error {
	if err := p.still.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.still.Release(1)
	head, err := p.schedule.Fetch(ctx)
	if err == nil {
		err = p.checkout.moveTo(ctx, head)
	}
	if err == nil {
		err = p.scan(ctx, func(file node.File) { p.unreported = append(p.unreported, file) })
	}
	if err != nil {
		return err
	}
	return use(head)
}

// ledger is a layout that records which goals are proved, as unsorry's does.
type ledger interface {
	Proved(context.Context) ([]crdt.Task, error)
}

func (p *Pool) scan(ctx context.Context, report func(node.File)) error {
	if p.checkout.state.Head == "" {
		return nil // half moved, until the next fetch
	}
	goals, err := p.reopen(ctx)
	if err != nil {
		return err
	}
	ledger, keepsLedger := goals.Pool.(ledger)
	if keepsLedger {
		proved, err := ledger.Proved(ctx)
		if err != nil {
			return err
		}
		p.announce(p.history.recorded(proved))
	}
	err = goals.Scan(ctx, func(file node.File) {
		if !keepsLedger {
			p.announce(p.history.observe(file))
		}
		if p.reporters[file.Path] = goals; len(file.Goals) == 0 {
			delete(p.reporters, file.Path)
		}
		report(file)
	})
	if err != nil {
		return err
	}
	p.announce(p.history.catchUp())
	for path, reporter := range p.reporters {
		if reporter != goals { // its goals went with the old toolchain
			delete(p.reporters, path)
			report(node.File{Path: path})
		}
	}
	return p.history.save()
}

func (p *Pool) announce(tasks []crdt.Task) {
	if len(tasks) > 0 {
		p.merged(tasks)
	}
}

// Attempt implements pool.Pool.
func (p *Pool) Attempt(ctx context.Context, goal crdt.Subject, budget time.Duration) (pool.Result, error) {
	return p.goals.Load().Attempt(ctx, goal, budget)
}

// Judge implements pool.Pool.
func (p *Pool) Judge(ctx context.Context, goal crdt.Subject, certificate []byte) (verify.Verdict, error) {
	return p.goals.Load().Judge(ctx, goal, certificate)
}

// Place implements pool.Pool.
func (p *Pool) Place(ctx context.Context, goal crdt.Subject, source []byte) (verify.Verdict, error) {
	return p.goals.Load().Place(ctx, goal, source)
}

// Fill implements pool.Pool. Call it within At, to know which commit the edits are for.
func (p *Pool) Fill(ctx context.Context, proofs []pool.Proof) (pool.Patch, error) {
	return p.goals.Load().Fill(ctx, proofs)
}

// Close implements pool.Pool.
func (p *Pool) Close() error { return p.goals.Load().Close() }
