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
		return []move{intro(state, 0.95)}
	}
	return slices.Concat(targetRules(state), hypothesisRules(state))
}

func intro(state State, promise float64) move {
	return step("intro "+freshNames(state, state.Binders), 1, promise).restating()
}

func freshNames(state State, wanted []string) string {
	names := newNamer(state.Names)
	fresh := make([]string, len(wanted))
	for i, name := range wanted {
		fresh[i] = names.fresh(name)
	}
	return strings.Join(fresh, " ")
}

func targetRules(state State) []move {
	var moves []move
	switch {
	case len(state.Binders) > 0:
		moves = append(moves, intro(state, 0.6))
	case state.Head == "And" || state.Head == "Iff":
		moves = append(moves, step("constructor", 1, 0.7))
	case state.Head == "Or":
		moves = append(moves, step("left", 1, 0.2), step("right", 1, 0.2))
	case state.Head == "Exists":
		moves = append(moves, closer("exact ⟨_, rfl⟩", 0.04, 2*ms), closer("exact ⟨_, ‹_›⟩", 0.03, 2*ms),
			closer("repeat' first | assumption | constructor", 0.05, 3*ms))
	case state.Constructors > 0:
		moves = append(moves, step("constructor", 0.8, 0.7/float64(min(state.Constructors, 2))))
	case state.Head == "Eq":
		moves = append(moves, step("congr 1", 0.4, 0.25))
		if state.Carrier == "Bool" {
			moves = append(moves, step("rw [Bool.eq_iff_iff]", 0.9, 0.15).restating())
		}
		if state.Carrier == "Nat" || state.Carrier == "Int" {
			moves = append(moves, step("apply "+state.Carrier+".le_antisymm", 0.9, 0.03))
		}
	}
	switch {
	case len(state.Arguments) > 0:
		moves = append(moves, step("funext "+freshNames(state, state.Arguments), 1, 0.9))
	case state.Extensional && (state.Carrier == "List" || state.Carrier == "Option"): // which have better ways
		moves = append(moves, step("ext1", 0.9, 0.15))
	case state.Extensional:
		moves = append(moves, step("ext", 0.9, 0.6), step("ext1", 0.9, 0.2))
	}
	if state.Branches {
		moves = append(moves, step("split", 0.9, 0.85))
	}
	return moves
}

// hypothesisRules offers only the first of the steps that commute with each other.
func hypothesisRules(state State) []move {
	var moves, safe []move
	for _, h := range slices.Backward(state.Hypotheses) {
		names := newNamer(state.Names)
		switch {
		case h.Substitutes:
			safe = append(safe, step("subst "+h.Name, 0.95, 0.75).restating())
		case h.Inductive == nil:
		case h.Head == "Exists":
			safe = append(safe, step(fmt.Sprintf("obtain ⟨%s, %s⟩ := %[2]s", names.fresh("w"), h.Name), 1, 0.75).restating())
		case h.Head == "And":
			safe = append(safe, step(fmt.Sprintf("obtain ⟨%s, %s⟩ := %s", names.fresh("hl"), names.fresh("hr"), h.Name), 1, 0.6).restating())
		case h.Head == "Or":
			moves = append(moves, step(fmt.Sprintf("rcases %s with %[1]s | %[1]s", h.Name), 1, 0.45))
		case *h.Inductive == 1:
			moves = append(moves, step("cases "+h.Name, 0.9, 0.65))
		case *h.Inductive <= maxArms:
			moves = append(moves, step("cases "+h.Name, 0.7, 0.4))
		}
		if h.Branches && !h.Quantified {
			splitting := 0.6
			if state.Branches {
				splitting = 0.25
			}
			moves = append(moves, step("split", 0.9, splitting).at(h.Name))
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
		weight := 0.5
		if strings.HasPrefix(h.Name, "ih") {
			weight = 1
		}
		if (h.Head == "Eq" || h.Head == "Iff") && !h.Substitutes {
			moves = append(moves, rewrite(h.Name, 0.4, 0.7*weight), rewrite("← "+h.Name, 0.3, 0.4*weight),
				simplifier("simp", 0.04*weight, 4*ms, 0.15*weight, "← "+h.Name).mayLoop())
		}
		if h.Quantified {
			moves = append(moves, step("apply "+h.Name, 0.3, 0.7*weight), closer("apply "+h.Name+" <;> assumption", 0.04*weight, 2*ms),
				closer("simpa using "+h.Name+" _", 0.02*weight, 5*ms))
		} else {
			moves = append(moves, closer("simpa using "+h.Name, 0.02*weight, 5*ms))
		}
	}
	return moves
}

func rewrite(lemma string, chance, promise float64) move {
	m := step("rw", chance, promise)
	m.facts = []string{lemma}
	return m
}

// terms are those in a goal that a tactic may want to name, as source.
type terms struct {
	Scrutinees []string `json:"scrutinees"` // that have a few possible forms
	Conditions []string `json:"conditions"` // on which a part of the goal turns
	Witnesses  []string `json:"witnesses"`  // of the type that the target asks one of
	Calls      []string `json:"calls"`      // of recursive functions
}

// byTerms makes the moves that name a part of the goal.
func byTerms(ctx context.Context, g *goal) ([]move, error) {
	if g.needsIntro() {
		return nil, nil
	}
	var found terms
	if err := g.ask(ctx, askTerms, &found); err != nil {
		return nil, err
	}
	h := newNamer(g.Names).fresh("h")
	var moves []move
	each := func(texts []string, promise float64, kind, format string) {
		for i, text := range texts {
			moves = append(moves, step(fmt.Sprintf(format, text), 0.9, promise/(1+0.5*float64(i))).of(kind))
		}
	}
	each(found.Scrutinees, 0.3, "", "cases "+h+" : %s")
	each(found.Conditions, 0.3, "", "by_cases "+h+" : %s")
	each(found.Witnesses, 0.4, "", "refine ⟨%s, ?_⟩")
	if g.after(induction) == 0 && len(found.Calls) > 1 {
		each(found.Calls, 0.15, induction, "fun_induction %s")
	}
	if g.Head == "Exists" {
		each([]string{"0", "1", "[]"}, 0.1, "", "refine ⟨%s, ?_⟩")
	}
	return moves, nil
}
