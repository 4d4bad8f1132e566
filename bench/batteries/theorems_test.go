package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

const source = `/-!
theorem inAComment : True := trivial
-/
open Nat in
/-- Doc. -/
@[simp] protected theorem A.b.{u} (n := 1) : let m := n; m = n := by
  intro m
  rfl

private theorem c : ∀ n : Nat, n = n
| 0 => rfl
| n + 1 => rfl
termination_by n => n

def d := 1
`

func TestOnlyProofsAreBlanked(t *testing.T) {
	require.Equal(t, `/-!
theorem inAComment : True := trivial
-/
open Nat in
/-- Doc. -/
@[simp] protected theorem A.b.{u} (n := 1) : let m := n; m = n := sorry

private theorem c : ∀ n : Nat, n = n := sorry

def d := 1
`, blanked(theoremsIn("F.lean", source)))
}

func TestAShadowStandsAboveItsTheorem(t *testing.T) {
	first := theoremsIn("F.lean", source)[0]
	require.Equal(t, source[:first.start]+"open Nat in\ntheorem A.b"+first.shadowSuffix()+".{u} (n := 1) : let m := n; m = n := sorry\n\n",
		shadowed([]theorem{first}))
}

func TestAProofsLinesAreCounted(t *testing.T) {
	theorems := theoremsIn("F.lean", source)
	require.Equal(t, 2, theorems[0].lines())
	require.Equal(t, 3, theorems[1].lines())
}

func TestAnImportGoesIntoTheHeader(t *testing.T) {
	require.Equal(t, "import A\nimport B\n", importing("A", "import B\n"))
	require.Equal(t, "/- c -/\nmodule\npublic import A\nimport B\n", importing("A", "/- c -/\nmodule\nimport B\n"))
}
