package prover

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/arith"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// thoroughBudget is the least from which the longer search is paid.
	thoroughBudget = 2 * time.Second
	// guessShare is the part of a budget that goes to a statement that only looks false.
	guessShare = 10
)

// counterexample holds values at which a statement is false.
type counterexample struct {
	// Arguments are all that the statement takes. Those that are hypotheses are empty.
	Arguments []string `json:"arguments"`
	// Certain is unset if a quantifier inside the statement was only sampled.
	Certain bool `json:"certain"`
	// noncomputable is set if the kernel cannot evaluate the statement there, as with real numbers.
	noncomputable bool
}

// refute proves the negation of a closed statement if it finds a counterexample. Otherwise it returns nothing, and soon.
func refute(ctx context.Context, negation project.Session, budget time.Duration) (node.Result, error) {
	found, err := findCounterexample(ctx, negation, nil, budget)
	if found == nil || err != nil {
		if errors.Is(err, project.ErrBudget) {
			err = nil
		}
		return node.Result{}, err
	}
	if !found.Certain {
		negation = &rationed{Session: negation, left: project.Heartbeats(budget / guessShare / heartbeat)}
	}
	return Tactics(ctx, negation, budget)
}

// findCounterexample looks for one to what a state denies: for a few milliseconds,
// and then, if the budget allows, for some tenths of a second.
func findCounterexample(ctx context.Context, session project.Session, at project.Path, budget time.Duration) (found *counterexample, err error) {
	if err := session.Ask(ctx, at, askSmallCounterexample, &found); found != nil || err != nil {
		return found, err
	}
	var read arith.Goal
	if err := session.Ask(ctx, at, askArithmetic, &read); read.Target == nil || err != nil {
		return nil, err
	}
	thorough := budget >= thoroughBudget
	if thorough || !read.IsComputable() {
		if arguments, ok := read.Counterexample(thorough); ok {
			return &counterexample{Arguments: arguments, Certain: true, noncomputable: !read.IsComputable()}, nil
		}
	}
	if !thorough {
		return nil, nil
	}
	err = session.Ask(ctx, at, askCounterexample, &found)
	return found, err
}

// rationed is a session that has only a part of its budget.
type rationed struct {
	project.Session
	left project.Heartbeats
}

func (r *rationed) Try(ctx context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	if r.left <= 0 && !trial.Tidying {
		return project.Outcome{}, project.ErrBudget
	}
	outcome, err := r.Session.Try(ctx, at, trial)
	r.left -= outcome.Heartbeats + project.Heartbeats(followUp/heartbeat) // for the questions that come with it
	return outcome, err
}

// byCounterexample proves that a closed statement is false by applying it to values at which it is.
func byCounterexample(ctx context.Context, g *goal) (proposal, error) {
	if g.Head != "Not" {
		return proposal{}, nil
	}
	moves := []move{*tryNotNot}
	if len(g.Names) > 0 {
		return proposal{moves: moves}, nil
	}
	found, err := findCounterexample(ctx, g.search.session, g.path, g.search.budget)
	if found == nil || len(found.Arguments) == 0 {
		return proposal{moves: moves}, err
	}
	switch {
	case found.noncomputable:
		if g.Mathlib {
			moves = append(moves, found.applied(*tryAbsurdByNormNum, "(by norm_num)").needing(mathlib.NormNum))
		}
		moves = append(moves, found.applied(*tryAbsurdByGrind, "(by grind)"))
	case found.Certain:
		moves = append(moves, found.applied(*tryAbsurdByDecide, "(by decide)"), found.applied(*tryAbsurdByKernel, "(by decide +kernel)"))
	}
	return proposal{moves: append(moves, found.applied(*tryAbsurd, "?_"))}, nil
}

// applied completes a move, with the same proof for each hypothesis and for the conclusion's denial.
func (c counterexample) applied(m move, proof string) move {
	arguments := slices.Clone(c.Arguments)
	for i, argument := range arguments {
		switch {
		case argument == "":
			arguments[i] = proof
		case strings.ContainsAny(argument, " -"):
			arguments[i] = "(" + argument + ")"
		}
	}
	m.setup = []string{"intro h"}
	return m.on("(@h " + strings.Join(arguments, " ") + ") " + proof)
}
