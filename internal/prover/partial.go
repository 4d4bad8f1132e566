package prover

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
)

const (
	// maxPartialSplits bounds how often a partial proof splits a goal on the way to any case.
	maxPartialSplits = 2
	// safePromise is the least of a step that hardly ever leads from a true goal to a false one.
	safePromise = 0.6
	// closesACase is less than the progress of any outline in which some case is proved.
	closesACase = 0.01
	// A search works on one case of a split at a time. If it fails, this part of its budget goes on top to the other cases.
	otherCasesShare = 10
)

// outline is a goal's best partial proof.
type outline struct {
	goal     *goal
	branch   *branch // nil if the goal is proved, or stuck
	cases    []outline
	progress float64 // from 0 for a bare `sorry` to 1 for a proof
}

// outliner finds the best outline of each goal once.
type outliner map[outlineKey]outline

type outlineKey struct {
	goal   *goal
	splits int // that it may still make
}

func (known outliner) outline(g *goal, splits int) outline {
	if g.proof != nil {
		return outline{goal: g, progress: 1}
	}
	key := outlineKey{g, splits}
	if best, ok := known[key]; ok {
		return best
	}
	best := outline{goal: g}
	known[key] = best // which ends a circle
	for _, b := range g.branches {
		if candidate := known.through(b, splits); candidate.progress > best.progress {
			best = candidate
		}
	}
	known[key] = best
	return best
}

// through returns the best outline that starts with a branch. It has no progress if the branch is likely to be a wrong turn.
func (known outliner) through(b *branch, splits int) outline {
	isSplit := len(b.subgoals) > 1
	if isSplit {
		splits--
	}
	if splits < 0 || len(b.subgoals) == 0 || slices.ContainsFunc(b.subgoals, func(g *goal) bool { return g.hopeless }) {
		return outline{}
	}
	o := outline{goal: b.goal, branch: b}
	for _, subgoal := range b.subgoals {
		next := known.outline(subgoal, splits)
		o.cases, o.progress = append(o.cases, next), o.progress+next.progress/float64(len(b.subgoals))
	}
	switch {
	case !isSplit && o.progress < closesACase && b.clarifies():
		o.cases, o.progress = []outline{{goal: b.subgoals[0]}}, closesACase/10 // it only shows the reader what is really left
	case !isSplit && (b.move.Promise >= safePromise || b.move.isSimp()):
		o.progress *= 0.97
	case isSplit && slices.ContainsFunc(o.cases, func(c outline) bool { return c.progress >= closesACase }):
		o.progress *= b.splitWorth(splits < maxPartialSplits-1)
	default:
		o.progress = 0
	}
	return o
}

// splitWorth returns the part of its cases' progress that a split keeps. One inside another leaves goals that are harder to read.
func (b *branch) splitWorth(nested bool) float64 {
	worth := math.Sqrt(b.move.Promise)
	switch isInduction := b.move.family == induction; {
	case !isInduction && b.move.Promise < safePromise, nested && b.move.name != "constructor" && b.move.name != "split":
		return 0
	case nested:
		return worth / 5
	case !isInduction:
		return worth / 2
	case len(b.move.generalizing) > 0: // its hypothesis is never the weaker one
		return max(worth, 0.9)
	}
	return worth
}

// clarifies reports whether the branch is a `simp` that takes a step in the goal's recursive definitions, or makes it shorter.
func (b *branch) clarifies() bool {
	recursive := namesWhere(b.goal.Definitions, func(d Definition) bool { return d.Direct && d.Recursive })
	unfolds := slices.ContainsFunc(b.move.facts, func(fact string) bool { return slices.Contains(recursive, fact) })
	return b.move.isSimp() && (unfolds || len(b.move.facts) == 0 && b.subgoals[0].size < b.goal.size)
}

// stuck returns the goals that the outline leaves, in order.
func (o outline) stuck() (goals []*goal) {
	if o.branch == nil && o.goal.proof == nil {
		return []*goal{o.goal}
	}
	for _, next := range o.cases {
		goals = append(goals, next.stuck()...)
	}
	return goals
}

// write returns the outline as a proof, with a `sorry` for each goal that is stuck.
func (o outline) write(ctx context.Context) (proof, error) {
	switch {
	case o.goal.proof != nil:
		return tidy(ctx, o.goal)
	case o.branch == nil:
		return proof{move: move{head: head{name: "sorry"}}}, nil
	}
	p := proof{move: o.branch.move, outcome: o.branch.outcome}
	if p.isSimp() {
		t := &tidier{ctx: ctx}
		p = t.trim(o.goal, p)
		if t.err != nil {
			return p, t.err
		}
	}
	for _, next := range o.cases {
		subproof, err := next.write(ctx)
		if err != nil {
			return p, err
		}
		p.subproofs = append(p.subproofs, subproof)
	}
	return p, nil
}

// bestOutline returns the best partial proof of a search that has failed, after a short search of each case that it never came to.
func (s *search) bestOutline(ctx context.Context) (outline, error) {
	root := s.root
	defer func() { s.root = root }()
	s.sidelines = nil // what they find holds of the whole goal, and not of a case
	untried := slices.DeleteFunc(outliner{}.outline(root, maxPartialSplits).stuck(), func(g *goal) bool { return g.described || g == root })
	for _, g := range untried {
		if s.budget < libraryBudget {
			break
		}
		s.root = g
		s.session.Allow(s.budget / otherCasesShare / time.Duration(len(untried)))
		if err := s.run(ctx); err != nil && !errors.Is(err, project.ErrBudget) {
			return outline{}, err
		}
	}
	return outliner{}.outline(root, maxPartialSplits), nil
}
