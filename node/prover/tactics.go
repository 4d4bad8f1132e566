package prover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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
	for range maxObjections {
		err := s.run(ctx)
		if err != nil && !errors.Is(err, ErrBudget) {
			return Finding{}, err
		}
		if s.root.proof == nil {
			return s.failure(objected, err != nil), nil
		}
		found, err := tidy(ctx, s.root)
		if err != nil {
			return Finding{}, err
		}
		place, presumed := hole.Place, slices.ContainsFunc(s.root.used(), (*branch).isPresumed)
		if presumed {
			place = hole.Venture
		}
		source, objection, err := Settle(ctx, place, found.String())
		if objection == "" || err != nil {
			return Finding{Source: source}, err
		}
		if presumed {
			s.doubt()
			continue
		}
		objected = fmt.Sprintf("`%s` closes the goal but cannot be kept: %s", found.tactic(), objection)
		s.retract()
	}
	return s.failure(objected, false), nil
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

// Settle tries a proof in its hole. A hypothesis that it does not need makes Lean
// warn, so the proof mentions it, where that works.
func Settle(ctx context.Context, place func(context.Context, string) (Review, error), source string) (kept, objection string, err error) {
	review, err := place(ctx, source)
	if review.Objection != "" || len(review.Unused) == 0 || err != nil {
		return source, review.Objection, err
	}
	quiet := "have _ := " + strings.Join(review.Unused, "\nhave _ := ") + "\n" + source
	if again, err := place(ctx, quiet); again.Objection == "" && len(again.Unused) < len(review.Unused) || err != nil {
		return quiet, "", err
	}
	review, err = place(ctx, source)
	return source, review.Objection, err
}
