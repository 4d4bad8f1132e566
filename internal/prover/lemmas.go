package prover

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
	"github.com/qedmesh/qedmesh/node"
)

// firstRoundAfter is how long moves have a goal to themselves.
const firstRoundAfter = 200 * ms

// discovery invents lemmas about the project's recursive functions, for one goal. It makes one
// series of rounds after another, each with a prover of its own that searches in another way.
type discovery struct {
	theory *lemma.Theory // nil if the goal is none for it
	begun  int           // series
	prover *lemma.Prover // nil once the series has made its plan
}

// series returns the sidelines of the next series. Only every other one has the longest round.
func (d *discovery) series(after time.Duration) (all []sideline) {
	rounds := lemma.Rounds[:len(lemma.Rounds)-1+d.begun%2]
	all = append(all, sideline{after, d.begin})
	for _, round := range rounds {
		all = append(all, sideline{after, func(ctx context.Context, root *goal) (proposal, error) { return d.next(ctx, root.search, round) }})
		after += round.Effort / 2
	}
	return append(all, sideline{after, func(_ context.Context, root *goal) (proposal, error) {
		if s := root.search; d.theory != nil {
			s.sidelines = inOrder(append(s.sidelines, d.series(after)...))
		}
		return proposal{}, nil
	}})
}

func (d *discovery) begin(ctx context.Context, root *goal) (proposal, error) {
	const widths = 4
	if d.begun == 0 && len(root.Definitions) > 0 {
		if err := root.ask(ctx, askTheory, &d.theory); err != nil {
			return proposal{}, err
		}
	}
	if s := root.search; d.theory != nil {
		d.prover, _ = lemma.New(*d.theory, s.lemmas) // one that cannot be read leaves the goal to the other moves
		if d.prover != nil {
			d.prover.Vary(lemma.Variant{Seed: uint64(s.seed)<<32 + uint64(d.begun), Width: (int(s.seed) + d.begun) % widths}) //nolint:gosec // it counts up from zero
		}
	}
	d.begun++
	return proposal{}, nil
}

func (d *discovery) next(ctx context.Context, s *search, round lemma.Round) (proposal, error) {
	if d.prover == nil {
		return proposal{}, nil
	}
	round.Effort = min(round.Effort, s.budget/4)
	if s.root.isAboutNumbers() { // arithmetic and the library need the time more
		round.Effort = min(round.Effort, s.budget/40)
	}
	var plan *lemma.Plan
	err := compute(ctx, s.session, d.prover.Spent, func(pause func()) {
		d.prover.PauseWith(pause)
		plan = d.prover.Next(round)
	})
	if plan == nil || err != nil {
		return proposal{}, err
	}
	d.prover = nil
	text, err := follower{s}.plan(ctx, *plan)
	if text == "" {
		return proposal{}, err
	}
	return whole(text), err
}

// isAboutNumbers reports whether all the variables are Lean's own numbers.
func (s State) isAboutNumbers() bool {
	return !slices.ContainsFunc(s.Variables, func(v Variable) bool { return !v.Proof && v.Type != "Nat" && v.Type != "Int" }) && !s.needsIntro()
}

// whole proposes a proof whose every step Lean has seen.
func whole(text string) proposal {
	lines := strings.Split(text, "\n")
	m := *tryPlan
	m.setup, m.head, m.computed, m.sure = lines[:len(lines)-1], head{name: tacticName(lines[len(lines)-1])}, true, true
	return proposal{moves: []move{m}, settled: true}
}

// follower has Lean make the steps of a plan.
type follower struct{ *search }

// The limits of a step of a plan, and the part of the budget for searching a case in which all fail.
const (
	simpLimit, stepLimit project.Heartbeats = 1200, 6000
	rescueShare                             = 12
)

// plan returns the whole proof, or nothing if a part of it fails.
func (f follower) plan(ctx context.Context, plan lemma.Plan) (string, error) {
	var lines []string
	var at project.Path
	for _, l := range plan.Lemmas {
		stated := "have " + l.Name + " " + l.Signature + " :="
		own, rest, err := f.state(ctx, at, stated)
		if own == nil {
			return "", err
		}
		found, err := f.step(ctx, own, l.Proof)
		if found == nil {
			return "", err
		}
		lines, at = slices.Concat(lines, []string{stated + " by"}, indent(found.lines())), rest
	}
	found, err := f.step(ctx, at, plan.Proof)
	if found == nil {
		return "", err
	}
	return strings.Join(append(lines, found.lines()...), "\n"), nil
}

