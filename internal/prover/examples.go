package prover

import (
	"context"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/learn"
)

const (
	// A state gets at most maxLearned moves from its maxNeighbours nearest steps, and gives their best maxPooled facts to simp and grind.
	maxNeighbours, maxLearned, maxPooled = 24, 20, 8
	// minLikeness is the least score at which a step is worth a try.
	minLikeness = 0.2
)

// learner is what a search knows of the project's finished proofs.
type learner struct {
	loaded   bool
	memory   *learn.Memory   // nil if there are none
	declared map[string]bool // by name, as far as Lean has been asked
}

// load asks for the examples, once.
func (l *learner) load(ctx context.Context, root *goal) error {
	if l.loaded {
		return nil
	}
	l.loaded, l.declared = true, map[string]bool{}
	examples, err := root.search.session.Examples(ctx)
	if len(examples.Proofs) == 0 || err != nil {
		return err
	}
	var state project.Situation
	err = root.ask(ctx, askSituation, &state)
	l.memory = learn.New(examples, state)
	return err
}

// byExample does what the project's finished proofs did in the states that are most like this one.
func byExample(ctx context.Context, g *goal) (proposal, error) {
	l := &g.search.learner
	if g.search.budget < libraryBudget {
		return proposal{}, nil
	}
	if err := l.load(ctx, g.search.root); l.memory == nil || err != nil {
		return proposal{}, err
	}
	var state project.Situation
	err := g.ask(ctx, askSituation, &state)
	isDeclared := func(name string) bool {
		if _, asked := l.declared[name]; !asked && err == nil && leanName.MatchString(name) {
			var outcome project.Outcome
			outcome, err = g.search.root.run(ctx, project.Trial{Tactic: "have := @" + name, Limit: minLimit})
			l.declared[name] = outcome.Status == project.Advanced
		}
		return l.declared[name]
	}
	var moves []move
	var pooled []string
	best, seen := 0.0, map[string]bool{}
	for _, neighbour := range l.memory.Nearest(state, g.lastLearned(), maxNeighbours) {
		if neighbour.Score < minLikeness || len(moves) >= maxLearned {
			break
		}
		for _, s := range l.memory.Adapt(neighbour.Origin, state, isDeclared) {
			if !seen[s.String()] {
				weight := neighbour.Score * s.Weight / (1 + *exampleDecay*float64(len(moves)))
				moves, seen[s.String()] = append(moves, learnedMove(s, neighbour.Origin, weight)), true
				best, pooled = max(best, weight), append(pooled, s.Facts...)
			}
		}
	}
	return proposal{moves: append(moves, withPooledFacts(g.State, pooled, best)...)}, err
}

// learnedMove makes a move of a suggestion.
func learnedMove(s learn.Suggestion, origin learn.Origin, weight float64) move {
	m := tryLearnedStep.weighted(weight)
	if s.Closes {
		m = tryLearnedEnding.weighted(weight)
		m.Chance, m.restates = m.Chance*weight, false
	}
	m.head, m.facts, m.location, m.arms, m.learned = parseHead(s.Head), s.Facts, s.Location, s.Arms, &origin
	if !s.Closes && (m.name == "induction" || m.name == funInduction) {
		m.family = induction
	}
	return m
}

// withPooledFacts gives simp and grind the names that several steps were given, beside the goal's own definitions.
func withPooledFacts(state State, pooled []string, weight float64) []move {
	facts := directNames(state)
	own := len(facts)
	for _, fact := range pooled {
		name, _, _ := strings.Cut(fact, " ")
		first, _, _ := strings.Cut(name, ".")
		if leanName.MatchString(name) && !slices.Contains(state.Names, first) && !slices.Contains(facts, name) && len(facts) < own+maxPooled {
			facts = append(facts, name)
		}
	}
	if len(facts) == own || state.needsIntro() {
		return nil
	}
	return []move{trySimpLearned.with(facts...).weighted(weight).mayLoop().inSet("learned"), tryGrindLearned.with(facts...).weighted(weight).inSet("learned")}
}

// lastLearned returns the source of the latest learned move on the way from the root, or nil.
func (g *goal) lastLearned() *learn.Origin {
	for b := g.origin; b != nil; b = b.goal.origin {
		if b.move.learned != nil {
			return b.move.learned
		}
	}
	return nil
}

// isVerbatim reports whether the move is a learned text of unknown form, which might swallow a `<;>` after it.
func (m move) isVerbatim() bool {
	return m.learned != nil && len(m.arms) == 0 && strings.ContainsAny(m.text(), " \n")
}
