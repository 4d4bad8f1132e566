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

const generalizing = " generalizing "

// splits are the inductions and case splits that a goal offers.
func splits(_ context.Context, g *goal) ([]move, error) {
	if g.needsIntro() {
		return nil, nil
	}
	variables := slices.DeleteFunc(slices.Clone(g.Variables), func(v Variable) bool { return len(v.Cases) == 0 })
	slices.SortStableFunc(variables, func(a, b Variable) int { return cmp.Compare(centrality(b), centrality(a)) })
	// One induction inside another is seldom what a proof needs.
	nested := math.Pow(0.12, float64(g.after(induction)))
	var moves []move
	for _, variable := range variables[:min(len(variables), maxVariables)] {
		if variable.Type == "Nat" && variable.InTarget && hasAbstract(g.functions()) {
			variable.Drives++
		}
		moves = append(moves, inductions(g.State, variable, nested*centrality(variable))...)
		moves = append(moves, caseSplit(g.State, variable)...)
		// The last case of a functional induction knows only which patterns did not match.
		if variable.Type == "Nat" && variable.InTarget && slices.ContainsFunc(g.Hypotheses, excludesPattern) {
			moves = append(moves, closer("rcases "+variable.Name+" with _ | _ | _ | _ <;> simp_all", 0.2, 15*ms).of("small cases"))
		}
	}
	for i, definition := range slices.Concat(g.Definitions, g.Stock) {
		weight := 1.0
		if i >= len(g.Definitions) && !definition.Subject {
			weight = 0.25
		}
		if definition.Direct && definition.Recursive {
			moves = append(moves, deriving(step("fun_induction "+definition.Name, 0.8, 0.7*weight*nested)).of(induction))
		}
		if definition.Direct && weight == 1 {
			moves = append(moves, deriving(step("fun_cases "+definition.Name, 0.4, 0.3)))
		}
	}
	return moves, nil
}

func excludesPattern(h Hypothesis) bool { return h.Quantified && h.Head == "False" }

// deriving marks a move for which Lean may first have to derive a principle, and cannot be stopped.
func deriving(m move) move {
	m.cost = 8 * ms
	return m
}

// centrality is how likely a variable is to be the one that a proof turns on.
func centrality(variable Variable) float64 {
	switch {
	case variable.Drives > 0:
		return 1 - 0.2/float64(variable.Drives)
	case variable.Proof:
		return 0.6
	case variable.InTarget && variable.Written:
		return 0.55
	case variable.InTarget:
		return 0.3
	default:
		return 0.2
	}
}

func inductions(state State, variable Variable, weight float64) []move {
	if len(variable.Induction) == 0 || len(variable.Induction) > maxArms {
		return nil
	}
	plain := step("induction "+variable.Name, 0.9, 0.75*weight).of(induction)
	plain.arms = patterns(state, variable, variable.Induction)
	general := func(names []string, odds float64) move {
		m := plain
		if len(names) > 0 {
			m.suffix = generalizing + strings.Join(names, " ")
		}
		m.promise *= odds
		return m
	}
	functions := general(slices.Concat(variable.Others, variable.Functions), 0.2)
	// A general hypothesis is the stronger, but arithmetic seldom finds its instance.
	if variable.Type == "Nat" {
		return []move{plain, general(variable.Others, 0.6), functions}
	}
	return []move{general(variable.Others, 1), general(nil, 0.4), functions}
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
	split := step("cases "+variable.Name, 0.9, promise*centrality(variable))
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
