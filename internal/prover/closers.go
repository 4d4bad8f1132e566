package prover

import (
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// byReflexivity proposes `rfl`, which comes first on a whole goal, as many hold by definition.
func byReflexivity(_ context.Context, g *goal) (proposal, error) {
	if g.needsIntro() {
		return proposal{}, nil
	}
	m := *tryRfl
	if len(g.path) == 0 {
		m = *tryRflFirst
	}
	if g.Ground && g.Head == "Eq" {
		m.head = boundedRfl
	}
	return proposal{moves: []move{m}}, nil
}

// closers are the tactics that need to be told nothing. Those of Mathlib and
// Aesop are unknown to a file that does not import them, and cost nothing there.
func closers(state State) []move {
	if state.needsIntro() && !state.Ground {
		return []move{*trySimpBeforeIntro}
	}
	moves := []move{*trySimp, *tryGrind, *tryAesop, *tryTauto}
	add := func(wanted bool, more ...move) {
		if wanted {
			moves = append(moves, more...)
		}
	}
	add(len(state.Hypotheses) > 0, *tryAssumption, *tryContradiction, *trySimpAll, trySimpStar.with("*"), *trySolveByElim)
	add(state.Ground, *tryDecide, *tryKernel)
	add(state.Arithmetic, *tryOmega, *trySimpArith)
	add(state.Carrier == "BitVec", *tryBvOmega)
	add(state.Head == "Eq", *tryAcRfl)
	return append(moves, mathlibClosers(state)...)
}

// mathlibClosers are Mathlib's arithmetic tactics.
func mathlibClosers(state State) (moves []move) {
	kinds := tryInequalities
	if state.Carrier == "" {
		kinds = []*move{tryNormNum}
	} else if state.Head == "Eq" {
		kinds = tryEquations
	}
	for i, m := range kinds {
		moves = append(moves, *m)
		if !state.Mathlib { // a project may have tactics of its own by these names
			moves[i].Chance = *chanceWithoutMathlib
		}
	}
	return moves
}

// relations are the heads of the claims that compare two numbers.
var relations = []string{"Eq", "Ne", "LE.le", "LT.lt", "GE.ge", "GT.gt"}

// mathlibMoves are those of Mathlib's that take arguments, and that arithmetic does not compute.
func mathlibMoves(state State) (moves []move) {
	const maxNormalized = 3 // of the latest hypotheses
	if !state.Mathlib || state.needsIntro() {
		return nil
	}
	pushNot := tryPushNot.restating().needing(mathlib.PushNot)
	if state.Head == "Not" {
		moves = append(moves, pushNot)
	}
	for i, h := range state.Hypotheses {
		switch {
		case h.Quantified:
		case h.Head == "Not":
			moves = append(moves, pushNot.at(h.Name))
		case i >= len(state.Hypotheses)-maxNormalized && slices.Contains(relations, h.Head):
			moves = append(moves, tryNormNumAt.at(h.Name).of("norm_num at").needing(mathlib.NormNumAt))
		}
	}
	// A sum with a numeral for its bound is worked out term by term.
	if steps, _ := recursionSteps(state.Recursions); len(steps) > 0 {
		moves = append(moves, tryNormNumRecursion.with(steps...).needing(mathlib.NormNum))
	}
	return moves
}
