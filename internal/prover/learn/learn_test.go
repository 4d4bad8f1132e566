package learn

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
)

type features = []project.Feature

var here = project.Situation{Target: features{1, 2, 3}, Locals: []project.Local{
	{Name: "ys", Features: features{10}}, {Name: "sorted", Features: features{11, 12}}, {Name: "ih", Features: features{1, 2}},
}}

// adapted returns what a step of size_foldl becomes in a state of size_foldr.
func adapted(step project.ExampleStep, foreign bool) (texts []string) {
	step.Locals = []project.Local{
		{Name: "xs", Features: features{10}}, {Name: "h", Features: features{11, 12, 13}}, {Name: "gone", Features: features{20}},
		{Name: "size_foldl", Features: features{1, 2, 4}, Recursion: true},
	}
	proof := project.Example{Name: "size_foldl", Steps: []project.ExampleStep{step}, Foreign: foreign}
	memory := New(project.Examples{Declaration: "size_foldr", Proofs: []project.Example{proof}}, here)
	for _, s := range memory.Adapt(Origin{}, here, func(name string) bool { return name == "foldrAux_eq" }) {
		texts = append(texts, s.String())
	}
	return texts
}

func TestAStepIsRewrittenForThePresentState(t *testing.T) {
	for text, want := range map[string]string{
		"simp [foldlAux_eq, foldl_nil, h.le] at h":        "simp [foldrAux_eq, foldl_nil, sorted.le] at sorted",
		"rw [gone 1, ← f (xs, 2)]":                        "rw [← f (ys, 2)]",
		"simp [size_foldl xs (g h), k]":                   "simp [ih, k]",
		"exact (size_foldl xs 1).symm -- by itself":       "exact (ih ..).symm",
		"    cases h\n    · simp\n      rfl":              "cases sorted\n· simp\n  rfl",
		"simp [a] <;> rw [xs]":                            "simp [a] <;> rw [ys]",
		"exact f ?_ h":                                    "refine f ?_ sorted",
		"cases xs with\n| nil => ?_\n| cons a b =>\n  ?_": "cases ys with | nil => ?_ | cons a b => ?_",
	} {
		require.Equal(t, want, adapted(project.ExampleStep{Text: text}, false)[0], text)
	}
	require.Equal(t, []string{"exact f sorted"}, adapted(project.ExampleStep{Text: "  f h", Term: true}, false))
	require.Equal(t, []string{"exact @fun\n  | 0 => a\n  | _ => b"}, adapted(project.ExampleStep{Text: "  | 0 => a\n  | _ => b", Term: true}, false))
	require.Empty(t, adapted(project.ExampleStep{Text: "rw [gone]"}, false))
	require.Equal(t, "isUpper_of isLower", mirrored([]string{"toLower"}, []string{"toUpper"}).Replace("isLower_of isUpper"))
}

func TestOnlyNamesAreTakenFromAPeersStep(t *testing.T) {
	for text, want := range map[string][]string{
		"simp only [a, f (by decide), ← b] at h":     {"simp only [a, ← b] at sorted"},
		"induction xs generalizing h with | a => ?_": {"induction ys generalizing sorted"},
		"apply Nat.le_trans":                         {"apply Nat.le_trans"},
		"exact by_elab f":                            nil,
		"cases by_elab f":                            nil,
		"simp [a] at by_elab f":                      nil,
		"simp\nrun_tac f":                            nil,
		"native_decide":                              nil,
	} {
		require.Equal(t, want, adapted(project.ExampleStep{Text: text}, true), text)
	}
}

func TestTheNearestStepSharesTheRarestFeatures(t *testing.T) {
	var proofs []project.Example
	for _, target := range []features{{1, 7}, {1, 8}, {3, 9}, {5}} {
		step := project.ExampleStep{Situation: project.Situation{Target: target}}
		proofs = append(proofs, project.Example{Steps: []project.ExampleStep{step, step}})
	}
	memory := New(project.Examples{Proofs: proofs}, project.Situation{})
	rare := project.Situation{Target: features{1, 3, 9}}
	require.Equal(t, Origin{2, 0}, memory.Nearest(rare, nil, 1)[0].Origin)
	require.Len(t, memory.Nearest(rare, nil, 10), 6, "a step with nothing in common is no neighbour")
	require.Equal(t, Origin{1, 1}, memory.Nearest(project.Situation{Target: features{1}}, &Origin{1, 0}, 1)[0].Origin, "a proof is followed")
}

func FuzzAPeersStepStaysPlain(f *testing.F) {
	f.Add("simp only [a, (b, c)] at h ⊢", false)
	f.Add("  cases xs with\n  | nil => ?_", false)
	f.Add("| _, ⟨_, [a, b]⟩ => size_foldl (a", true)
	f.Fuzz(func(t *testing.T, text string, term bool) {
		step := project.ExampleStep{Text: text, Term: term}
		require.False(t, slices.ContainsFunc(adapted(step, false), func(s string) bool { return s == "" }))
		for _, tactic := range adapted(step, true) {
			require.False(t, strings.ContainsAny(tactic, "\n;(){}\"`#$%|"), tactic)
		}
	})
}
