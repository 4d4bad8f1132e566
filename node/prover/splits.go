package prover

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Past these, a proof by cases is neither quick nor short.
const (
	maxVariables = 3
	maxArms      = 12
)

// splits are the inductions and case splits that a goal offers, likeliest first.
func splits(state State) []move {
	variables := state.Variables[:min(len(state.Variables), maxVariables)]
	var inductions, generalized, others []move
	for _, variable := range variables {
		if len(variable.Induction) == 0 {
			others = append(others, caseSplit(state, variable)...)
			continue
		}
		induction := move{head: "induction " + variable.Name, arms: patterns(state, variable, variable.Induction)}
		inductions = append(inductions, induction)
		if rest := otherNames(variables, variable); len(rest) > 0 && hasRecursion(state) {
			induction.suffix = " generalizing " + strings.Join(rest, " ")
			generalized = append(generalized, induction)
		}
	}
	for _, definition := range state.Definitions {
		if definition.Direct && definition.Recursive {
			others = append(others, move{head: "fun_induction " + definition.Name})
		}
	}
	return slices.Concat(residueSplits(state), inductions, generalized, others)
}

func hasRecursion(state State) bool {
	return slices.ContainsFunc(state.Definitions, func(d Definition) bool { return d.Recursive })
}

func otherNames(variables []Variable, except Variable) []string {
	var names []string
	for _, variable := range variables {
		if variable.Name != except.Name {
			names = append(names, variable.Name)
		}
	}
	return names
}

// secondSplits are the case splits worth making inside another split: on what a
// recursive definition may match a second time, and on values with few cases.
func secondSplits(state State) []move {
	var moves []move
	for _, variable := range state.Variables[:min(len(state.Variables), maxVariables)] {
		if len(variable.Induction) == 0 || len(state.Definitions) > 0 {
			moves = append(moves, caseSplit(state, variable)...)
		}
	}
	return moves
}

// caseSplit leaves out integers, whose constructors say nothing that omega does not know.
func caseSplit(state State, variable Variable) []move {
	if len(variable.Cases) == 0 || len(variable.Cases) > maxArms || variable.Type == "Int" {
		return nil
	}
	return []move{{head: "cases " + variable.Name, arms: patterns(state, variable, variable.Cases)}}
}

// patterns names what each alternative binds. The variable leaves the context,
// so a sole smaller field takes its name, as in `| succ n ih`.
func patterns(state State, variable Variable, alternatives []Alternative) []string {
	patterns := make([]string, len(alternatives))
	for i, alternative := range alternatives {
		names := newNamer(state.Names)
		smaller := 0
		for _, field := range alternative.Fields {
			if field.Smaller {
				smaller++
			}
		}
		words := []string{alternative.Name}
		for _, field := range alternative.Fields {
			switch {
			case field.Smaller && smaller == 1:
				words = append(words, variable.Name)
			case field.Hypothesis && smaller <= 1:
				words = append(words, names.fresh("ih"))
			default:
				words = append(words, names.fresh(field.Name))
			}
		}
		patterns[i] = strings.Join(words, " ")
	}
	return patterns
}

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
			setup: []string{fmt.Sprintf("obtain ⟨%[2]s, %[3]s, rfl, _⟩ : ∃ %[2]s %[3]s, %[1]s = %[4]d * %[2]s + %[3]s ∧ %[3]s %% %[4]d = %[3]s := ⟨%[1]s / %[4]d, %[1]s %% %[4]d, by omega⟩", n, q, r, m)},
			head:  "obtain rfl" + strings.Repeat(" | rfl", m-1) + " : " + strings.Join(residues, " ∨ ") + " := by omega",
		})
	}
	return moves
}

// namer hands out names that shadow nothing.
type namer map[string]bool

func newNamer(taken []string) namer {
	names := namer{}
	for _, name := range taken {
		names[name] = true
	}
	return names
}

func (n namer) fresh(wanted string) string {
	name := wanted
	for i := 1; n[name]; i++ {
		name = strings.Trim(wanted, "«»") + strconv.Itoa(i)
	}
	n[name] = true
	return name
}
