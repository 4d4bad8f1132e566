package prover

import (
	"slices"
	"strings"
	"time"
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

// quickClosers take a millisecond or so, and come cheapest first. Those of Mathlib
// are unknown to a file that does not import them, and cost nothing there.
func quickClosers() []move {
	return plain("rfl", "assumption", "omega", "decide", "simp", "norm_num", "ring", "positivity", "linarith", "simp_all")
}

// strongClosers take tens of milliseconds. With unfold, they are also told about
// the goal's own definitions.
func strongClosers(state State, unfold bool) []move {
	closers := plain("grind", "decide +kernel")
	if !unfold {
		return closers
	}
	return slices.Concat(using(allNames(state), "simp", "simp_all"), closers, using(namesToOpen(state), "grind"))
}

// indexTime is about what library search takes, once, to index a constant.
const indexTime = 100 * time.Microsecond

// lastResorts are too slow to try on every subgoal.
func lastResorts(state State, budget time.Duration) []move {
	closers := plain("ac_rfl", "bv_omega", "tauto", "nlinarith", "aesop")
	if time.Duration(state.Library)*indexTime < budget {
		closers = append(closers, move{head: librarySearch})
	}
	return closers
}

// librarySearch is never kept: the tactic that it suggests is.
const librarySearch = "exact?"

// suggestion reads the tactic out of a "Try this" message.
func suggestion(message string) string {
	_, tactic, _ := strings.Cut(message, "Try this:")
	return strings.Join(strings.Fields(strings.TrimPrefix(strings.TrimSpace(tactic), "[apply]")), " ")
}

func allNames(state State) []string {
	return namesWhere(state, func(Definition) bool { return true })
}

// namesToOpen leaves the implementation of an abstract definition closed: it only
// gives a search more to get lost in.
func namesToOpen(state State) []string {
	abstract := slices.ContainsFunc(state.Definitions, func(d Definition) bool { return d.Abstract })
	return namesWhere(state, func(d Definition) bool { return d.Recursive || !abstract })
}

func namesWhere(state State, wanted func(Definition) bool) []string {
	var names []string
	for _, definition := range state.Definitions {
		if wanted(definition) {
			names = append(names, definition.Name)
		}
	}
	return names
}

// discharging proves the side conditions of the lemmas that it rewrites by.
const discharging = "simp (disch := omega) only"

// everywhere unfolds an induction hypothesis as far as the target.
const everywhere = " at *"

// byLemmas rewrites the goal by the recursion lemmas of its definitions, if any apply.
func byLemmas(state State) []move {
	rewrite := move{head: "simp only", suffix: everywhere}
	for _, definition := range state.Definitions {
		for _, lemma := range definition.Lemmas {
			rewrite.facts = append(rewrite.facts, lemma.Name)
			if lemma.Conditional {
				rewrite.head = discharging
			}
		}
	}
	if len(rewrite.facts) == 0 {
		return nil
	}
	rewrite.facts = append(rewrite.facts, namesWhere(state, func(d Definition) bool {
		return d.Direct && d.Recursive && len(d.Lemmas) == 0
	})...)
	return []move{rewrite}
}

// byDefinitions opens the goal's own definitions.
func byDefinitions(state State) []move {
	if names := namesToOpen(state); len(names) > 0 {
		return []move{{head: "simp only", facts: names, suffix: everywhere}}
	}
	return nil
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
