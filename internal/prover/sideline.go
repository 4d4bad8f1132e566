package prover

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// sideline is work on the whole goal that only a hard one should pay for. It waits until
// moves have had their turn for a while, or until none is left.
type sideline struct {
	after time.Duration
	run   func(ctx context.Context, root *goal) (proposal, error)
}

// sidelines returns those of a new search, in their order.
func sidelines() []sideline {
	all := slices.Concat(longerTests(), []sideline{
		{firstRoundAfter, func(_ context.Context, root *goal) (proposal, error) {
			s, after := root.search, firstRoundAfter
			if s.isConjunction() { // whose parts are easier, and come first
				after = conjunctsAfter
			}
			s.sidelines = inOrder(append(s.sidelines, (&discovery{}).series(after)...))
			return proposal{}, nil
		}},
		{programAfter, byProgram(false)}, {helpersAfter, byProgram(true)}, {conjunctsAfter, byConjuncts}, {patientGrindAfter, byPatientGrind},
	})
	return inOrder(all)
}

func inOrder(all []sideline) []sideline {
	slices.SortStableFunc(all, func(a, b sideline) int { return cmp.Compare(a.after, b.after) })
	return all
}

// hasSideline reports whether one is due.
func (s *search) hasSideline(isIdle bool) bool {
	if len(s.sidelines) == 0 || !s.root.described || s.root.hopeless {
		return false
	}
	return s.sidelines[0].after <= s.worked || isIdle && s.sidelines[0].after <= s.budget/2
}

func (s *search) runSideline(ctx context.Context) error {
	next := s.sidelines[0]
	s.sidelines = s.sidelines[1:]
	err := s.consult(ctx, s.root, generator{propose: next.run})
	_, s.root.rate = s.root.best()
	return err
}
