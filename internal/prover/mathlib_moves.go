package prover

import (
	"context"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// rare is the chance of a tactic that hardly any of the counted proofs use.
const rare = 0.02

// maxNormalized is how many of the latest hypotheses norm_num is tried on.
const maxNormalized = 3

// relations are the heads of the claims that compare two numbers.
var relations = []string{"Eq", "Ne", "LE.le", "LT.lt", "GE.ge", "GT.gt"}

// mathlibClosers are Mathlib's arithmetic tactics. Each one's chance is the share of the
// counted proofs that use it, among those with such a target: see docs/arithmetic.md.
func mathlibClosers(state State) []move {
	var moves []move
	switch {
	case state.Carrier == "":
		moves = []move{closer("norm_num", 0.16, 8*ms)}
	case state.Head == "Eq":
		moves = []move{
			closer("ring", 0.73, 8*ms), closer("norm_num", 0.37, 8*ms), simplifier("field_simp", 0.33, 40*ms, 0.4),
			closer("linarith", 0.05, 30*ms), closer("nlinarith", 0.03, 80*ms), simplifier("ring_nf", 0.03, 15*ms, 0.25),
			closer("abel", rare, 10*ms),
		}
	default:
		moves = []move{
			closer("linarith", 0.19, 25*ms), closer("positivity", 0.12, 8*ms), simplifier("field_simp", 0.11, 40*ms, 0.25),
			closer("norm_num", 0.09, 8*ms), closer("nlinarith", rare, 80*ms), simplifier("gcongr", rare, 20*ms, 0.4),
		}
	}
	if !state.Mathlib { // a project may have tactics of its own by these names
		for i := range moves {
			moves[i].chance = rare
		}
	}
	return moves
}

// mathlibMoves are those of Mathlib's that take arguments, and that arithmetic does not compute.
func mathlibMoves(state State) []move {
	if !state.Mathlib || state.needsIntro() {
		return nil
	}
	var moves []move
	pushNot := step("push Not", 0.6, 0.3).restating().needing(mathlib.PushNot)
	if state.Head == "Not" {
		moves = append(moves, pushNot)
	}
	for i, h := range state.Hypotheses {
		switch {
		case h.Quantified:
		case h.Head == "Not":
			moves = append(moves, pushNot.at(h.Name))
		case i >= len(state.Hypotheses)-maxNormalized && slices.Contains(relations, h.Head):
			moves = append(moves, simplifier("norm_num", rare, 8*ms, 0.15).at(h.Name).of("norm_num at").needing(mathlib.NormNumAt))
		}
	}
	// A sum with a numeral for its bound is worked out term by term.
	if steps, _ := recursionSteps(state.Recursions); len(steps) > 0 {
		moves = append(moves, closer("norm_num", 0.22, 15*ms, steps...).needing(mathlib.NormNum))
	}
	return moves
}

func (m move) needing(needs ...mathlib.Move) move {
	m.needs = needs
	return m
}

// selfCheck reports whether all that a move needs of Mathlib works in the file's imports.
func (s *search) selfCheck(ctx context.Context, m move) (bool, error) {
	for _, need := range m.needs {
		passed, err := s.session.SelfCheck(ctx, need.SelfCheck())
		if !passed || err != nil {
			return false, err
		}
	}
	return true, nil
}
