package prover

import "context"

// closers are the tactics that need to be told nothing. Those of Mathlib and
// Aesop are unknown to a file that does not import them, and cost nothing there.
func closers(state State) []move {
	if state.needsIntro() && !state.Ground {
		return []move{simplifier("simp", 0.15, 3*ms, 0.3)}
	}
	moves := []move{
		simplifier("simp", 0.25, 2*ms, 0.5),
		closer("grind", 0.4, 10*ms),
		closer("aesop", 0.2, 40*ms),
		closer("tauto", 0.03, 30*ms),
	}
	if len(state.Hypotheses) > 0 {
		moves = append(moves,
			closer("assumption", 0.015, 2*ms),
			closer("contradiction", 0.02, 3*ms),
			simplifier("simp_all", 0.3, 5*ms, 0.45),
			simplifier("simp", 0.03, 4*ms, 0.15, "*"),
			closer("solve_by_elim", 0.03, 8*ms))
	}
	if state.Ground {
		moves = append(moves, closer("decide", 0.4, 3*ms), closer("decide +kernel", 0.3, 60*ms))
	}
	if state.Arithmetic {
		moves = append(moves, closer("omega", 0.2, ms), closer("simp +arith", 0.02, 5*ms))
	}
	if state.Carrier == "BitVec" {
		moves = append(moves, closer("bv_omega", 0.2, 30*ms))
	}
	if state.Head == "Eq" {
		moves = append(moves, closer("ac_rfl", 0.01, 5*ms))
	}
	return append(moves, mathlibClosers(state)...)
}

// boundedRfl heeds its limit on a closed equation, which rfl hands to a kernel that nothing can stop.
const boundedRfl = "exact rfl"

// byReflexivity is the first move on a whole goal, as many hold by definition.
func byReflexivity(_ context.Context, g *goal) ([]move, error) {
	if g.needsIntro() {
		return nil, nil
	}
	rfl := closer("rfl", 0.12, 2*ms)
	if g.Ground && g.Head == "Eq" {
		rfl.head = boundedRfl
	}
	if len(g.path) == 0 {
		rfl.chance = 0.35
	}
	return []move{rfl}, nil
}

// needsIntro reports whether the target is a ∀ or an implication as it stands.
// Whatever works on that works as well after intro.
func (s State) needsIntro() bool { return s.Head == "" && len(s.Binders) > 0 }
