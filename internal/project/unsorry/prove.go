package unsorry

import (
	"context"
	"fmt"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

// hole is a goal as Lean sees it: the one hole of the goal's file.
type hole struct {
	statement statement
	file      *lake.File
	goal      crdt.Subject // in the Lake project's terms
}

// hole has Lean read a goal's file. If the file is unusable, the next Scan says so.
func (p *Project) hole(ctx context.Context, goal crdt.Subject) (hole, error) {
	s, err := p.statement(goal.Task)
	if err != nil || bind(goal.Task, pinnedToolchain(p.root), s) != goal.Binding {
		return hole{}, lake.ErrNoGoal
	}
	seenIn := newContexts(p.root).of(s.source)
	unusable := func(reason string) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.unusable[goal.Task] = defect{seenIn, reason}
		return project.UnusableError{Reason: reason}
	}
	if s.cutByGate() {
		return hole{}, unusable("its statement holds a :=, where unsorry's Gate A stops reading, so no proof of it can merge")
	}
	workspace, err := p.lean(ctx)
	if err != nil {
		return hole{}, err
	}
	file, err := workspace.Read(ctx, leanPath(goal.Task))
	if err != nil {
		return hole{}, err
	}
	if reason := whyUnusable(file); reason != "" {
		return hole{}, unusable(reason)
	}
	return hole{s, file, file.Goals[0].Subject}, nil
}

func whyUnusable(file *lake.File) string {
	switch {
	case file.Problem != "":
		return "it does not elaborate on the repository's toolchain: " + file.Problem
	case len(file.Goals) != 1:
		return fmt.Sprintf("%s has %d holes, and a proof fills exactly one", file.Path, len(file.Goals))
	case file.Goals[0].Blocker != "":
		return fmt.Sprintf("it depends on %s, which is not proved", file.Goals[0].Blocker)
	}
	return file.Goals[0].Unfillable
}

func (p *Project) lean(ctx context.Context) (*lake.Workspace, error) {
	p.starting.Lock()
	defer p.starting.Unlock()
	if p.workspace == nil {
		workspace, err := lake.OpenWorkspace(ctx, p.options.Lake)
		if err != nil {
			return nil, err
		}
		p.workspace = workspace
	}
	return p.workspace, nil
}

// Hole implements project.Project.
func (p *Project) Hole(ctx context.Context, goal project.Goal) (project.Hole, error) {
	h, err := p.hole(ctx, goal.Root())
	if err != nil {
		return nil, err
	}
	opened, err := h.file.HoleOf(ctx, h.goal.Task, goal)
	return loneHole{opened}, err
}

// loneHole is a hole with no related goals, since Lake's names for them are not unsorry's.
type loneHole struct{ *lake.Hole }

func (loneHole) Related(context.Context) []crdt.Subject { return nil }
