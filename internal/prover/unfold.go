package prover

import (
	"context"
	"slices"
)

// unfoldings tell the tactics about the goal's definitions.
func unfoldings(state State) []move {
	if state.needsIntro() {
		return nil
	}
	direct := directNames(state)
	stock := namesWhere(state.External, func(d Definition) bool { return !d.Subject })
	all := slices.Concat(allNames(state), state.Operations)
	opened := 1.0
	if hasAbstract(state.Definitions) {
		opened = *besideAbstract
	}
	moves := slices.Concat(
		byLemmas(state),
		withDefinitions(state, "direct", direct, opened),
		withDefinitions(state, "open", namesToOpen(state), *openableSet),
		withDefinitions(state, "all", all, *wholeSet*opened),
		withDefinitions(state, "stock", slices.Concat(direct, stock), *externalSet*opened),
	)
	if len(state.Predicates) > 0 {
		moves = append(moves, tryGrindRules.with(slices.Concat(direct, state.Predicates)...).inSet("rules"))
	}
	if names := namesToOpen(state); len(names) > 0 {
		moves = append(moves, tryOpen.with(names...).at("*").restating())
	}
	written := namesWhere(state.External, func(d Definition) bool { return d.Direct && !d.Subject })
	for i, name := range slices.Concat(direct, written) {
		weight := opened
		if i >= len(direct) {
			weight *= *externalDefinition
		} else if i == 0 { // the outermost
			weight *= *outermostDefinition
		}
		moves = append(moves, tryUnfold.on(name).weighted(weight))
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
		return m.with(names...).weighted(weight).inSet(set)
	}
	moves := []move{unfolding(*trySimpDefinitions), unfolding(*tryGrindDefinitions)}
	if len(state.Hypotheses) > 0 {
		moves = append(moves, unfolding(*trySimpAllDefinitions))
	}
	return moves
}

// directNames are the definitions that the goal is about.
func directNames(state State) []string {
	return slices.Concat(
		namesWhere(state.Definitions, func(d Definition) bool { return d.Direct }),
		namesWhere(state.External, func(d Definition) bool { return d.Subject }))
}

func allNames(state State) []string {
	return namesWhere(state.Definitions, func(Definition) bool { return true })
}

// namesToOpen lists the definitions to unfold. It leaves out the implementation of an abstract one, which only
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
	steps, conditional := recursionSteps(state.functions())
	rewrite := tryRecursionLemmas.with(steps...).at("*").of(recursionLemmas)
	if conditional {
		rewrite.argument = string(dischargeFlag)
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

// patientGrindAfter is how long cheaper moves have a goal to themselves.
const patientGrindAfter = 500 * ms

// byPatientGrind gives grind all the time that a move may take, on a goal about code without recursion. Such code leaves
// many cases, each of them easy.
func byPatientGrind(_ context.Context, root *goal) (proposal, error) {
	if len(root.Definitions) == 0 || slices.ContainsFunc(root.Definitions, func(d Definition) bool { return d.Recursive }) {
		return proposal{}, nil
	}
	m := tryPatientGrind.with(allNames(root.State)...)
	m.computed = true
	return proposal{moves: []move{m}}, nil
}
