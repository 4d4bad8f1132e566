package prover

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
)

// Past these, a proof by cases is neither quick nor short.
const (
	maxVariables = 5
	maxArms      = 12
)

// induction is the kind of every induction, structural or functional.
const induction = "induction"

// splits are the inductions and case splits that a goal offers.
func splits(_ context.Context, g *goal) ([]move, error) {
	if g.needsIntro() {
		return nil, nil
	}
	variables := slices.Clone(g.Variables)
	slices.SortStableFunc(variables, func(a, b Variable) int { return cmp.Compare(centrality(b), centrality(a)) })
	// One induction inside another is seldom what a proof needs.
	nested := math.Pow(0.12, float64(g.after(induction)))
	var moves []move
	for _, variable := range variables[:min(len(variables), maxVariables)] {
		if variable.Type == "Nat" && variable.InTarget && hasAbstract(g.State) {
			variable.Drives++
		}
		moves = append(moves, inductions(g.State, variable, nested*centrality(variable))...)
		moves = append(moves, caseSplit(g.State, variable)...)
	}
	for i, definition := range slices.Concat(g.Definitions, g.Stock) {
		weight := 1.0
		if i >= len(g.Definitions) {
			weight = 0.25
		}
		if definition.Direct && definition.Recursive {
			moves = append(moves, step("fun_induction "+definition.Name, 0.6, 0.5*weight*nested).of(induction).losingNothing())
		}
		if definition.Direct && i < len(g.Definitions) {
			moves = append(moves, step("fun_cases "+definition.Name, 0.4, 0.2))
		}
	}
	return moves, nil
}

// centrality is how likely a variable is to be the one that a proof turns on.
func centrality(variable Variable) float64 {
	switch {
	case variable.Drives > 0:
		return 1 - 0.2/float64(variable.Drives)
	case variable.Proof:
		return 0.6
	case variable.InTarget:
		return 0.5
	default:
		return 0.25
	}
}

func inductions(state State, variable Variable, weight float64) []move {
	if len(variable.Induction) == 0 || len(variable.Induction) > maxArms {
		return nil
	}
	plain := step("induction "+variable.Name, 0.9, 0.55*weight).of(induction).losingNothing()
	plain.arms = patterns(state, variable, variable.Induction)
	if len(variable.Others) == 0 {
		return []move{plain}
	}
	general := plain
	general.suffix, general.promise = " generalizing "+strings.Join(variable.Others, " "), 0.8*plain.promise
	return []move{plain, general}
}

// caseSplit leaves out integers, whose constructors say nothing that omega does not know.
func caseSplit(state State, variable Variable) []move {
	if len(variable.Cases) == 0 || len(variable.Cases) > maxArms || variable.Type == "Int" || variable.Proof {
		return nil
	}
	promise := 0.6
	switch {
	case len(variable.Cases) == 1:
		promise = 0.45
	case len(variable.Induction) > 0:
		promise = 0.35
	}
	split := step("cases "+variable.Name, 0.9, promise*centrality(variable)).losingNothing()
	split.arms = patterns(state, variable, variable.Cases)
	return []move{split}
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
