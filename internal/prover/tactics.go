package prover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// maxObjections is how many proofs may fail in their place before the lane gives up.
const maxObjections = 5

// Finding is a proof that its place accepted or, without one, why there is none.
type Finding struct {
	Source string // a tactic block

	Lesson string
	// Wants lists, as module:declaration, the open theorems that would have closed a goal on the way.
	Wants []string
}

// Tactics is the tactic lane: a best-first search that does the cheap and likely
// things first. The proof that it returns is the last that it had the hole place.
// The hole enforces the budget; the lane only leaves out what could never fit in it.
func Tactics(ctx context.Context, hole Hole, budget time.Duration) (Finding, error) {
	s := newSearch(hole, budget)
	var objected string
	var warned string // a proof with a warning, which is kept unless one without turns up
	var outOfBudget bool
	for range maxObjections {
		err := s.run(ctx)
		if err != nil && !errors.Is(err, ErrBudget) {
			return Finding{}, err
		}
		outOfBudget = err != nil
		if s.root.proof == nil {
			break
		}
		found, err := tidy(ctx, s.root)
		if err != nil {
			return Finding{}, err
		}
		place, presumed := hole.Place, slices.ContainsFunc(s.root.used(), (*branch).isPresumed)
		if presumed {
			place = hole.Venture
		}
		review, err := place(ctx, found.String())
		switch {
		case err != nil:
			return Finding{}, err
		case review.Objection == "" && !review.Warns:
			return Finding{Source: review.Source}, nil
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
			return Finding{Source: review.Source}, err
		}
	}
	return s.failure(objected, outOfBudget), nil
}

func (s *search) failure(objected string, outOfBudget bool) Finding {
	finding := Finding{Lesson: objected, Wants: s.wanted}
	switch {
	case objected != "":
	case s.root.hopeless:
		finding.Lesson = "it looks false"
	case outOfBudget:
		finding.Lesson = ErrBudget.Error()
	default:
		finding.Lesson = "no closing tactic proves it, even after unfolding, induction or a case split"
	}
	if len(s.wanted) > 0 {
		finding.Lesson += fmt.Sprintf("; %s, which is still open, would help", s.wanted[0])
	}
	return finding
}
