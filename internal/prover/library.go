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
func byLibrary(ctx context.Context, g *goal) ([]move, error) {
	if g.needsIntro() {
		return nil, nil
	}
	var premises []premise
	if err := g.askLibrary(ctx, askPremises, &premises); err != nil {
		return nil, err
	}
	premises = slices.DeleteFunc(premises, func(p premise) bool { return g.search.avoided[p.Name] })
	return slices.Concat(applications(premises), libraryRewrites(premises), consequences(g.State, premises), premiseSets(g.State, premises)), nil
}

// top returns the best few premises of a sort.
func top(premises []premise, count int, wanted func(premise) bool) []premise {
	picked := slices.DeleteFunc(slices.Clone(premises), func(p premise) bool { return !wanted(p) })
	return picked[:min(len(picked), count)]
}

// standing is a premise's weight, by its score and its place among those of its sort.
func standing(p premise, place int) float64 { return (0.15 + 0.85*p.Score) / (1 + 0.3*float64(place)) }

func applications(premises []premise) []move {
	var moves []move
	for _, p := range top(premises, 3, func(p premise) bool { return p.Application != "" && p.Leaves == 0 }) {
		moves = append(moves, closer("exact "+p.Application, 0.9, ms), closer("apply "+p.Name+" <;> assumption", 0.2, 2*ms))
	}
	for i, p := range top(premises, 8, func(p premise) bool { return p.Leaves > 0 }) {
		moves = append(moves, step("refine "+p.Application, 0.9, 0.45*standing(p, i)))
	}
	return moves
}

func libraryRewrites(premises []premise) []move {
	var moves []move
	for i, p := range top(premises, 10, func(p premise) bool { return p.Forward }) {
		weight := standing(p, i)
		if p.Simp {
			weight /= 3
		} else {
			moves = append(moves, simplifier("simp", 0.12*weight, 4*ms, 0.4*weight, p.Name).mayLoop())
		}
		moves = append(moves, rewrite(p.Name, 0.8, 0.35*weight))
	}
	for i, p := range top(premises, 5, func(p premise) bool { return p.Backward }) {
		moves = append(moves, rewrite("← "+p.Name, 0.8, 0.25*standing(p, i)), closer("simp", 0.04*standing(p, i), 5*ms, "← "+p.Name).mayLoop())
	}
	for i, p := range top(premises, 4, func(p premise) bool { return p.Within != "" && !p.Simp }) {
		moves = append(moves, rewrite(p.Name, 0.8, 0.3*standing(p, i)).at(p.Within))
	}
	return moves
}

// consequences reason forwards from the hypotheses.
func consequences(state State, premises []premise) []move {
	var moves []move
	var all []string
	name := newNamer(state.Names).fresh("h")
	for i, p := range top(premises, 8, func(p premise) bool { return p.Consequence != "" }) {
		all = append(all, p.Consequence)
		if p.Settled {
			moves = append(moves, step("have "+name+" := "+p.Consequence, 0.9, 0.3*standing(p, i)))
		}
	}
	if len(all) == 0 {
		return nil
	}
	weight := standing(top(premises, 1, func(p premise) bool { return p.Consequence != "" })[0], 0)
	return append(moves,
		simplifier("simp", 0.12*weight, 6*ms, 0.3*weight, slices.Concat(directNames(state), all)...).mayLoop().of("simp consequences"),
		simplifier("simp", 0.08*weight, 6*ms, 0.3*weight, all...).mayLoop().of("simp consequences alone"))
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
			m.chance *= standing(premises[0], 0)
			moves = append(moves, m.of(m.head+" "+set))
		}
	}
	simp := "simp"
	if len(state.Hypotheses) > 0 {
		simp = "simp_all"
	}
	fitting := names(3, func(p premise) bool { return !p.Simp && (p.Forward || p.Within != "") })
	equations := names(6, func(p premise) bool { return !p.Simp && p.Equation })
	add(simplifier(simp, 0.15, 8*ms, 0.3, fitting...).mayLoop(), "fitting")
	add(simplifier(simp, 0.12, 10*ms, 0.2, equations...).mayLoop(), "equations")
	add(simplifier(simp, 0.12, 10*ms, 0.2, slices.Concat(direct, equations)...).mayLoop(), "definitions and equations")
	for i, p := range top(premises, 5, func(p premise) bool { return p.Application == "" }) {
		// Both sides may simplify to the same thing.
		use := closer("simpa", 0.05*standing(p, i), 6*ms, direct...)
		use.suffix = " using " + cmp.Or(p.Consequence, p.Name) + " .."
		moves = append(moves, use.mayLoop())
	}
	every := func(premise) bool { return true }
	if len(direct) > 1 { // what the outermost definition says of the others is often all that there is to see
		add(simplifier(simp, 0.1, 8*ms, 0.2, slices.Concat(direct[:1], equations)...).mayLoop(), "head and equations")
		add(closer(laxGrind, 0.15, 25*ms, slices.Concat(direct[:1], names(5, every))...), "head and few")
	}
	add(closer("solve_by_elim", 0.1, 12*ms, names(6, func(p premise) bool { return !p.Equation })...).mayLoop(), "chain")
	add(closer(laxGrind, 0.25, 25*ms, names(5, every)...), "few")
	add(closer(laxGrind, 0.25, 55*ms, slices.Concat(direct, names(12, every))...), "some")
	add(closer(laxGrind, 0.2, 120*ms, names(30, every)...), "many")
	return moves
}
