package lake

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/verify"
)

func (c *checkout) build(t *testing.T) {
	t.Helper()
	build := exec.CommandContext(t.Context(), c.lean.Bin("lake"), "build")
	build.Dir, build.Env = c.dir, c.lean.Env()
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
}

// afresh scans the same checkout with an empty cache.
func (c *checkout) afresh(t *testing.T) *checkout {
	t.Helper()
	again := open(t, Options{Dir: c.dir, Data: t.TempDir(), Trusted: true})
	again.scan(t)
	return again
}

func (c *checkout) reading(t *testing.T, path string) (found reading) {
	t.Helper()
	require.NoError(t, statefile.Load(c.cachePath(c.tree.sources[path]), &found))
	require.NotZero(t, found.Version, "%s has no reading", path)
	return found
}

func TestABuiltFileIsSkimmedToTheSameGoals(t *testing.T) {
	t.Parallel()
	full := newProject(t, map[string]string{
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
namespace Boxes
universe v u
def box {α : Type u} (a : α) := [a]
variable {α : Type u} {β : Type v} (a : α) (b : β) (h : [a] ≠ [])
include h
@[simp] private theorem box_length : (box (a, b)).length = 1 := by simp [box]
protected theorem _root_.Nat.boxed.{w} {γ : Type w} (c : γ) : box c = [c] := by simp [box]
theorem matched (n : Nat) : (match n with | 0 => 1 | k + 1 => k + 1) > 0 := by split <;> omega
theorem not_zero (n : Nat) : (box (a, b)).length + n ≠ 0 ∧ (match n with | 0 => 2 | k + 1 => k) ≥ 0 := by
  rw [box_length a b h]
  have := Nat.boxed.{u, 0} a h n
  sorry
end Boxes
theorem after : twice 1 = 2 := by decide
macro "later" : tactic => ` + "`" + `(tactic| sorry)
theorem hidden : twice 2 = 4 := by later
`,
		"P/Using.lean": `theorem smaller : 2 < 4 := by decide
theorem small : 2 < 5 := Nat.lt_succ_of_lt smaller
def two : Fin 5 := ⟨2, small⟩
theorem two_val : two.val = 2 := sorry
theorem open_one : 3 < 4 := sorry
theorem rests : 3 < 5 := Nat.lt_succ_of_lt open_one
theorem three_val : (⟨3, rests⟩ : Fin 5).val = 3 := sorry
`,
		// Lean reuses what an earlier proof made on the side.
		"P/Reusing.lean": `theorem first (a b : Nat) (h : a < b) : a < b + 7 := by omega
def up (a b : Nat) (h : a < b) : Fin (b + 7) := ⟨a, by omega⟩
structure Over (a b : Nat) (h : a < b) where low : up a b h = up a b h
theorem matching (n : Nat) : True := (fun _ : Nat => trivial) (match n with | 0 => 1 | k + 1 => k)
theorem over (a b : Nat) (h : a < b) (o : Over a b h) : (match a with | 0 => 1 | k + 1 => k) ≥ 0 ∧ Over a b h := by
  refine ⟨Nat.zero_le _, ?_⟩
  sorry
`,
		// The build keeps no example, so it cannot tell what one needs.
		"P/Example.lean": "theorem small : 2 < 5 := by decide\nexample : (⟨2, small⟩ : Fin 5).val = 2 := sorry\n",
		"P/Matching.lean": "theorem earlier (n : Nat) : True := (fun _ : Nat => trivial) (match n with | 0 => 1 | k + 1 => k)\n" +
			"example (n : Nat) : (match n with | 0 => 1 | k + 1 => k) ≥ 0 := sorry\n",
		"P/Unreported.lean": "theorem one : 1 = 1 := rfl\ntheorem two : 2 = 2 := rfl\n#check (sorry : 1 = 1)\n",
		"P/Mentions.lean":   "/-- No sorry here. -/\ndef word := \"sorry\" -- admit it\n",
	})
	full.scan(t)
	require.Contains(t, full.goal(t, "P.Plain:hidden").Unfillable, "macro")
	full.build(t)

	built := full.afresh(t)
	require.Equal(t, full.seen, built.seen)
	for path, skimmed := range map[string]bool{
		"P/Plain.lean": true, "P/Using.lean": true, "P/Reusing.lean": true, "P/Unreported.lean": true, "P/Example.lean": false,
	} {
		require.False(t, full.reading(t, path).Skimmed, path)
		require.Equal(t, skimmed, built.reading(t, path).Skimmed, path)
		require.NotEmpty(t, built.reading(t, path).Holes, path)
		require.Equal(t, full.reading(t, path).Holes, built.reading(t, path).Holes, path)
	}
	require.Nil(t, built.reading(t, "P/Mentions.lean").Holes, "Lean was asked")
	built.prove(t, built.goal(t, "P.Using:two_val"))
	require.Equal(t, accepted, built.place(t, built.goal(t, "P.Reusing:over"), "exact o"))
}

func TestAnOutdatedBuildIsNotUsed(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Base.lean":     "def size := 2\n",
		"P/Importer.lean": "import P.Base\ntheorem small : size < 3 := by decide\ntheorem goal : size = size := sorry\n",
		"P/Edited.lean":   "-- sorry\ntheorem small : 2 < 3 := by decide\n",
		"P/Same.lean":     "theorem done : 2 = 2 := rfl\ntheorem goal : 1 = 1 := sorry\n",
	})
	c.build(t)
	c.edit(t, "P/Base.lean", "2", "7")
	c.edit(t, "P/Edited.lean", "decide", "omega; done; omega")
	longAgo := time.Now().Add(-time.Hour) // as a restored backup has it
	require.NoError(t, os.Chtimes(filepath.Join(c.dir, "P/Edited.lean"), longAgo, longAgo))
	c.scan(t)

	require.Contains(t, c.seen["P/Importer.lean"].Problem, "decide")
	require.NotEmpty(t, c.seen["P/Edited.lean"].Problem)
	require.True(t, c.reading(t, "P/Same.lean").Skimmed)
}

func TestMoreLeanArgsReachLean(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"lakefile.toml": `name = "p"
moreLeanArgs = ["-DautoImplicit=false", "-Dpp.numericTypes=false"]
leanOptions = { pp.numericTypes = true }

[[lean_lib]]
name = "P"
globs = ["P.+"]
moreLeanArgs = ["-D", "tactic.hygienic=false"]
`,
		"P/A.lean": "theorem unbound : n + 0 = n := sorry\ntheorem named : ∀ k : Nat, k + 0 = k := by sorry\n",
	})
	c.scan(t)
	require.Contains(t, c.seen["P/A.lean"].Problem, "Unknown identifier")
	goal := c.goal(t, "P.A:named")
	require.Contains(t, goal.Statement, "(0 : Nat)")
	require.Equal(t, verify.Accept, c.place(t, goal, "intros\nexact Nat.add_zero k").Outcome)

	outside := must(c.setupFor(t.Context(), filepath.Join(c.dir, "Missing.lean"), c.tree.sources["P/A.lean"].header))(t)
	require.JSONEq(t, `"false"`, string(outside.Options["autoImplicit"]))
	require.NotContains(t, outside.Options, "tactic.hygienic")

	confined := open(t, Options{Dir: c.dir, Data: t.TempDir()})
	confined.scan(t)
	require.Equal(t, c.seen, confined.seen)
	require.Empty(t, must(filepath.Glob(filepath.Join(c.dir, ".lake", "tmp*")))(t))
}
