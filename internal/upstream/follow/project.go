package follow

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/forge/git"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/toolchain"
)

// Project is the goals of upstream's head.
type Project struct {
	checkout *Checkout
	open     func(context.Context) (project.Project, error)
	merged   func([]crdt.Task)
	goals    atomic.Pointer[pinnedProject]

	// mutex is locked while the checkout must not move, and guards the rest.
	mutex      *semaphore.Weighted
	history    *history
	reporters  map[string]*pinnedProject // of the files that have goals
	unreported []node.File
}

// pinnedProject is the project as opened for one toolchain.
type pinnedProject struct {
	project.Project
	pin toolchain.Pin
}

// Project returns the checkout's goals, as open reads them. It calls merged with
// those that upstream proves, before it reports them gone.
func (c *Checkout) Project(ctx context.Context, open func(context.Context) (project.Project, error), merged func([]crdt.Task)) (*Project, error) {
	history, err := loadHistory(c.path(goalsFile), c.Dir())
	if err != nil {
		return nil, err
	}
	p := &Project{
		checkout: c, open: open, merged: merged, history: history, mutex: semaphore.NewWeighted(1), reporters: map[string]*pinnedProject{},
	}
	_, err = p.reopen(ctx)
	return p, err
}

// reopen returns the project for the toolchain that the checkout pins now.
func (p *Project) reopen(ctx context.Context) (*pinnedProject, error) {
	old := p.goals.Load()
	pin, err := toolchain.PinOf(p.checkout.ProjectDir())
	if err != nil || old != nil && old.pin == pin {
		return old, err
	}
	goals, err := p.open(ctx)
	if err != nil {
		return nil, err
	}
	p.goals.Store(&pinnedProject{goals, pin})
	p.history.restart()
	if old != nil {
		err = old.Close()
	}
	return p.goals.Load(), err
}

// Scan implements project.Project. It first moves to what was fetched last.
func (p *Project) Scan(ctx context.Context, report func(node.File)) error {
	if err := p.mutex.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.mutex.Release(1)
	for _, file := range p.unreported {
		report(file)
	}
	p.unreported = nil
	return p.scan(ctx, report)
}

// At fetches upstream now, and keeps the checkout at its head while use runs.
// Goals merged up to that commit have been announced by then.
func (p *Project) At(ctx context.Context, use func(head git.ID) error) error {
	if _, err := p.checkout.options.Upstream.Fetch(ctx); err != nil {
		return err
	}
	if err := p.mutex.Acquire(ctx, 1); err != nil {
		return err
	}
	defer p.mutex.Release(1)
	p.checkout.movedTo = nil // a Scan may have tried this fetch, and failed
	if err := p.scan(ctx, func(file node.File) { p.unreported = append(p.unreported, file) }); err != nil {
		return err
	}
	return use(p.checkout.state.Head)
}

// provedLister is a project that records which goals are proved, as unsorry's does.
type provedLister interface {
	Proved(context.Context) ([]crdt.Task, error)
}

func (p *Project) scan(ctx context.Context, report func(node.File)) error {
	before := p.checkout.state.Head
	err := p.checkout.update(ctx)
	if p.checkout.state.Head != before {
		p.history.moved()
	}
	if err != nil || p.checkout.state.Head == "" {
		return err // or it is half moved, until the next fetch
	}
	goals, err := p.reopen(ctx)
	if err != nil {
		return err
	}
	lister, listsProved := goals.Project.(provedLister)
	if listsProved {
		proved, err := lister.Proved(ctx)
		if err != nil {
			return err
		}
		p.announce(p.history.recorded(proved))
	}
	ask := func(path string) lake.Declared { return declaredIn(ctx, goals.Project, path) }
	err = goals.Scan(ctx, func(file node.File) {
		if !listsProved {
			p.announce(p.history.observe(file, ask))
		}
		p.reporters[file.Path] = goals
		if len(file.Goals) == 0 {
			delete(p.reporters, file.Path)
		}
		report(file)
	})
	if err != nil {
		return err
	}
	p.announce(p.history.catchUp(ask))
	p.announce(p.history.retry(ask))
	for path, reporter := range p.reporters {
		if reporter != goals { // its goals went with the old toolchain
			delete(p.reporters, path)
			report(node.File{Path: path})
		}
	}
	return p.history.save()
}

// declaredIn asks Lean about a file. If that fails, the question is left open, and asked again at the next commit.
func declaredIn(ctx context.Context, goals project.Project, path string) lake.Declared {
	lakeGoals, isLake := goals.(*lake.Project)
	if !isLake {
		return lake.Declared{}
	}
	declared, err := lakeGoals.Declared(ctx, path)
	if err != nil {
		return lake.Declared{}
	}
	return declared
}

func (p *Project) announce(tasks []crdt.Task) {
	if len(tasks) > 0 {
		p.merged(tasks)
	}
}

// Outdated implements project.Project.
func (p *Project) Outdated() []string { return p.goals.Load().Outdated() }

// Hole implements project.Project.
func (p *Project) Hole(ctx context.Context, goal project.Goal) (project.Hole, error) {
	return p.goals.Load().Hole(ctx, goal)
}

// Fill implements project.Project. Call it within At, to know which commit the edits are for.
func (p *Project) Fill(ctx context.Context, proofs []project.Proof) (project.Patch, error) {
	return p.goals.Load().Fill(ctx, proofs)
}

// Close implements project.Project.
func (p *Project) Close() error { return p.goals.Load().Close() }
