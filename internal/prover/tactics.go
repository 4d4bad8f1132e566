package prover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/node"
)

// maxObjections is how many proofs may fail in their place before the lane gives up.
const maxObjections = 5

// Tactics is the tactic lane: a best-first search that does the cheap and likely
// things first. The proof that it returns is the last that it had the hole place.
// The hole enforces the budget; the lane only leaves out what could never fit in it.
func Tactics(ctx context.Context, hole Hole, budget time.Duration) (node.Result, error) {
	s := newSearch(hole, budget)
	var objected string
	var warned string // a proof with a warning, which is kept unless one without turns up
	var outOfBudget bool
	for range maxObjections {
		err := s.run(ctx)
		if err != nil && !errors.Is(err, ErrBudget) {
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
		place, presumed := hole.Place, slices.ContainsFunc(s.root.used(), (*branch).isPresumed)
		if presumed {
			place = hole.Venture
		}
		review, err := place(ctx, found.String())
		switch {
		case err != nil:
			return node.Result{}, err
		case review.Objection == "" && !review.Warns:
			return node.Result{Kind: node.ResultProof, Source: []byte(review.Source)}, nil
		case review.Objection == "":
			warned = cmp.Or(warned, review.Source)
			s.retract()
		case presumed:
			s.doubt()
		default:
			objected = fmt.Sprintf("`%s` closes the goal but cannot be kept: %s", found.tactic(), review.Objection)
			s.retract()
		}
	}
	if warned != "" {
		if review, err := hole.Place(ctx, warned); review.Objection == "" || err != nil {
			return node.Result{Kind: node.ResultProof, Source: []byte(review.Source)}, err
		}
	}
	return s.failure(objected, outOfBudget), nil
}

func (s *search) failure(objected string, outOfBudget bool) node.Result {
	result := node.Result{Lesson: objected, Wants: s.wanted}
	switch {
	case objected != "":
	case s.root.hopeless:
		result.Lesson = "it looks false"
	case outOfBudget:
		result.Lesson = ErrBudget.Error()
	default:
		result.Lesson = "no closing tactic proves it, even after unfolding, induction or a case split"
	}
	if len(s.wanted) > 0 {
		result.Lesson += fmt.Sprintf("; %s, which is still open, would help", s.wanted[0])
	}
	return result
}
