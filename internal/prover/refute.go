package prover

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// quickTests is the time for which every goal is tested first, and stateTests that for a state of the search.
	quickTests, stateTests = 8 * ms, 2 * ms
	// guessShare is the part of a budget that goes to a statement that only looks false, from guessBudget on.
	guessShare, guessBudget = 10, 2 * time.Second
)

// tests is a search for a counterexample.
type tests struct {
	effort  time.Duration
	guesses bool // it also acts on values at which the statement only looks false
}

// refute proves the negation of a closed statement if it finds a counterexample. Otherwise it returns nothing.
func (t tests) refute(ctx context.Context, negation project.Session, budget time.Duration) (node.Result, error) {
	found, err := t.run(ctx, negation, nil, askDenied, &eval.Machine{})
	if found == nil || err != nil {
		if errors.Is(err, project.ErrBudget) {
			err = nil
		}
		return node.Result{}, err
	}
	return refuteAt(found)(ctx, negation, budget)
}

// refuteAt proves the negation of a closed statement, for which it has a counterexample.
func refuteAt(found *eval.Counterexample) strategy {
	return func(ctx context.Context, negation project.Session, budget time.Duration) (node.Result, error) {
		if !found.Certain {
			negation = &rationed{Session: negation, left: project.Heartbeats(budget / guessShare / heartbeat)}
		}
		s := newSearch(negation, budget)
		s.counterexample, s.sidelines = found, nil
		return s.prove(ctx)
	}
}

// run tests the statement that Lean gives in answer to a question.
func (t tests) run(ctx context.Context, session project.Session, at project.Path, question project.Question, machine *eval.Machine) (*eval.Counterexample, error) {
	var statement *eval.Statement
	if err := session.Ask(ctx, at, question, &statement); statement == nil || err != nil {
		return nil, err
	}
	if err := machine.Load(statement.Code); err != nil {
		return nil, nil //nolint:nilerr // an earlier delivery was cut short, which costs only these tests
	}
	var found *eval.Counterexample
	err := evaluate(ctx, session, machine, func() { found = machine.Find(*statement, eval.StepsIn(t.effort)) })
	if found != nil && !found.Certain && !t.guesses {
		found = nil
	}
	return found, err
}

// tester holds the machine that tests states, once one is tested. Lean sends each definition once, so the parts of a search share it.
type tester struct{ machine *eval.Machine }

// test looks for a counterexample to a state.
func (g *goal) test(ctx context.Context, effort time.Duration) (*eval.Counterexample, error) {
	s, question := g.search, askNextStatement
	if s.tester.machine == nil {
		s.tester.machine, question = &eval.Machine{Seed: uint64(s.seed)}, askFirstStatement
	}
	return tests{effort: effort}.run(ctx, s.session, g.path, question, s.tester.machine)
}

// byTesting gives up a state that a move has made false.
func byTesting(_ context.Context, g *goal) (proposal, error) {
	if g.origin == nil || !g.origin.move.mayLoseTruth() {
		return proposal{}, nil
	}
	return proposal{later: []generator{{Prior: *askForTests, propose: func(ctx context.Context, g *goal) (proposal, error) {
		found, err := g.test(ctx, stateTests)
		return proposal{hopeless: found != nil}, err
	}}}}, nil
}

// longerTests are the sidelines that test the whole goal, each for longer than the last.
func longerTests() (all []sideline) {
	for effort := 70 * ms; effort < time.Minute; effort *= 3 {
		all = append(all, sideline{after: 3 * effort, run: func(ctx context.Context, root *goal) (proposal, error) {
			found, err := root.test(ctx, effort)
			root.search.counterexample = found
			return proposal{hopeless: found != nil}, err
		}})
	}
	return all
}

// mayLoseTruth reports whether the move can lead from a true goal to a false one.
func (m move) mayLoseTruth() bool {
	return slices.Contains([]tacticName{"left", "right", "refine", "apply", "congr"}, m.name)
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

func (r *rationed) Charge(spent time.Duration) error {
	r.left -= project.Heartbeats(spent / heartbeat)
	if err := r.Session.Charge(spent); r.left > 0 || err != nil {
		return err
	}
	return project.ErrBudget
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
	found, err := g.search.counterexample, error(nil)
	if found == nil || g.origin != nil {
		found, err = tests{effort: quickTests, guesses: true}.run(ctx, g.search.session, g.path, askDenied, &eval.Machine{})
	}
	if found == nil || len(found.Arguments) == 0 {
		return proposal{moves: moves}, err
	}
	switch {
	case found.Real:
		if g.Mathlib {
			moves = append(moves, applied(found, *tryAbsurdByNormNum, "(by norm_num)").needing(mathlib.NormNum))
		}
		moves = append(moves, applied(found, *tryAbsurdByGrind, "(by grind)"))
	case found.Certain:
		moves = append(moves, applied(found, *tryAbsurdByDecide, "(by decide)"), applied(found, *tryAbsurdByKernel, "(by decide +kernel)"))
		// A well-founded recursion is beyond the kernel, and a type may have no decidable equality.
		byEquations := applied(found, *tryAbsurdByCbv, "(by cbv <;> simp)")
		byEquations.computed = true
		moves = append(moves, byEquations)
	}
	return proposal{moves: append(moves, applied(found, *tryAbsurd, "?_"))}, err
}

// applied completes a move, with the same proof for each hypothesis and for the conclusion's denial.
func applied(c *eval.Counterexample, m move, proof string) move {
	arguments := make([]string, len(c.Arguments))
	for i, argument := range c.Arguments {
		arguments[i] = cmp.Or(argument, proof)
	}
	m.setup = []string{"intro h"}
	return m.on("(@h " + strings.Join(arguments, " ") + ") " + proof)
}
