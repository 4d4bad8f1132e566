package answer

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func offeredPlace() Place {
	return Place{Declaration: "Demo.goal", Above: "namespace Demo\n/-- Doubles. -/\ndef twice (n : Nat) := n + n\ntheorem goal (n : Nat) : twice n = 2 * n := by\n  "}
}

func TestOfferedReadsWhatAgentsSend(t *testing.T) {
	const steps = "unfold twice\nomega"
	for text, want := range map[string]string{
		steps: steps,
		"\ufeff  unfold twice\r\n  omega -- at last\r\n":         steps,
		"by\n\tunfold twice\n\tomega":                            steps,
		":= by unfold twice\n      omega":                        steps,
		"This works:\n```lean4\nunfold twice\nomega\n```\nDone.": steps,
		"(Nat.two_mul n).symm":                                   "(Nat.two_mul n).symm",
		"Eq.symm (Nat.two_mul n)":                                "exact Eq.symm (Nat.two_mul n)",
		"import Mathlib\nnamespace Demo\ndef twice (n : Nat) :=\n  n + n\nlemma step (k : Nat) : k + k = 2 * k := by omega\n" +
			"theorem goal (n : Nat) : twice n = 2 * n := step n\nend Demo\n#print axioms goal": "have step (k : Nat) : k + k = 2 * k := by\n  omega\nexact step n",
	} {
		tactics, _, err := Offered(text, offeredPlace)
		require.NoError(t, err, text)
		require.Equal(t, want, tactics, text)
	}
	_, term, _ := Offered("two_mul n", nil)
	require.Equal(t, "exact two_mul n", term)
}

func TestOfferedRefusesWhatCannotGoInTheHole(t *testing.T) {
	const proof = "\ntheorem goal (n : Nat) : twice n = 2 * n := rfl"
	for text, want := range map[string]string{
		"": "no proof", "by sorry": "no proof", "-- later": "no proof",
		"def twice (n : Nat) := 2 * n" + proof:        "`def twice`",
		"axiom wish : False" + proof:                  "`axiom wish`",
		"macro_rules | `($_ = $_) => `(True)" + proof: "`macro_rules`",
		"namespace Aside" + proof:                     "`namespace`",
	} {
		_, _, err := Offered(text, offeredPlace)
		require.ErrorContains(t, err, want, text)
	}
}

func FuzzOffered(f *testing.F) {
	f.Add("```lean\n@[simp] private theorem a : True := by\r\n  trivial\nexample : True := a\n```")
	f.Add("open Nat in\ndef")
	f.Fuzz(func(t *testing.T, text string) {
		tactics, _, err := Offered(text, offeredPlace)
		require.Equal(t, err != nil, tactics == "")
		require.False(t, strings.ContainsAny(tactics, "\r\t\x1b"))
	})
}
