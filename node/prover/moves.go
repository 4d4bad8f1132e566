package prover

import (
	"slices"
	"strings"
)

// move is one thing to try on a goal.
type move struct {
	setup  []string // tactics that go first, each leaving one goal
	head   string
	facts  []string // written in brackets after the head; those not needed are dropped
	suffix string
	arms   []string // the patterns of `with | … =>`
}

func (m move) tactic() string {
	if len(m.facts) == 0 && !strings.HasSuffix(m.head, " only") {
		return m.head + m.suffix
	}
	return m.head + " [" + strings.Join(m.facts, ", ") + "]" + m.suffix
}

// script is the move as Lean runs it, with every subgoal left open.
func (m move) script() string {
	script := strings.Join(append(slices.Clone(m.setup), m.tactic()), "\n")
	if len(m.arms) > 0 {
		script += " with | " + strings.Join(m.arms, " => ?_ | ") + " => ?_"
	}
	return script
}

func plain(tactics ...string) []move {
	moves := make([]move, len(tactics))
	for i, tactic := range tactics {
		moves[i] = move{head: tactic}
	}
	return moves
}

func using(facts []string, heads ...string) []move {
	if len(facts) == 0 {
		return nil
	}
	moves := plain(heads...)
	for i := range moves {
		moves[i].facts = facts
	}
	return moves
}

// quickClosers are the closing tactics worth trying on any goal, cheapest first.
// Those of Mathlib are unknown to a file that does not import them, and cost nothing there.
func quickClosers() []move {
	return plain("rfl", "assumption", "omega", "decide", "simp", "norm_num", "ring", "positivity",
		"linarith", "simp_all", "grind", "decide +kernel")
}

// unfoldingClosers are those that are told about the goal's own definitions.
func unfoldingClosers(state State) []move {
	return using(definitionNames(state), "simp", "simp_all", "grind")
}

// lastResorts are too slow to try on every subgoal.
func lastResorts() []move {
	return plain("ac_rfl", "bv_omega", "tauto", "nlinarith", "aesop", librarySearch)
}

// librarySearch is never kept: the tactic that it suggests is.
const librarySearch = "exact?"

// suggestion reads the tactic out of a "Try this" message.
func suggestion(message string) string {
	_, tactic, _ := strings.Cut(message, "Try this:")
	return strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(tactic), "[apply]")), " ")
}

func definitionNames(state State) []string {
	var names []string
	for _, definition := range state.Definitions {
		names = append(names, definition.Name)
	}
	return names
}

// unfoldings rewrite the goal by its own definitions. A definition with recursion
// lemmas is better rewritten by those than opened, so they come first.
func unfoldings(state State) []move {
	byLemmas := move{head: "simp only"}
	for _, definition := range state.Definitions {
		if len(definition.Lemmas) == 0 && definition.Direct && definition.Recursive {
			byLemmas.facts = append(byLemmas.facts, definition.Name)
		}
		for _, lemma := range definition.Lemmas {
			byLemmas.facts = append(byLemmas.facts, lemma.Name)
			if lemma.Conditional {
				byLemmas.head = "simp (disch := omega) only"
			}
		}
	}
	var moves []move
	if len(byLemmas.facts) > 0 {
		moves = append(moves, byLemmas)
	}
	if names := definitionNames(state); len(names) > 0 {
		moves = append(moves, move{head: "simp only", facts: names, suffix: " at *"})
	}
	return moves
}

// decompositions take the target apart, and lose nothing by it.
func decompositions(state State) []move {
	switch {
	case len(state.Binders) > 0:
		names := newNamer(state.Names)
		binders := make([]string, len(state.Binders))
		for i, binder := range state.Binders {
			binders[i] = names.fresh(binder)
		}
		return plain("intro " + strings.Join(binders, " "))
	case state.Head == "And" || state.Head == "Iff":
		return plain("constructor")
	case state.Head == "Eq":
		return plain("funext " + newNamer(state.Names).fresh("x"))
	}
	return nil
}
