package prover

import (
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/internal/project"
)

// goal is an OR node of the search: any one of its branches proves it.
type goal struct {
	State // empty until it is described

	search    *search
	path      project.Path
	origin    *branch // the first to lead here; nil at the root
	size      int
	described bool
	hopeless  bool

	options  []option        // what is yet to be tried
	rate     float64         // of the best option, when last worked out
	proposed map[string]bool // by script
	outcomes map[string]tried
	failures map[family]int                // shared with the goals that only restate it
	costs    map[family]project.Heartbeats // the most that each took here

	branches []*branch
	users    []*branch // those that need it
	proof    *branch   // nil while it is open
	visit    visit
}

// branch is an AND node: a move that was made, and all that it left.
type branch struct {
	move     move
	outcome  project.Outcome
	favour   float64 // by the search's seed
	worth    float64 // its share, when last worked out
	presumed *option // set if the move is taken to succeed, and Lean has not run it yet
	goal     *goal
	subgoals []*goal
}

// tried is a tactic's outcome under a limit.
type tried struct {
	project.Outcome
	limit project.Heartbeats
}

// ask puts a question about the goal to Lean.
func (g *goal) ask(ctx context.Context, question project.Question, answer any) error {
	return g.search.session.Ask(ctx, g.path, question, answer)
}

// run has Lean try a tactic, unless its outcome is known.
func (g *goal) run(ctx context.Context, trial project.Trial) (project.Outcome, error) {
	if known, ok := g.outcomes[trial.Tactic]; ok && (known.Status != project.Limited || known.limit >= trial.Limit) {
		return known.Outcome, nil
	}
	outcome, err := g.search.session.Try(ctx, g.path, trial)
	if err == nil {
		g.outcomes[trial.Tactic] = tried{outcome, trial.Limit}
	}
	return outcome, err
}

// after counts the moves of a family on the way from the root.
func (g *goal) after(f family) int {
	count := 0
	for b := g.origin; b != nil; b = b.goal.origin {
		if b.move.family == f {
			count++
		}
	}
	return count
}

// descendsFrom reports whether other is g, or lies on its way from the root.
func (g *goal) descendsFrom(other *goal) bool {
	return g == other || g.origin != nil && g.origin.goal.descendsFrom(other)
}

// open returns the subgoal to work on, which is the first without a proof, and
// how many have one. A branch with a false subgoal has none to work on.
func (b *branch) open() (next *goal, proved int) {
	for _, subgoal := range b.subgoals {
		switch {
		case subgoal.hopeless:
			return nil, 0
		case subgoal.proof != nil:
			proved++
		case next == nil:
			next = subgoal
		}
	}
	return next, proved
}

// settle marks the branch's goal as proved if all its subgoals are, and so on upwards.
func (b *branch) settle() {
	if b.goal.proof != nil || slices.ContainsFunc(b.subgoals, func(g *goal) bool { return g.proof == nil }) {
		return
	}
	b.goal.proof = b
	for _, user := range b.goal.users {
		user.settle()
	}
}

// used lists the branches of the goal's proof, as far as it has one.
func (g *goal) used() []*branch {
	if g.proof == nil {
		return nil
	}
	all := []*branch{g.proof}
	for _, subgoal := range g.proof.subgoals {
		all = append(all, subgoal.used()...)
	}
	return all
}
