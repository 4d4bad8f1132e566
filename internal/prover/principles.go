package prover

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// byPrinciples proposes the inductions that a plain `induction x` cannot make.
func byPrinciples(_ context.Context, g *goal) (proposal, error) {
	if g.needsIntro() {
		return proposal{}, nil
	}
	var moves []move
	for _, v := range g.Variables {
		general := slices.Concat(v.Others, v.Functions)
		switch {
		case strings.HasPrefix(v.Eliminator, "Quot"):
			moves = append(moves, tryRepresentative.on(v.Name+" using "+v.Eliminator).restating())
		case g.after(induction) > 0:
		case v.Eliminator != "":
			m := tryMutualInduction.on(v.Name + " using " + v.Eliminator).weighted(centrality(v)).of(induction)
			m.generalizing = general
			moves = append(moves, m)
		case v.Proof && len(v.Induction) > 0 && len(v.Induction) <= maxArms:
			moves = append(moves, onDerivation(g.State, v)...)
		case v.Type == "Nat" && v.InTarget && (v.Drives > 0 || g.Head == "Exists"):
			m := tryStrongInduction.on(v.Name + " using Nat.strongRecOn").of(induction)
			m.generalizing, m.arms = v.Others, []string{"ind " + v.Name + " " + newNamer(g.Names).fresh("ih")}
			moves = append(moves, m)
		}
	}
	return proposal{moves: moves}, nil
}

// onDerivation gives names to the indices of a derivation that are no variables, and inverts a second derivation in each case.
func onDerivation(state State, v Variable) (moves []move) {
	names := newNamer(state.Names)
	var setup []string
	for _, index := range v.FixedIndices {
		setup = append(setup, fmt.Sprintf("generalize %s : %s = %s at %s", names.fresh("e"), index, names.fresh("w"), v.Name))
	}
	if len(setup) > 0 {
		for _, general := range [][]string{nil, v.Others} {
			m := tryFixedInduction.on(v.Name).of(induction)
			m.setup, m.generalizing = setup, general
			moves = append(moves, m)
		}
	}
	for _, other := range state.Variables {
		if other.Proof && other.Name != v.Name {
			m := tryInductionAndCases.on(v.Name + clause(" generalizing ", strings.Join(v.Others, " ")) + " <;> cases " + other.Name).of(induction)
			m.setup = setup
			closer := tryInductionAndGrind.on(m.argument + " <;> grind +lax").with(append(directNames(state), v.Type)...)
			closer.setup = setup
			moves = append(moves, m, closer)
		}
	}
	return moves
}