// state makes a `have` without its proof, and returns the ways to the lemma and to the rest. They are nil if Lean refuses it.
func (f follower) state(ctx context.Context, at project.Path, stated string) (own, rest project.Path, err error) {
	tactic := stated + " ?_"
	outcome, err := f.session.Try(ctx, at, project.Trial{Tactic: tactic, Limit: stepLimit})
	if len(outcome.Subgoals) != 2 {
		return nil, nil, err
	}
	return below(at, tactic, 1), below(at, tactic, 0), nil
}

func below(at project.Path, tactic string, subgoal int) project.Path {
	return append(slices.Clone(at), project.Step{Tactic: tactic, Subgoal: subgoal})
}

func reliesOnAHole(outcome project.Outcome) bool {
	return slices.ContainsFunc(outcome.Reliances, func(r project.Reliance) bool { return !r.Proved })
}

// step returns the proof of one state, or nil.
func (f follower) step(ctx context.Context, at project.Path, step lemma.Step) (*proof, error) {
	for _, closer := range step.Closers {
		m, limit := move{head: parseHead(closer)}, stepLimit
		if m.isSimp() && !strings.Contains(closer, "<;>") {
			limit = simpLimit
		}
		limit = min(project.Heartbeats(float64(limit)*f.widening()), maxLimit)
		outcome, err := f.session.Try(ctx, at, project.Trial{Tactic: closer, Limit: limit})
		if err != nil {
			return nil, err
		}
		if outcome.Status == project.Closed && !reliesOnAHole(outcome) {
			return &proof{move: m}, nil
		}
		if step.Rising && outcome.Status == project.Limited {
			break
		}
	}
	if step.Quick {
		return nil, nil
	}
	if step.Tactic == "" {
		return f.rescue(ctx, at)
	}
	p := &proof{move: move{head: parseHead(step.Tactic), arms: step.Arms}}
	outcome, err := f.session.Try(ctx, at, project.Trial{Tactic: p.script(), Limit: stepLimit})
	if outcome.Status == project.Closed && !reliesOnAHole(outcome) && len(step.Arms) == 0 {
		return p, nil
	}
	if step.Else != nil && outcome.Status != project.Advanced && err == nil {
		return f.step(ctx, at, *step.Else)
	}
	if step.Each != nil && outcome.Status == project.Advanced {
		step.Cases = slices.Repeat([]lemma.Step{*step.Each}, len(outcome.Subgoals))
	}
	if outcome.Status != project.Advanced || len(outcome.Subgoals) != len(step.Cases) {
		return nil, err
	}
	for i, next := range step.Cases {
		subproof, err := f.step(ctx, below(at, p.script(), i), next)
		if subproof == nil {
			return nil, err
		}
		p.subproofs = append(p.subproofs, *subproof)
	}
	return p, nil
}

// rescue gives a state to a small search of its own.
func (f follower) rescue(ctx context.Context, at project.Path) (*proof, error) {
	s := f.part(at, f.budget/rescueShare)
	s.sidelines = nil
	text, err := s.text(ctx)
	if text == "" {
		return nil, err
	}
	return &proof{move: whole(text).moves[0]}, nil
}

// part returns a search of one state, with a budget of its own.
func (s *search) part(at project.Path, budget time.Duration) *search {
	inner := newSearch(&rationed{Session: nested{s.session, at}, left: project.Heartbeats(budget / heartbeat)}, budget)
	inner.seed, inner.lemmas, inner.tester, inner.presumedWrongly = s.seed, s.lemmas, s.tester, true
	return inner
}

// text returns the proof that a part finds, or nothing.
func (s *search) text(ctx context.Context) (string, error) {
	found, err := s.prove(ctx)
	if found.Kind != node.ResultProof {
		return "", err
	}
	return string(found.Source), nil
}

// nested is a session whose root is a state of another. It places nothing, as its proofs are only parts.
type nested struct {
	project.Session
	root project.Path
}

func (n nested) Ask(ctx context.Context, at project.Path, question project.Question, answer any) error {
	if question != project.AskIndex {
		at = slices.Concat(n.root, at)
	}
	return n.Session.Ask(ctx, at, question, answer)
}

func (n nested) Try(ctx context.Context, at project.Path, trial project.Trial) (project.Outcome, error) {
	return n.Session.Try(ctx, slices.Concat(n.root, at), trial)
}

func (nested) Place(_ context.Context, source string) (project.Placed, error) {
	return project.Placed{Result: node.Result{Kind: node.ResultProof, Source: []byte(source)}}, nil
}
