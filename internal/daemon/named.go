package daemon

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// workingTree is the user's own files, which the GOAL of a command refers to.
type workingTree struct {
	mu      sync.Mutex
	opened  project.Project // nil until it is needed, if the node follows upstream
	isNodes bool            // the node works on it too
}

// finder returns the working tree. It returns nil if the user has none, or if the layout finds goals only by a scan.
func (d *Daemon) finder(ctx context.Context) (project.Finder, error) {
	if d.repo.Joined != nil {
		return nil, nil
	}
	d.tree.mu.Lock()
	defer d.tree.mu.Unlock()
	if d.tree.opened == nil {
		opened, err := d.checkout(d.repo.Dir, true).Open(ctx)
		if err != nil {
			return nil, err
		}
		d.tree.opened = opened
	}
	finder, _ := d.tree.opened.(project.Finder)
	return finder, nil
}

func (t *workingTree) close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.opened == nil || t.isNodes {
		return nil
	}
	return t.opened.Close()
}

// ReadOnDemand suits a node that one command has opened to work on a named goal: it reads only the files that may hold that.
func ReadOnDemand(_ context.Context, d *Daemon, _ *node.Config) error {
	d.scanner.onDemand = d.repo.Joined == nil && !d.repo.Traits().CompleteScans
	return nil
}

// serveCaller does work with Lean for somebody who is waiting. It runs in the caller's turn, and ahead of the node's own jobs.
func (d *Daemon) serveCaller(ctx context.Context, caller string, work func(context.Context) error) error {
	return d.serveInTurn(ctx, &d.quickTurns, caller, work)
}

func (d *Daemon) serveInTurn(ctx context.Context, queue *turns, caller string, work func(context.Context) error) error {
	return d.caps.unlessPaused(ctx, func(ctx context.Context) error {
		release, err := queue.take(ctx, caller, d.allowedWorkers, func() { api.Progress(ctx, "waiting for a worker") })
		if err != nil {
			return err
		}
		defer release()
		defer d.borrowWorker()()
		ctx, done := worker.Urgent(prover.WithPace(ctx, d.supervisor.Await))
		defer done()
		return work(ctx)
	})
}

// allowedWorkers returns how many workers the donor's caps now allow, and at least one.
func (d *Daemon) allowedWorkers() int {
	if allowed := d.caps.workers.Load(); allowed > 0 {
		return int(allowed)
	}
	return max(d.options.Workers, 1)
}

// find returns the holes that a GOAL names. It looks in the user's files as they are now,
// and then among the goals that only the node has, such as parts.
func (d *Daemon) find(ctx context.Context, target Target) (project.GoalName, []project.Located, error) {
	name, err := project.ParseGoalName(target.Goal, d.repo.Root, target.Dir, d.repo.Dir)
	if err != nil {
		return name, nil, err
	}
	finder, err := d.finder(ctx)
	if err != nil {
		return name, nil, err
	}
	if finder == nil {
		goals, err := askFresh(ctx, d, (*node.Node).Goals)
		if err != nil {
			return name, nil, err
		}
		matches, err := name.Match(locate(goals))
		return name, matches, err
	}
	matches, unknown := finder.Find(ctx, name)
	if !errors.Is(unknown, project.ErrUnknownGoal) || name.File != "" {
		return name, matches, unknown
	}
	if d.scanner.onDemand {
		for whole, isPart := crdt.Task(name.Text).Whole(); isPart; whole, isPart = whole.Whole() {
			_, _ = finder.Find(ctx, project.GoalName{Text: string(whole)}) // so that the file of a part's goal is read
		}
		err = d.rescan(ctx)
	}
	goals, askErr := ask(ctx, d, (*node.Node).Goals)
	if err != nil || askErr != nil {
		return name, nil, errors.Join(err, askErr)
	}
	if d.follow.project == nil { // any other goal has just left the files
		goals = slices.DeleteFunc(goals, func(goal node.Listing) bool { return goal.Parent == "" })
	}
	matches, err = name.Match(locate(goals))
	if errors.Is(err, project.ErrUnknownGoal) {
		err = unknown
	}
	return name, matches, err
}

// statedName matches the name in a statement that is a theorem's whole signature, as unsorry's are.
var statedName = regexp.MustCompile(`^(?:theorem|lemma) (\S+)`)

