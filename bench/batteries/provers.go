package main

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover"
)

// contestant is one way to prove a goal. All that add no import run in the same worker, on the same hole.
type contestant struct {
	name    string
	imports string // a module that it adds to the file
	// warmUp builds the indexes that it keeps for a whole process, off the clock.
	warmUp string
	// prove returns a proof, or else a remark.
	prove func(ctx context.Context, session project.Session, budget time.Duration) (proof, remark string, err error)
}

const (
	ours            = "qedmesh"
	warmExact       = "have : ∀ a b : Nat, a * b = b := by first | exact? | sorry"
	warmSuggestions = "have : ∀ a b : Nat, a * b = b := by first | grind +suggestions (ematch := 0) | sorry"
	// leanLimit is Lean's own maxHeartbeats.
	leanLimit = 200_000
)

var contestants = []contestant{
	{name: ours, prove: search},
	{name: "list", warmUp: warmExact, prove: inTurn("rfl", "trivial", "simp", "simp_all", "omega", "grind", "exact?")},
	{name: "try?", warmUp: warmExact + "\n" + warmSuggestions, prove: inTurn("try?")},
	{name: "aesop", imports: "Aesop", warmUp: "have : True := by aesop", prove: inTurn("aesop")},
}

func search(ctx context.Context, session project.Session, budget time.Duration) (proof, remark string, err error) {
	result, err := prover.Tactics(ctx, session, budget)
	return string(result.Source), result.Lesson, err
}

// inTurn tries each tactic once. None but the last may take more than half of the
// budget. Unlike ours, such a proof counts without being placed and judged.
func inTurn(tactics ...string) func(context.Context, project.Session, time.Duration) (string, string, error) {
	return func(ctx context.Context, session project.Session, _ time.Duration) (proof, remark string, err error) {
		for i, tactic := range tactics {
			trial := project.Trial{Tactic: tactic, Limit: leanLimit}
			if i == len(tactics)-1 {
				trial.Limit = 0
			}
			outcome, err := session.Try(ctx, nil, trial)
			switch {
			case errors.Is(err, project.ErrBudget):
				return "", remark, nil
			case err != nil:
				return "", "", err
			case outcome.Status == project.Closed && len(outcome.Reliances) == 0:
				return tactic, remark, nil
			case outcome.Status == project.Closed:
				remark = tactic + " used " + outcome.Reliances[0].Used + ", which rests on a sorry"
			case outcome.Status == project.Runaway:
				remark = stopped
			}
		}
		return "", remark, nil
	}
}

// stopped is the remark after which a worker may have lost its indexes.
const stopped = "a tactic had to be stopped"
