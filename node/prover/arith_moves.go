package prover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func arithmeticGenerators() []generator { return []generator{fromState(residueSplits)} }

// residueSplits split a goal's only number by its remainder under each modulus in the goal.
func residueSplits(state State) []move {
	if len(state.Variables) != 1 || !slices.Contains([]string{"Nat", "Int"}, state.Variables[0].Type) {
		return nil
	}
	n := state.Variables[0].Name
	names := newNamer(state.Names)
	q, r := names.fresh("q"), names.fresh("r")
	var moves []move
	for _, m := range state.Moduli {
		if m < 2 || m > maxArms {
			continue
		}
		residues := make([]string, m)
		for i := range residues {
			residues[i] = r + " = " + strconv.Itoa(i)
		}
		moves = append(moves, move{
			chance: 0.9, cost: 10 * ms, promise: 0.5,
			setup: []string{fmt.Sprintf("obtain ⟨%[2]s, %[3]s, rfl, _⟩ : ∃ %[2]s %[3]s, %[1]s = %[4]d * %[2]s + %[3]s ∧ %[3]s %% %[4]d = %[3]s := ⟨%[1]s / %[4]d, %[1]s %% %[4]d, by omega⟩", n, q, r, m)},
			head:  "obtain rfl" + strings.Repeat(" | rfl", m-1) + " : " + strings.Join(residues, " ∨ ") + " := by omega",
		})
	}
	return moves
}
