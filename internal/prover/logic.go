package prover

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// logic takes the target and the hypotheses apart.
func logic(state State) []move {
	if state.needsIntro() {
		return []move{intro(state, tryIntro)}
	}
	return slices.Concat(targetRules(state), hypothesisRules(state))
}

func intro(state State, m *move) move { return m.on(freshNames(state, state.Binders)).restating() }

func freshNames(state State, wanted []string) string {
	names := newNamer(state.Names)
	fresh := make([]string, len(wanted))
	for i, name := range wanted {
		fresh[i] = names.fresh(name)
	}
	return strings.Join(fresh, " ")
}

func targetRules(state State) (moves []move) {
	switch {
	case len(state.Binders) > 0:
		moves = []move{intro(state, tryIntroUnfolding)}
	case state.Head == "And" || state.Head == "Iff":
		moves = []move{*tryBothSides}
	case state.Head == "Or":
		moves = []move{*tryLeft, *tryRight}
	case state.Head == "Exists":
		moves = []move{*tryWitnessByRfl, *tryWitnessAssumed, *tryWitnessBuilt}
	case state.Constructors > 0:
		moves = []move{tryConstructor.weighted(1 / float64(min(state.Constructors, 2)))}
	case state.Head == "Eq" && state.Carrier == "Bool":
		moves = []move{*tryCongr, tryBoolIff.restating()}
	case state.Head == "Eq" && (state.Carrier == "Nat" || state.Carrier == "Int"):
		moves = []move{*tryCongr, tryAntisymmetry.on(state.Carrier + ".le_antisymm")}
	case state.Head == "Eq":
		moves = []move{*tryCongr}
	}
	switch {
	case len(state.Arguments) > 0:
		moves = append(moves, tryFunext.on(freshNames(state, state.Arguments)))
	case state.Extensional && (state.Carrier == "List" || state.Carrier == "Option"): // which have better ways
		moves = append(moves, *tryExtOfList)
	case state.Extensional:
		moves = append(moves, *tryExt, *tryExt1)
	}
	if state.Branches {
		moves = append(moves, *trySplit)
	}
	return moves
}

// hypothesisRules takes the hypotheses apart. Of the steps that commute with each other, it offers only the first.
func hypothesisRules(state State) []move {
	var moves, safe []move
	split := trySplitAt
	if state.Branches {
		split = trySplitAtFirst
	}
	for _, h := range slices.Backward(state.Hypotheses) {
		names := newNamer(state.Names)
		switch {
		case h.Substitutes:
			safe = append(safe, trySubst.on(h.Name).restating())
		case h.Inductive == nil:
		case h.Head == "Exists":
			safe = append(safe, tryObtainWitness.on(fmt.Sprintf("⟨%s, %s⟩ := %[2]s", names.fresh("w"), h.Name)).restating())
		case h.Head == "And":
			safe = append(safe, tryObtainBoth.on(fmt.Sprintf("⟨%s, %s⟩ := %s", names.fresh("hl"), names.fresh("hr"), h.Name)).restating())
		case h.Head == "Or":
			moves = append(moves, tryEitherCase.on(fmt.Sprintf("%s with %[1]s | %[1]s", h.Name)))
		case *h.Inductive == 1:
			moves = append(moves, tryCasesOfOnlyRule.on(h.Name))
		case *h.Inductive <= maxArms:
			moves = append(moves, tryCasesOfRules.on(h.Name))
		}
		if h.Branches && !h.Quantified {
			moves = append(moves, split.at(h.Name))
		}
	}
	return append(moves, safe[:min(len(safe), 1)]...)
}

// maxRewritten is how many of the latest hypotheses are used one by one.
const maxRewritten = 5

// rewritings use single hypotheses.
func rewritings(state State) []move {
	if state.needsIntro() {
		return nil
	}
	var moves []move
	for _, h := range state.Hypotheses[max(0, len(state.Hypotheses)-maxRewritten):] {
		weight := *plainHypothesis
		if strings.HasPrefix(h.Name, "ih") {
			weight = 1
		}
		if (h.Head == "Eq" || h.Head == "Iff") && !h.Substitutes {
			moves = append(moves, tryRewrite.with(h.Name).weighted(weight), tryRewriteBack.with("← "+h.Name).weighted(weight),
				trySimpBack.with("← "+h.Name).weighted(weight).mayLoop())
		}
		if h.Quantified {
			moves = append(moves, tryApply.on(h.Name).weighted(weight), tryApplyAssumptions.on(h.Name+" <;> assumption").weighted(weight),
				trySimpa.on(h.Name+" _").weighted(weight))
		} else {
			moves = append(moves, trySimpa.on(h.Name).weighted(weight))
		}
	}
	return moves
}

// terms are those in a goal that a tactic may want to name, as source.
type terms struct {
	Scrutinees []string `json:"scrutinees"` // that have a few possible forms
	Conditions []string `json:"conditions"` // on which a part of the goal turns
	Witnesses  []string `json:"witnesses"`  // of the type that the target asks one of
	Pointwise  []string `json:"pointwise"`  // what is asked of each value of a function that the target asks for
	Remainders []string `json:"remainders"` // of integers, by a term that is no numeral, as arguments of Int.emod_lt_of_pos
	Calls      []string `json:"calls"`      // of recursive functions
}

// byTerms makes the moves that name a part of the goal.
func byTerms(ctx context.Context, g *goal) (proposal, error) {
	if g.needsIntro() {
		return proposal{}, nil
	}
	var found terms
	if err := g.ask(ctx, askTerms, &found); err != nil {
		return proposal{}, err
	}
	h := newNamer(g.Names).fresh("h")
	var moves []move
	each := func(texts []string, kind move, format string) {
		for i, text := range texts {
			m := kind.on(fmt.Sprintf(format, text))
			m.Promise /= 1 + *termDecay*float64(i)
			moves = append(moves, m)
		}
	}
	each(found.Scrutinees, *tryCasesOfTerm, h+" : %s")
	each(found.Conditions, *tryByCases, h+" : %s")
	each(found.Remainders, *tryRemainderBound, h+" := Int.emod_lt_of_pos %s (by grind)")
	each(found.Witnesses, *tryWitnessTerm, "⟨%s, ?_⟩")
	each(found.Pointwise, *tryPointwise, "%s from Classical.axiomOfChoice this")
	if g.after(induction) == 0 && len(found.Calls) > 1 {
		each(found.Calls, tryInductionOfCall.of(induction), "%s")
	}
	if g.Head == "Exists" {
		each([]string{"0", "1", "[]"}, *tryWitnessConstant, "⟨%s, ?_⟩")
	}
	return proposal{moves: moves}, nil
}
