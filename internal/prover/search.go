package prover

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
)

// maxDepth bounds how many moves lead to a goal.
const maxDepth = 14

// search is a best-first search of the AND/OR graph below one hole.
type search struct {
	session project.Session
	budget  time.Duration
	root    *goal
	goals   []*goal
	shared  map[uint32]*goal // by fingerprint
	round   int

	records map[string]record // by family
	shunned map[string]bool   // heads that the file lacks, that ran away, or that do not suit the place
	// avoided holds the lemmas that rest on a hole, and wanted the declarations of those holes.
	avoided      map[string]bool
	wanted       []project.Reliance
	indexed      bool
	computations int // searches that have run in Go
	// wary is set once a proof with presumed moves has failed.
	wary bool
}

func newSearch(session project.Session, budget time.Duration) *search {
	s := &search{
		session: session, budget: budget, shared: map[uint32]*goal{},
		records: map[string]record{}, shunned: map[string]bool{}, avoided: map[string]bool{},
	}
	s.root = s.newGoal(nil, nil)
	return s
}

func (s *search) newGoal(origin *branch, path project.Path) *goal {
	g := &goal{
		search: s, origin: origin, path: path, rate: describeRate,
		proposed: map[string]bool{}, outcomes: map[string]tried{}, failures: map[string]int{}, costs: map[string]project.Heartbeats{},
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
		g, gain := s.next()
		if g == nil {
			return nil
		}
		if gain*float64(s.budget) < minReturn {
			return project.ErrBudget
		}
		err := s.advance(ctx, g)
		if errors.Is(err, errHopeless) {
			g.hopeless = true
		} else if err != nil {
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
			g.prefer(*o.move.otherwise)
		}
		return err
	}
	if o.move.sure && !s.wary {
		s.presume(g, o)
		return nil
	}
	return s.make(ctx, g, o)
}

func (s *search) describe(ctx context.Context, g *goal) error {
	g.described = true
	if err := g.ask(ctx, project.AskState, &g.State); err != nil {
		return err
	}
	for _, generator := range generators() {
		if generator.cost > 0 {
			g.options = append(g.options, option{generator: &generator})
		} else if err := s.consult(ctx, g, generator); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) consult(ctx context.Context, g *goal, generator generator) error {
	moves, err := generator.propose(ctx, g)
	for _, m := range moves {
		s.propose(g, m)
	}
	return err
}

func (s *search) propose(g *goal, m move) {
	if g.origin != nil && g.origin.move.exhausts(m) {
		return
	}
	m.unnamed = g.Unnamed
	m.facts = slices.DeleteFunc(slices.Clone(m.facts), func(fact string) bool { return s.avoided[fact] })
	if len(g.path) >= maxDepth {
		m.promise = 0
	}
	if script := m.script(); !g.proposed[script] {
		g.proposed[script] = true
		g.options = append(g.options, option{move: m, family: m.family(), limit: s.firstLimit(m)})
	}
}

// make runs a move, and adds what it leaves to the graph.
func (s *search) make(ctx context.Context, g *goal, o option) error {
	outcome, err := g.run(ctx, project.Trial{Tactic: o.move.script(), Limit: o.limit})
	if err != nil {
		return err
	}
	g.learn(o, outcome)
	switch outcome.Status {
	case project.Closed, project.Advanced:
		if !s.steerClear(g, o.move, outcome) && (outcome.Status == project.Closed || o.move.promise > 0) {
			s.grow(&branch{move: o.move, outcome: outcome, goal: g})
		}
	case project.Limited:
		if again, ok := s.retry(o); ok {
			g.options = append(g.options, again)
		}
	case project.Unknown:
		s.shunned[o.move.head] = len(o.move.facts) == 0 && len(o.move.setup) == 0 && o.move.suffix == ""
	case project.Runaway:
		s.shunned[o.move.head] = true
	case project.Failed:
	}
	return nil
}

// steerClear reports whether a move relied on a theorem that is still open, and
// then proposes it again without that.
func (s *search) steerClear(g *goal, m move, outcome project.Outcome) (relied bool) {
	m.facts = slices.Clone(m.facts)
	for _, reliance := range outcome.Reliances {
		if reliance.Proved {
			continue
		}
		relied, s.avoided[reliance.Used] = true, true
		if outcome.Status == project.Closed {
			s.wanted = append(s.wanted, reliance)
		}
		if i := slices.Index(m.facts, reliance.Used); i >= 0 {
			m.facts = slices.Delete(m.facts, i, i+1)
		} else if without := "-" + reliance.Used; takesExclusions(m) && !slices.Contains(m.facts, without) {
			m.facts = append(m.facts, without)
		}
	}
	if relied {
		s.propose(g, m)
	}
	return relied
}

func takesExclusions(m move) bool {
	return (strings.HasPrefix(m.head, "simp") || m.engine() == "grind") && !strings.HasSuffix(m.head, " only")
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
	b.goal.branches = append(b.goal.branches, b)
	b.settle()
}

// presume takes a sure move as made. It has to run in the proof's place anyway, and
// hardly ever fails there.
func (s *search) presume(g *goal, o option) {
	outcome := project.Outcome{Status: project.Closed, Heartbeats: minLimit}
	g.outcomes[o.move.script()] = tried{outcome, o.limit}
	s.grow(&branch{move: o.move, outcome: outcome, presumed: &o, goal: g})
}

func (b *branch) isPresumed() bool { return b.presumed != nil }

// doubt puts all that was presumed back on the agenda.
func (s *search) doubt() {
	s.wary = true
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
			s.shunned[b.move.head] = true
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
