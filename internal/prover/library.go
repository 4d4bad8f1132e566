package prover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/project"
)

// libraryBudget is the least for which the imports are worth indexing.
const libraryBudget = time.Second

// premise is a lemma that may help with a goal.
type premise struct {
	Name     string  `json:"name"`
	Score    float64 `json:"score"`    // from 0 to 1
	Equation bool    `json:"equation"` // or an equivalence
	Simp     bool    `json:"simp"`     // simp knows it already
	// Forward and Backward say that its left side, or its right, fits a part of the target.
	Forward  bool `json:"forward"`
	Backward bool `json:"backward"`
	// Application is a term that proves the target with it, but for Leaves holes.
	Application string `json:"application"`
	Leaves      int    `json:"leaves"`
	// Within is a hypothesis of which its left side fits a part.
	Within string `json:"within"`
	// Consequence is the lemma applied to hypotheses. Settled says that it leaves nothing to infer.
	Consequence string `json:"consequence"`
	Settled     bool   `json:"settled"`
}

// askLibrary puts a question that needs the imports indexed, if the budget is worth that.
func (g *goal) askLibrary(ctx context.Context, question project.Question, answer any) error {
	s := g.search
	if s.budget < libraryBudget {
		return nil
	}
	if !s.indexed {
		if err := s.root.ask(ctx, project.AskIndex, &s.indexed); err != nil {
			return err
		}
	}
	return g.ask(ctx, question, answer)
}

// byLibrary uses the lemmas that Lean ranks highest for the goal.
func byLibrary(ctx context.Context, g *goal) (proposal, error) {
	if g.needsIntro() {
		return proposal{}, nil
	}
	var premises []premise
	if err := g.askLibrary(ctx, askPremises, &premises); err != nil {
		return proposal{}, err
	}
	premises = slices.DeleteFunc(premises, func(p premise) bool { return g.search.avoided[p.Name] })
	return proposal{moves: slices.Concat(applications(premises), libraryRewrites(premises), consequences(g.State, premises), premiseSets(g.State, premises))}, nil
}

// top returns the best few premises of a sort.
func top(premises []premise, count int, wanted func(premise) bool) []premise {
	picked := slices.DeleteFunc(slices.Clone(premises), func(p premise) bool { return !wanted(p) })
	return picked[:min(len(picked), count)]
}

// relevance is a premise's weight, by its score and its place among those of its sort.
func relevance(p premise, place int) float64 {
	return (*scoreFloor + *scoreShare*p.Score) / (1 + *lemmaDecay*float64(place))
}

func applications(premises []premise) []move {
	var moves []move
	for _, p := range top(premises, 3, func(p premise) bool { return p.Application != "" && p.Leaves == 0 }) {
		moves = append(moves, tryExactLemma.on(p.Application), tryApplyLemma.on(p.Name+" <;> assumption"))
	}
	for i, p := range top(premises, 8, func(p premise) bool { return p.Leaves > 0 }) {
		moves = append(moves, tryRefineLemma.on(p.Application).weighted(relevance(p, i)))
	}
	return moves
}

func libraryRewrites(premises []premise) []move {
	var moves []move
	for i, p := range top(premises, 10, func(p premise) bool { return p.Forward }) {
		weight := relevance(p, i)
		if p.Simp {
			weight /= *simpLemmaDivisor
		} else {
			moves = append(moves, trySimpLemma.with(p.Name).weighted(weight).mayLoop())
		}
		moves = append(moves, tryRewriteLemma.with(p.Name).weighted(weight))
	}
	for i, p := range top(premises, 5, func(p premise) bool { return p.Backward }) {
		moves = append(moves, tryRewriteLemmaBack.with("← "+p.Name).weighted(relevance(p, i)),
			trySimpLemmaBack.with("← "+p.Name).weighted(relevance(p, i)).mayLoop())
	}
	for i, p := range top(premises, 4, func(p premise) bool { return p.Within != "" && !p.Simp }) {
		moves = append(moves, tryRewriteLemmaAt.with(p.Name).weighted(relevance(p, i)).at(p.Within))
	}
	return moves
}

// consequences reason forwards from the hypotheses.
func consequences(state State, premises []premise) []move {
	var moves []move
	var all, stated []string
	name, names := newNamer(state.Names).fresh("h"), newNamer(state.Names)
	for i, p := range top(premises, 8, func(p premise) bool { return p.Consequence != "" }) {
		all = append(all, p.Consequence)
		if p.Settled {
			moves = append(moves, tryHave.on(name+" := "+p.Consequence).weighted(relevance(p, i)))
			stated = append(stated, "have "+names.fresh("h")+" := "+p.Consequence)
		}
	}
	if len(all) == 0 {
		return nil
	}
	weight := relevance(top(premises, 1, func(p premise) bool { return p.Consequence != "" })[0], 0)
	if len(stated) > 1 {
		moves = append(moves, tryHaveAll.stating(stated).weighted(weight).of("all consequences"))
	}
	return append(moves,
		trySimpConsequences.with(slices.Concat(directNames(state), all)...).weighted(weight).mayLoop().of("simp consequences"),
		trySimpConsequencesAlone.with(all...).weighted(weight).mayLoop().of("simp consequences alone"))
}

// premiseSets gives simp and grind ever more of the premises.
func premiseSets(state State, premises []premise) []move {
	names := func(count int, wanted func(premise) bool) []string {
		var names []string
		for _, p := range top(premises, count, wanted) {
			names = append(names, p.Name)
		}
		return names
	}
	direct := directNames(state)
	var moves []move
	add := func(m move, set string) {
		if len(m.facts) > 0 && len(premises) > 0 {
			m.Chance *= relevance(premises[0], 0)
			moves = append(moves, m.inSet(set))
		}
	}
	addSimp := func(m move, set string) {
		if len(state.Hypotheses) > 0 {
			m.name = simpAll
		}
		add(m.mayLoop(), set)
	}
	fitting := names(3, func(p premise) bool { return !p.Simp && (p.Forward || p.Within != "") })
	equations := names(6, func(p premise) bool { return !p.Simp && p.Equation })
	addSimp(trySimpFitting.with(fitting...), "fitting")
	addSimp(trySimpEquations.with(equations...), "equations")
	addSimp(trySimpAllEquations.with(slices.Concat(direct, equations)...), "definitions and equations")
	for i, p := range top(premises, 5, func(p premise) bool { return p.Application == "" }) {
		// Both sides may simplify to the same thing.
		use := trySimpaLemma.with(direct...).weighted(relevance(p, i))
		use.using = cmp.Or(p.Consequence, p.Name) + " .."
		moves = append(moves, use.mayLoop())
	}
	every := func(premise) bool { return true }
	add(tryChain.with(names(6, func(p premise) bool { return !p.Equation })...).mayLoop(), "chain")
	add(tryGrindFew.with(names(5, every)...), "few")
	add(tryGrindSome.with(slices.Concat(direct, names(12, every))...), "some")
	add(tryGrindMany.with(names(30, every)...), "many")
	return moves
}
