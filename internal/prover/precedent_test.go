package prover

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAPrecedentIsAdaptedByItsWords(t *testing.T) {
	p := precedent{
		Proof:  ":= by simp [foldlAux_eq, size]",
		Theirs: []string{"size", "foldl", "Eq", "foldl"}, Ours: []string{"size", "foldr", "Eq", "foldr"},
	}
	require.Equal(t, ":= by simp [foldrAux_eq, size]", p.adapted())

	p = precedent{Proof: ":= isLower_of isUpper", Theirs: []string{"toLower", "toUpper"}, Ours: []string{"toUpper", "toLower"}}
	require.Equal(t, ":= isUpper_of isLower", p.mirrored())
}

func TestEveryFormOfProofBecomesTactics(t *testing.T) {
	state := State{Binders: []string{"s", "h", "n"}}
	for proof, want := range map[string]string{
		":= by simp":                          "simp",
		":= by\n  cases h\n  · simp\n    rfl": "cases h\n· simp\n  rfl",
		":=\n  foo\n    bar":                  "exact foo\n        bar",
		"| ⟨a, b⟩ => a":                       "intro s\nexact match s with\n  | ⟨a, b⟩ => a",
		"| _, ⟨(a, b)⟩, n => a":               "intro s h n\nexact match s, h, n with\n  | _, ⟨(a, b)⟩, n => a",
		"| _, _, _, _ => rfl":                 "",
	} {
		require.Equal(t, want, asTactics(state, proof), proof)
	}
}

func FuzzAsTactics(f *testing.F) {
	f.Add(":= by\n  simp", 1)
	f.Add("| _, ⟨_, [a, b]⟩ | _, _ => rfl", 2)
	f.Fuzz(func(t *testing.T, proof string, binders int) {
		names := strings.Fields("a b c d")
		script := asTactics(State{Binders: names[:binders&3]}, proof)
		require.False(t, strings.HasPrefix(script, " "), "a block starts at the margin")
	})
}
