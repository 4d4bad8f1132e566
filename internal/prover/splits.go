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

// splits are the inductions and case splits that a goal offers.
func splits(_ context.Context, g *goal) (proposal, error) {
	if g.needsIntro() {
		return proposal{}, nil
	}
	variables := slices.DeleteFunc(slices.Clone(g.Variables), func(v Variable) bool { return len(v.Cases) == 0 })
	slices.SortStableFunc(variables, func(a, b Variable) int { return cmp.Compare(centrality(b), centrality(a)) })
	// One induction inside another is seldom what a proof needs.
	nested := math.Pow(*nestedInduction, float64(g.after(induction)))
	var moves []move
	for _, variable := range variables[:min(len(variables), maxVariables)] {
		if variable.Type == "Nat" && variable.InTarget && hasAbstract(g.functions()) {
			variable.Drives++
		}
		moves = append(moves, inductions(g.State, variable, nested*centrality(variable))...)
		moves = append(moves, caseSplit(g.State, variable)...)
		// The last case of a functional induction knows only which patterns did not match.
		if variable.Type == "Nat" && variable.InTarget && slices.ContainsFunc(g.Hypotheses, excludesPattern) {
			moves = append(moves, trySmallCases.on(variable.Name+" with _ | _ | _ | _ <;> simp_all").of("small cases"))
		}
	}
	for i, definition := range slices.Concat(g.Definitions, g.External) {
		weight, external := 1.0, i >= len(g.Definitions) && !definition.Subject
		if external {
			weight = *externalFunction
		}
		if definition.Direct && definition.Recursive {
			moves = append(moves, tryFunInduction.on(definition.Name).weighted(weight).weighted(nested).of(induction))
		}
		if definition.Direct && !external {
			moves = append(moves, tryFunCases.on(definition.Name))
		}
	}
	return proposal{moves: moves}, nil
}

func excludesPattern(h Hypothesis) bool { return h.Quantified && h.Head == "False" }

// centrality is how likely a variable is to be the one that a proof turns on.
func centrality(variable Variable) float64 {
	switch {
	case variable.Drives > 0:
		return 1 - *oneCallDoubt/float64(variable.Drives)
	case variable.Proof:
		return *derivation
	case variable.InTarget && variable.Written:
		return *writtenInTarget
	case variable.InTarget:
		return *hiddenInTarget
	default:
		return *outsideTarget
	}
}

func inductions(state State, variable Variable, weight float64) []move {
	if len(variable.Induction) == 0 || len(variable.Induction) > maxArms {
		return nil
	}
	plain := tryInduction.on(variable.Name).weighted(weight).of(induction)
	plain.arms = patterns(state, variable, variable.Induction)
	general := func(names []string, odds float64) move {
		m := plain.weighted(odds)
		m.generalizing = names
		return m
	}
	functions := general(slices.Concat(variable.Others, variable.Functions), *generalizedFunction)
	// A general hypothesis is the stronger, but arithmetic seldom finds its instance.
	if variable.Type == "Nat" {
		return []move{plain, general(variable.Others, *generalizedNat), functions}
	}
	return []move{general(variable.Others, 1), general(nil, *ungeneralizedOther), functions}
}

// caseSplit returns `cases` on a variable. It leaves out integers, whose constructors say nothing that omega does not know.
func caseSplit(state State, variable Variable) []move {
	if len(variable.Cases) > maxArms || variable.Type == "Int" || variable.Proof {
		return nil
	}
	kind := tryCases
	switch {
	case len(variable.Cases) == 1:
		kind = tryCasesOfStructure
	case len(variable.Induction) > 0:
		kind = tryCasesOfRecursive
	}
	split := kind.on(variable.Name).weighted(centrality(variable))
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
