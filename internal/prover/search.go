package prover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
)

const (
	// maxDepth bounds how many moves lead to a goal, with the usual budget.
	maxDepth = 14
	// A search may ask this many rationed generators, and one more for each such part of its budget.
	freeComputations, budgetPerComputation = 3, 500 * ms
)

// search is a best-first search of the AND/OR graph below one hole.
type search struct {
	session project.Session
	budget  time.Duration
	seed    crdt.Seed
	lemmas  *lemma.Memory
	root    *goal
	goals   []*goal
	shared  map[uint32]*goal // by fingerprint
	round   int
	tally   Tally
	learner learner

	records map[family]record
	banned  map[head]bool // those that the file lacks, that ran away, or that do not suit the place
	// avoided holds the lemmas that rest on a hole, and wanted those that would have closed a goal.
	avoided      map[string]bool
	wanted       []project.Reliance
	indexed      bool
	computations int // searches that have run in Go
	// presumedWrongly is set once a proof with presumed moves has failed.
	presumedWrongly bool
	// avoidedGoal is set once a move has been given up because it used an open goal.
	avoidedGoal bool
	// avoidsAxioms is set once a proof has been found that rests on an axiom which is not allowed.
	avoidsAxioms bool

	sidelines      []sideline    // those that have yet to run
	worked         time.Duration // on moves, going by their heartbeats
	deadline       time.Duration // for worked, if it is not zero
	opened         *goal         // the root with its program unfolded, once that has been tried
	tester         *tester
	counterexample *eval.Counterexample // to the root, or to what the root of a refutation denies
}

func newSearch(session project.Session, budget time.Duration) *search {
	s := &search{
		session: session, budget: budget, lemmas: &lemma.Memory{}, tester: &tester{}, shared: map[uint32]*goal{}, tally: Tally{},
		records: map[family]record{}, banned: map[head]bool{}, avoided: map[string]bool{},
	}
	s.root, s.sidelines = s.newGoal(nil, nil), sidelines()
	return s
}

func (s *search) newGoal(origin *branch, path project.Path) *goal {
	g := &goal{
		search: s, origin: origin, path: path, rate: describeRate,
		proposed: map[string]bool{}, outcomes: map[string]tried{}, failures: map[family]int{}, costs: map[family]project.Heartbeats{},
	}
	if origin != nil && origin.move.restates && len(origin.outcome.Subgoals) == 1 {
		g.failures = origin.goal.failures
	}
	s.goals = append(s.goals, g)
	return g
}

// run searches until the root is proved or nothing is left to try.
func (s *search) run(ctx context.Context) error {
	for s.root.proof == nil {
		if err := await(ctx); err != nil {
			return err
		}
		g, gain := s.next()
		isIdle := g == nil || gain*float64(s.budget) < minReturn/s.widening() || s.deadline > 0 && s.worked > s.deadline
		if s.hasSideline(isIdle) {
			if err := s.runSideline(ctx); err != nil {
				return err
			}
			continue
		}
		if g == nil {
			return nil
		}
		if isIdle {
			return project.ErrBudget
		}
		if err := s.advance(ctx, g); err != nil {
			return err
		}
		_, g.rate = g.best()
	}
	return nil
}

// advance takes a goal's best option.
func (s *search) advance(ctx context.Context, g *goal) error {
	if !g.described {
		return s.describe(ctx, g)
	}
	index, _ := g.best()
	o := g.options[index]
	g.options = slices.Delete(g.options, index, index+1)
	if o.generator != nil {
		return s.consult(ctx, g, *o.generator)
	}
	passed, err := s.selfCheck(ctx, o.move)
	if !passed || err != nil {
		if o.move.otherwise != nil {
			s.propose(g, *o.move.otherwise)
		}
		return err
	}
	if o.move.sure && !s.presumedWrongly {
		s.presume(g, o)
		return nil
	}
	return s.make(ctx, g, o)
}

