package prover

import "slices"

// unfoldings tell the tactics about the goal's definitions.
func unfoldings(state State) []move {
	if state.needsIntro() {
		return nil
	}
	direct := directNames(state)
	stock := namesWhere(state.Stock, func(d Definition) bool { return !d.Subject })
	all := slices.Concat(allNames(state), state.Operations)
	opened := 1.0
	if hasAbstract(state.Definitions) {
		opened = 0.1
	}
	moves := slices.Concat(
		byLemmas(state),
		withDefinitions(state, "direct", direct, opened),
		withDefinitions(state, "open", namesToOpen(state), 0.5),
		withDefinitions(state, "all", all, 0.5*opened),
		withDefinitions(state, "stock", slices.Concat(direct, stock), 0.25*opened),
	)
	if names := namesToOpen(state); len(names) > 0 {
		opening := step("simp only", 0.7, 0.3).at("*").restating()
		opening.facts = names
		moves = append(moves, opening)
	}
	written := namesWhere(state.Stock, func(d Definition) bool { return d.Direct && !d.Subject })
	for i, name := range slices.Concat(direct, written) {
		weight := opened
		if i >= len(direct) {
			weight *= 0.35
		} else if i == 0 { // the outermost
			weight *= 1.6
		}
		moves = append(moves, step("unfold "+name, 0.8, 0.3*weight), simplifier("simp", 0.05*weight, 4*ms, 0.25*weight, name))
	}
	return moves
}

// withDefinitions gives a set of definitions to each tactic that takes them.
func withDefinitions(state State, set string, names []string, weight float64) []move {
	if len(names) == 0 {
		return nil
	}
	// What unfolding shows is new to the other tactics.
	unfolding := func(m move) move {
		m.restates, m.loops = false, m.finishes && set != "direct"
		return m.of(m.head + " " + set)
	}
	moves := []move{
		unfolding(simplifier("simp", 0.25*weight, 4*ms, 0.65*weight, names...)),
		unfolding(closer(laxGrind, 0.45*weight, 14*ms, names...)),
	}
	if len(state.Hypotheses) > 0 {
		moves = append(moves, unfolding(simplifier("simp_all", 0.25*weight, 8*ms, 0.4*weight, names...)))
	}
	return moves
}

// laxGrind passes over the facts that it has no use for.
const laxGrind = "grind +lax"

// directNames are the definitions that the goal is about.
func directNames(state State) []string {
	return slices.Concat(
		namesWhere(state.Definitions, func(d Definition) bool { return d.Direct }),
		namesWhere(state.Stock, func(d Definition) bool { return d.Subject }))
}

func allNames(state State) []string {
	return namesWhere(state.Definitions, func(Definition) bool { return true })
}

// namesToOpen leaves the implementation of an abstract definition closed: it only
// gives a search more to get lost in.
func namesToOpen(state State) []string {
	return namesWhere(state.Definitions, func(d Definition) bool { return d.Recursive || !hasAbstract(state.Definitions) })
}

func hasAbstract(definitions []Definition) bool {
	return slices.ContainsFunc(definitions, func(d Definition) bool { return d.Abstract })
}

func namesWhere(definitions []Definition, wanted func(Definition) bool) []string {
	var names []string
	for _, definition := range definitions {
		if wanted(definition) {
			names = append(names, definition.Name)
		}
	}
	return names
}

// recursionLemmas is the kind of the move of byLemmas.
const recursionLemmas = "recursion lemmas"

// functions are the definitions whose recursions a proof may follow.
func (s State) functions() []Definition { return slices.Concat(s.Definitions, s.Recursions) }

// recursionSteps returns the definitions' recursion lemmas, and whether any has a side condition.
func recursionSteps(definitions []Definition) (names []string, conditional bool) {
	for _, definition := range definitions {
		for _, lemma := range definition.Lemmas {
			names, conditional = append(names, lemma.Name), conditional || lemma.Conditional
		}
	}
	return names, conditional
}

// byLemmas rewrites the goal by the recursion lemmas of its definitions, if any
// apply, and an induction hypothesis as far as the target.
func byLemmas(state State) []move {
	rewrite := step("simp only", 0.95, 0.9).at("*").of(recursionLemmas)
	steps, conditional := recursionSteps(state.functions())
	rewrite.facts = steps
	if conditional {
		rewrite.head = "simp (disch := omega) only"
	}
	if len(rewrite.facts) == 0 && !state.recursesOnNumbers() {
		return nil
	}
	rewrite.facts = append(rewrite.facts, namesWhere(state.functions(), func(d Definition) bool {
		return d.Direct && d.Recursive && len(d.Lemmas) == 0
	})...)
	if len(rewrite.facts) == 0 {
		return nil
	}
	return []move{rewrite}
}
