package prover

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// maxObjections is how many proofs may fail in their place before the lane gives up.
const maxObjections = 3

// Finding is a proof that its place accepted or, without one, why there is none.
type Finding struct {
	Source string // a tactic block
	Lesson string
}

// stage is one pass of the tactic lane over a goal.
type stage func(context.Context, *search) (*proof, error)

func solving(may allowance) stage {
	return func(ctx context.Context, s *search) (*proof, error) { return s.solve(ctx, nil, may) }
}

func lastResort(ctx context.Context, s *search) (*proof, error) {
	state, err := s.describe(ctx, nil)
	if err != nil {
		return nil, err
	}
	return s.close(ctx, nil, lastResorts(state, s.budget))
}

// stages are in order of cost.
var stages = []stage{
	solving(allowance{unfold: true}),
	solving(allowance{decompositions: maxDecompositions, unfold: true, split: true}),
	lastResort,
	solving(allowance{decompositions: maxDecompositions, unfold: true, split: true, secondSplit: true}),
}

// Tactics is the tactic lane. It tries closing tactics, then the goal's own
// definitions, then induction and case splits followed by both. The proof that
// it returns is the last that it gave to hole.Place. The hole enforces the budget;
// the lane only leaves out what could never fit in it.
func Tactics(ctx context.Context, hole Hole, budget time.Duration) (Finding, error) {
	finding, err := runStages(ctx, newSearch(hole, budget))
	if errors.Is(err, ErrBudget) {
		return Finding{Lesson: err.Error()}, nil
	}
	return finding, err
}

func runStages(ctx context.Context, s *search) (Finding, error) {
	lesson := "no closing tactic proves it, even after unfolding, induction or a case split"
	for next, objections := 0, 0; next < len(stages) && objections < maxObjections; {
		found, err := stages[next](ctx, s)
		if err != nil {
			return Finding{}, err
		}
		if found == nil {
			next++
			continue
		}
		source, objection, err := place(ctx, s.hole, found.String())
		if objection == "" || err != nil {
			return Finding{Source: source}, err
		}
		objections++
		lesson = fmt.Sprintf("`%s` closes the goal but cannot be kept: %s", found.tactic(), objection)
		for _, closer := range found.closers() {
			s.shunned[closer] = true
		}
	}
	if s.leansOn != "" {
		lesson += fmt.Sprintf("; %s, which is still open, would help", s.leansOn)
	}
	return Finding{Lesson: lesson}, nil
}

// place tries a proof in its hole. A hypothesis that it does not need makes Lean
// warn, so the proof mentions it, where that works.
func place(ctx context.Context, hole Hole, source string) (kept, objection string, err error) {
	review, err := hole.Place(ctx, source)
	if review.Objection != "" || len(review.Unused) == 0 || err != nil {
		return source, review.Objection, err
	}
	quiet := "have _ := " + strings.Join(review.Unused, "\nhave _ := ") + "\n" + source
	if again, err := hole.Place(ctx, quiet); again.Objection == "" && len(again.Unused) < len(review.Unused) || err != nil {
		return quiet, "", err
	}
	review, err = hole.Place(ctx, source)
	return source, review.Objection, err
}
