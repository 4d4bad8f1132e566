package daemon

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// errPaused is the error for a command whose work needs Lean while the node is paused.
var errPaused = errors.New("the node is paused, and `qedmesh status` says why; resume or stop it, and try again")

// gate lets work run only while the caps allow it. It is open until it is first set.
type gate struct {
	period     atomic.Pointer[period]
	downloaded downloads.Counter
}

// period is a stretch of time in which work may run. Its context ends when it does.
type period struct {
	context.Context
	end  context.CancelFunc
	next chan struct{} // closed when another begins
}

// set opens or shuts the gate. Calls must not overlap.
func (g *gate) set(open bool) {
	if last := g.period.Load(); last == nil || open && last.Err() != nil {
		ctx, end := context.WithCancel(context.Background())
		g.period.Store(&period{ctx, end, make(chan struct{})})
		if last != nil {
			close(last.next)
		}
	}
	if !open {
		g.period.Load().end()
	}
}

// run does work, and returns errPaused if the period is over or ends meanwhile.
func (s *period) run(ctx context.Context, work func(context.Context) error) error {
	if s == nil {
		return work(ctx)
	} else if s.Err() != nil {
		return errPaused
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s, cancel)()
	err := work(ctx)
	if err != nil && s.Err() != nil {
		return errPaused
	}
	return err
}

// unlessPaused does work for a command, and fails rather than hang on suspended processes.
func (g *gate) unlessPaused(ctx context.Context, work func(context.Context) error) error {
	return g.period.Load().run(ctx, work)
}

// whileAllowed does work that uses the network, and counts what it downloads.
// If the caps stop it, it is run again once they allow it, so it must be safe to repeat.
func (g *gate) whileAllowed(ctx context.Context, work func(context.Context) error) error {
	for {
		now := g.period.Load()
		if now == nil {
			return work(ctx)
		}
		if err := now.run(downloads.CountedIn(ctx, &g.downloaded), work); !errors.Is(err, errPaused) {
			return err
		}
		if err := g.await(ctx); err != nil {
			return err
		}
	}
}

// await returns once the gate is open.
func (g *gate) await(ctx context.Context) error {
	for now := g.period.Load(); now != nil && now.Err() != nil; now = g.period.Load() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-now.next:
		}
	}
	return nil
}

// downloadCache is whileAllowed for `lake exe cache get` in the user's own clone.
func (g *gate) downloadCache(ctx context.Context, download func(context.Context) error) error {
	return g.whileAllowed(ctx, func(ctx context.Context) error { return downloads.Into(ctx, lake.CacheFolder(), download) })
}
