// Package prover looks for proofs with Lean's own tactics, and repairs those that others offer.
// It works through a project.Hole: it decides what to try, and Lean only runs what it is asked to.
package prover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

const (
	// briefBudget is too little to pay for a counterexample that most goals do not have.
	briefBudget = 200 * time.Millisecond
	// maxObjections is how many proofs may fail in their place before a search gives up.
	maxObjections = 5
	// patienceWithWarning is how long a search goes on for a proof without a warning, beyond the time that the first one took.
	patienceWithWarning = 200 * ms
)

// Prover works on one hole.
type Prover struct {
	project.Hole
	MaySplit bool // Offer and Deepen may end in a sketch
	Seed     crdt.Seed
	Hints    []crdt.Hint // lemmas that may help, from anyone
}

// Search is the tactic lane: for at most budget of CPU time it looks for a proof or a
// refutation. Reaching the hole, and checking what is found, come on top of the budget.
func (p Prover) Search(ctx context.Context, budget time.Duration) (node.Result, error) {
	if reason := p.Unfillable(); reason != "" {
		return node.Result{Lesson: reason}, nil
	}
	// A counterexample may save the whole budget, so quick tests come first. With a brief one they come last, and on top.
	quick := tests{effort: quickTests, guesses: budget >= guessBudget}
	var proof, early, late node.Result
	var err error
	if budget >= briefBudget {
		early, err = disprove(ctx, p.Hole, quick.refute, budget)
		if early.Kind != node.NoResult || err != nil {
			return early, err
		}
	}
	s := newSearch(p.Explore((budget-early.Spent)/time.Duration(min(p.Cases(), 2))), budget) // half is kept for proveCases
	s.seed, s.lemmas = p.Seed, lemma.NewMemory(p.Hints)
	proof, err = s.prove(ctx)
	proof.Spent, proof.Reach = s.session.Close()
	if p.Cases() > 1 && proof.Kind == node.NoResult && s.counterexample == nil && err == nil {
		proof, err = proveCases(ctx, p.Hole, proof, budget-early.Spent)
	}
	switch {
	case proof.Kind != node.NoResult || err != nil:
	case s.counterexample != nil:
		late, err = disprove(ctx, p.Hole, refuteAt(s.counterexample), max(budget-early.Spent-proof.Spent, briefBudget))
	case budget < briefBudget:
		late, err = disprove(ctx, p.Hole, quick.refute, budget)
	}
	result := proof
	if late.Kind != node.NoResult {
		result = late
	}
	result.Spent, result.Reach = early.Spent+proof.Spent+late.Spent, early.Reach+proof.Reach+late.Reach
	result.Learned = s.lemmas.Learned()
	result.Promising = len(result.Partial) > 0 && outliner{}.outline(s.root, maxPartialSplits).progress >= closesACase
	return result, err
}

// Reprove looks once more for a result that tactics have found before. It is a lake.Reprover.
func Reprove(ctx context.Context, hole project.Hole, kind node.ResultKind) (node.Result, error) {
	const ample = 10 * time.Second
	if kind == node.ResultRefutation {
		return disprove(ctx, hole, tests{effort: ample / 4, guesses: true}.refute, ample)
	}
	return Prover{Hole: hole}.Search(ctx, ample)
}

func disprove(ctx context.Context, hole project.Hole, refute strategy, budget time.Duration) (node.Result, error) {
	negation := hole.ExploreNegation(budget)
	result, err := refute(ctx, negation, budget)
	result.Spent, result.Reach = negation.Close()
	if result.Kind == node.NoResult || err != nil {
		return node.Result{Spent: result.Spent, Reach: result.Reach}, err
	}
	check, err := hole.ConfirmRefutation(ctx, result.Certificate)
	if check.Outcome != verify.Accept {
		result.Kind = node.NoResult
	}
	result.Counterexample = check.Counterexample
	return result, err
}

// strategy is a way to search a goal.
type strategy func(context.Context, project.Session, time.Duration) (node.Result, error)

// Tactics runs a best-first search, which does the cheap and likely things first. The session
// enforces the budget; the search only leaves out what could never fit in it.
func Tactics(ctx context.Context, session project.Session, budget time.Duration) (node.Result, error) {
	return newSearch(session, budget).prove(ctx)
}

// prove searches until it has a proof that can be kept in its place, or gives up.
func (s *search) prove(ctx context.Context) (node.Result, error) {
	defer func() { s.report(ctx) }()
	session := s.session
	var objected string
	var warned string     // a proof with a warning, which is kept unless one without turns up
	var needsAxiom string // the judge's objection to a proof that is right but for an axiom
	var outOfBudget bool
	for range maxObjections {
		err := s.run(ctx)
		if err != nil && !errors.Is(err, project.ErrBudget) {
			return node.Result{}, err
		}
		outOfBudget = err != nil
		if s.root.proof == nil {
			break
		}
		found, err := tidy(ctx, s.root)
		if err != nil {
			return node.Result{}, err
		}
		place, presumed := session.Place, slices.ContainsFunc(s.root.used(), (*branch).isPresumed)
		if presumed {
			place = session.PlaceUntried
		}
		placed, err := place(ctx, found.String())
		switch {
		case err != nil:
			return node.Result{}, err
		case placed.Objection == "" && !placed.Warns:
			return placed.Result, nil
		case placed.Objection == "":
			warned = cmp.Or(warned, string(placed.Source))
			s.retract()
			s.sidelines, s.deadline = nil, cmp.Or(s.deadline, 2*s.worked+patienceWithWarning)
		case verify.NamesAxiom(placed.Objection) && !s.avoidsAxioms:
			again := newSearch(session, s.budget)
			again.seed, again.lemmas, again.avoidsAxioms = s.seed, s.lemmas, true
			needsAxiom, s = placed.Objection, again
		case presumed:
			s.unpresume()
		default:
			objected = fmt.Sprintf("`%s` closes the goal but cannot be kept: %s", found.tactic(), placed.Objection)
			s.retract()
		}
	}
	if warned != "" {
		if placed, err := session.Place(ctx, warned); placed.Objection == "" || err != nil {
			return placed.Result, err
		}
	}
	return s.failure(ctx, cmp.Or(needsAxiom, objected), outOfBudget)
}
