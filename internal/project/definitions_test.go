package project

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABriefNamesItsCommandAndTheDefinitionsUnderIt(t *testing.T) {
	const tree, size = "inductive Tree\n  | leaf", "/-- Counts. -/\ndef Tree.size : Tree → Nat\n  | .leaf => one"
	brief := Brief{
		Before: "def one := 1\ndef unused := 2\n" + tree + "\n" + size + "\ntheorem size : True := trivial\n-- Next.\ntheorem goal (t : Tree) : 0 < t.size := by\n  ",
		After:  "\n\n-- An exercise.\n",
	}
	require.Equal(t, "theorem goal (t : Tree) : 0 < t.size := by\n  sorry", brief.Command())
	require.Equal(t, []string{"def one := 1", tree, size}, brief.NearDefinitions(1000))
	require.Equal(t, []string{size}, brief.NearDefinitions(len(size)))
}
