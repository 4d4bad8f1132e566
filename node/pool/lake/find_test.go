package lake

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestABuiltFileIsSkimmedToTheSameGoals(t *testing.T) {
	t.Parallel()
	full := project(t, map[string]string{
		"P/Plain.lean": `def twice (n : Nat) : Nat := n + n
@[simp] theorem twice_def (n : Nat) : twice n = n + n := rfl
theorem twice_le : ∀ n, n ≤ twice n
  | 0 => by decide
  | n + 1 => by simp
open Nat in
theorem twice_even (n : Nat) : twice n % 2 = 0 := by simp; omega
theorem inner (n : Nat) : twice n = 2 * n := by
  have := twice_le n
  dsimp only [twice_def]
  sorry
theorem after : twice 1 = 2 := by decide
`,
		"P/Leaning.lean": `theorem small : 2 < 5 := by decide
def two : Fin 5 := ⟨2, small⟩
theorem two_val : two.val = 2 := sorry
`,
	})
	full.scan(t)
	build := exec.CommandContext(t.Context(), full.lean.Bin("lake"), "build")
	build.Dir, build.Env = full.dir, full.lean.Env()
	require.NoError(t, build.Run())

	built := open(t, Options{Dir: full.dir, Data: t.TempDir(), Trusted: true})
	built.scan(t)
	require.Equal(t, full.seen, built.seen)
	for name, skimmed := range map[string]bool{"P.Plain:inner": true, "P.Leaning:two_val": false} {
		goal := built.goal(t, name)
		f, err := built.File(goal.Subject)
		require.NoError(t, err)
		require.True(t, f.wasBuilt(f.module))
		holes, err := f.skim(t.Context(), findRequest{Project: []string{}})
		require.NoError(t, err)
		require.Equal(t, skimmed, holes != nil, name)
		built.prove(t, goal)
	}
}