// locate returns the node's goals as holes. A part has no place, so only its id names it.
func locate(goals []node.Listing) []project.Located {
	holes := make([]project.Located, len(goals))
	for i, goal := range goals {
		holes[i] = project.Located{Goal: node.Goal{Subject: crdt.Subject{Task: goal.ID}}, Declaration: string(goal.ID)}
		if goal.Parent != "" {
			continue
		}
		holes[i].File, holes[i].Range, holes[i].Declaration = goal.File, rangeOf(goal.Line, goal.Column, goal.EndColumn), project.DeclarationOf(goal.ID)
		if stated := statedName.FindStringSubmatch(goal.Statement); stated != nil {
			holes[i].Declaration = stated[1]
		}
	}
	return holes
}

func rangeOf(line, column, endColumn int) project.Range {
	return project.Range{Start: project.Position{Line: line, Column: max(column, 1)}, End: project.Position{Line: line, Column: max(endColumn, 1)}}
}

// resolveAll answers ResolveRoute.
func (d *Daemon) resolveAll(ctx context.Context, target Target) (resolved Resolved, err error) {
	matches, err := d.findForQuestion(ctx, target, false)
	if errors.Is(err, project.ErrUnknownGoal) {
		return Resolved{Unknown: strings.TrimPrefix(err.Error(), project.ErrUnknownGoal.Error())}, nil
	}
	for _, match := range matches {
		resolved.Goals = append(resolved.Goals, match.Task)
	}
	resolved.Goals = slices.Compact(resolved.Goals)
	return resolved, err
}

// resolve returns the id of the one goal that a GOAL names.
func (d *Daemon) resolve(ctx context.Context, target Target) (crdt.Task, error) {
	matches, err := d.findForQuestion(ctx, target, true)
	if err != nil {
		return "", err
	}
	return matches[0].Task, nil
}

// findForQuestion is find for a command that needs no more of Lean. While the node is paused, it looks among the goals as they were last read.
func (d *Daemon) findForQuestion(ctx context.Context, target Target, one bool) (matches []project.Located, err error) {
	var name project.GoalName
	err = d.caps.unlessPaused(ctx, func(ctx context.Context) (err error) {
		ctx, done := worker.Urgent(ctx)
		defer done()
		name, matches, err = d.find(ctx, target)
		return err
	})
	if errors.Is(err, errPaused) {
		goals, _ := ask(ctx, d, (*node.Node).Goals) // a node that has stopped has none
		name, err = project.ParseGoalName(target.Goal, d.repo.Root, target.Dir, d.repo.Dir)
		if err == nil {
			matches, err = name.Match(locate(goals))
		}
	}
	if err == nil && one {
		_, err = name.One(matches)
	}
	return matches, err
}

// openedGoal is a goal that a caller has named, ready to be worked on.
type openedGoal struct {
	project.Located
	project.Hole
	editable project.Editable // the same hole, if it is in one of the user's files
}

// openGoal opens the goal that a GOAL names, in the user's file if it is there. Call it within serveCaller.
func (d *Daemon) openGoal(ctx context.Context, target Target) (openedGoal, error) {
	name, matches, err := d.find(ctx, target)
	if err != nil {
		return openedGoal{}, err
	}
	found, err := name.One(matches)
	if err != nil {
		return openedGoal{}, err
	}
	known, err := ask(ctx, d, func(n *node.Node) *node.Workable { return n.Workable(found.Task) })
	if err != nil {
		return openedGoal{}, err
	}
	// An id comes from the node, so where upstream states the goal otherwise, it means upstream's.
	meansUpstream := d.follow.project != nil && known != nil && name.Text == string(found.Task) && known.Subject != found.Subject
	if found.Open != nil && !meansUpstream {
		hole := found.Open(d.provedFor(ctx, found.Task))
		return openedGoal{found, hole, hole}, nil
	}
	if known == nil {
		return openedGoal{}, fault.Refusedf("%s is no longer open, since upstream has merged a proof", found.Task)
	}
	found.Goal, found.Range = known.Spec, rangeOf(known.Line, known.Column, known.EndColumn)
	hole, err := d.hole(ctx, node.Job{Goal: known.Subject, Ancestry: known.Ancestry})
	if err != nil {
		return openedGoal{}, fmt.Errorf("open %s: %w", found.Task, err)
	}
	return openedGoal{Located: found, Hole: hole}, nil
}