// selfCheck reports whether all that a move needs of Mathlib works in the file's imports.
func (s *search) selfCheck(ctx context.Context, m move) (bool, error) {
	for _, need := range m.needs {
		passed, err := s.session.SelfCheck(ctx, need.SelfCheck())
		if !passed || err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s *search) describe(ctx context.Context, g *goal) error {
	g.described = true
	if err := g.ask(ctx, project.AskState, &g.State); err != nil {
		return err
	}
	for _, generator := range generators() {
		if generator.Cost > 0 {
			g.options = append(g.options, option{generator: &generator})
		} else if err := s.consult(ctx, g, generator); err != nil || g.hopeless {
			return err
		}
	}
	return nil
}

// consult asks a generator, and puts its proposal on the agenda.
func (s *search) consult(ctx context.Context, g *goal, generator generator) error {
	if generator.rationed {
		s.computations++
		if s.computations > freeComputations+int(s.budget/budgetPerComputation) {
			return nil
		}
	}
	p, err := generator.propose(ctx, g)
	g.hopeless = p.hopeless
	for i := range g.options {
		switch o := &g.options[i]; {
		case p.outranks == nil:
		case o.generator != nil:
			o.generator.Chance *= *blindDiscount
		case p.outranks(o.move):
			o.move.Chance *= *blindDiscount
		}
	}
	for _, m := range p.moves {
		s.propose(g, m)
	}
	if last := len(g.options) - 1; p.settled && !s.presumedWrongly && tryPlan.Chance > 0 {
		s.presume(g, g.options[last])
		g.options = g.options[:last]
	}
	for _, later := range p.later {
		g.options = append(g.options, option{generator: &later})
	}
	return err
}

// propose puts a move on the agenda. A guess that is there already is dropped, and a computed move replaces it.
func (s *search) propose(g *goal, m move) {
	m.unnamed = g.Unnamed
	if !m.computed {
		if g.origin != nil && g.origin.move.exhausts(m) {
			return
		}
		m.facts = slices.DeleteFunc(slices.Clone(m.facts), func(fact string) bool { return s.avoided[fact] })
		if float64(len(g.path)) >= maxDepth*s.widening() {
			m.Promise = 0
		}
	}
	script := m.script()
	if m.computed {
		g.options = slices.DeleteFunc(g.options, func(o option) bool { return o.generator == nil && o.move.script() == script })
	} else if g.proposed[script] {
		return
	}
	g.proposed[script] = true
	g.options = append(g.options, option{move: m, family: cmp.Or(m.family, family(m.tactic())), limit: s.firstLimit(m), favour: favour(s.seed, m)})
}

// make runs a move, and adds what it leaves to the graph.
func (s *search) make(ctx context.Context, g *goal, o option) error {
	outcome, err := g.run(ctx, project.Trial{Tactic: o.move.script(), Limit: o.limit})
	if err != nil {
		return err
	}
	g.learn(o, outcome)
	s.tally.note(g, o.move, outcome)
	s.worked += time.Duration(outcome.Heartbeats)*heartbeat + overhead
	switch outcome.Status {
	case project.Closed, project.Advanced:
		relied := s.avoidOpenLemmas(g, o.move, outcome)
		// A tactic may leave side goals, for which its arms have no place.
		fits := len(o.move.arms) == 0 || len(outcome.Subgoals) <= len(o.move.arms)
		if !relied && fits && (outcome.Status == project.Closed || o.move.Promise > 0) {
			s.grow(&branch{move: o.move, outcome: outcome, goal: g})
		}
	case project.Limited:
		if again, ok := s.retry(o); ok {
			g.options = append(g.options, again)
		}
	case project.Unknown:
		s.banned[o.move.head] = o.move.isBare()
	case project.Runaway:
		s.banned[o.move.head] = true
	case project.Failed:
	}
	return nil
}

// avoidOpenLemmas proposes a move again without the open theorems that it relied on, or the axioms
// that the search avoids, and reports whether there were any.
func (s *search) avoidOpenLemmas(g *goal, m move, outcome project.Outcome) (relied bool) {
	m.facts, m.computed = slices.Clone(m.facts), false
	var unusable []string
	if s.avoidsAxioms {
		unusable = slices.Clone(outcome.NeedsAxioms)
	}
	for _, reliance := range outcome.Reliances {
		if reliance.Proved {
			continue
		}
		unusable, s.avoidedGoal = append(unusable, reliance.Used), s.avoidedGoal || reliance.IsGoal
		if outcome.Status == project.Closed {
			s.wanted = append(s.wanted, reliance)
		}
	}
	for _, lemma := range unusable {
		relied, s.avoided[lemma] = true, true
		if i := slices.Index(m.facts, lemma); i >= 0 {
			m.facts = slices.Delete(m.facts, i, i+1)
		} else if without := "-" + lemma; m.takesExclusions() && !slices.Contains(m.facts, without) {
			m.facts = append(m.facts, without)
		}
	}
	if relied {
		s.propose(g, m)
	}
	return relied
}

// grow adds a branch, unless it leads in a circle.
func (s *search) grow(b *branch) {
	for _, subgoal := range b.outcome.Subgoals {
		if known := s.shared[subgoal.Fingerprint]; known != nil && b.goal.descendsFrom(known) {
			return
		}
	}
	for i, subgoal := range b.outcome.Subgoals {
		g := s.shared[subgoal.Fingerprint]
		if g == nil {
			g = s.newGoal(b, append(slices.Clone(b.goal.path), project.Step{Tactic: b.move.script(), Subgoal: i}))
			g.size, s.shared[subgoal.Fingerprint] = subgoal.Size, g
		}
		g.users, b.subgoals = append(g.users, b), append(b.subgoals, g)
	}
	b.favour, b.goal.branches = favour(s.seed, b.move), append(b.goal.branches, b)
	b.settle()
}

// presume takes a sure move as made, without trying it. It has to run in the proof's place anyway, and
// hardly ever fails there.
func (s *search) presume(g *goal, o option) {
	outcome := project.Outcome{Status: project.Closed, Heartbeats: minLimit}
	g.outcomes[o.move.script()] = tried{outcome, o.limit}
	s.grow(&branch{move: o.move, outcome: outcome, presumed: &o, goal: g})
}

func (b *branch) isPresumed() bool { return b.presumed != nil }

// unpresume puts all that was presumed back on the agenda.
func (s *search) unpresume() {
	s.presumedWrongly = true
	for _, g := range s.goals {
		for _, b := range g.branches {
			if b.isPresumed() {
				delete(g.outcomes, b.move.script())
				g.options = append(g.options, *b.presumed)
			}
		}
		g.branches = slices.DeleteFunc(g.branches, (*branch).isPresumed)
		_, g.rate = g.best()
	}
	s.settleAnew()
}

// retract gives up the closers of the root's proof, so that the search finds another.
func (s *search) retract() {
	for _, b := range s.root.used() {
		if len(b.subgoals) == 0 {
			s.banned[b.move.head] = true
			b.goal.branches = slices.DeleteFunc(b.goal.branches, func(other *branch) bool { return other == b })
		}
	}
	s.settleAnew()
}

func (s *search) settleAnew() {
	for _, g := range s.goals {
		g.proof = nil
	}
	for _, g := range s.goals {
		for _, b := range g.branches {
			b.settle()
		}
	}
}
