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

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

const (
	// briefBudget is too little to pay for a counterexample that most goals do not have.
	briefBudget = 200 * time.Millisecond
	// maxObjections is how many proofs may fail in their place before a search gives up.
	maxObjections = 5
)

// Prover works on one hole.
type Prover struct {
	project.Hole
	MaySplit bool // Offer may end in a sketch
}

// Search is the tactic lane: for at most budget of CPU time it looks for a proof or a
// refutation. Reaching the hole, and checking what is found, come on top of the budget.
func (p Prover) Search(ctx context.Context, budget time.Duration) (node.Result, error) {
	if reason := p.Unfillable(); reason != "" {
		return node.Result{Lesson: reason}, nil
	}
	// A counterexample may save the whole budget, so it comes first. With a brief one it comes last, and on top.
	var proof, refutation node.Result
	var err error
	if budget >= briefBudget {
		refutation, err = disprove(ctx, p.Hole, budget)
		if refutation.Kind == node.NoResult && err == nil {
			proof, err = explore(ctx, p.Explore(budget-refutation.Spent), Tactics, budget)
		}
	} else {
		proof, err = explore(ctx, p.Explore(budget), Tactics, budget)
		if proof.Kind == node.NoResult && err == nil {
			refutation, err = disprove(ctx, p.Hole, budget)
		}
	}
	result := proof
	if refutation.Kind != node.NoResult {
		result = refutation
	}
	result.Spent, result.Reach = proof.Spent+refutation.Spent, proof.Reach+refutation.Reach
	return result, err
}

// Reprove looks once more for a result that tactics have found before. It is a lake.Reprover.
func Reprove(ctx context.Context, hole project.Hole, kind node.ResultKind) (node.Result, error) {
	const ample = 10 * time.Second
	if kind == node.ResultRefutation {
		return disprove(ctx, hole, ample)
	}
	return Prover{Hole: hole}.Search(ctx, ample)
}

func disprove(ctx context.Context, hole project.Hole, budget time.Duration) (node.Result, error) {
	result, err := explore(ctx, hole.ExploreNegation(budget), refute, budget)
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

// explore runs a strategy, and closes its session.
func explore(ctx context.Context, session project.Session, run strategy, budget time.Duration) (node.Result, error) {
	result, err := run(ctx, session, budget)
	result.Spent, result.Reach = session.Close()
	return result, err
}

// Tactics runs a best-first search, which does the cheap and likely things first. The session
// enforces the budget; the search only leaves out what could never fit in it.
func Tactics(ctx context.Context, session project.Session, budget time.Duration) (node.Result, error) {
	s := newSearch(session, budget)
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
		case verify.NamesAxiom(placed.Objection) && !s.avoidsAxioms:
			needsAxiom, s = placed.Objection, newSearch(session, budget)
			s.avoidsAxioms = true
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
