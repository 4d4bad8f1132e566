package lake

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/project/prooftext"
	"github.com/qedmesh/qedmesh/verify"
)

// styleLibrary has tactics that warn as those of newer versions of Lean and Mathlib do, and one that no list knows.
const styleLibrary = `import Linters
open Lean Elab Tactic
register_option linter.fussy : Bool := { defValue := true, descr := "" }
elab (name := Lean.Parser.Tactic.constructor!) "constructor!" : tactic => do evalTactic (← ` + "`(tactic| constructor)" + `)
elab (priority := high) "econstructor" : tactic => do
  evalTactic (← ` + "`(tactic| constructor)" + `)
  logWarning (m!"Another constructor also matches." ++ (← MessageData.hint "Use this:" #[{ suggestion := "constructor!", diffGranularity := .none }]))
elab (priority := high) "show " type:term : tactic => do evalTactic (← ` + "`(tactic| change $type)" + `)
elab "itauto" : tactic => do evalTactic (← ` + "`(tactic| trivial)" + `); Linter.logLintIf linter.fussy (← getRef) "no"
elab "finiteness" : tactic => do evalTactic (← ` + "`(tactic| trivial)" + `); logWarning "this is experimental"
elab "brand_new" : tactic => do evalTactic (← ` + "`(tactic| trivial)" + `)
def double : Nat → Nat | 0 => 0 | n + 1 => double n + 2
theorem double_eq (n : Nat) : double n = 2 * n := by induction n <;> simp [double, *] <;> omega
@[deprecated double_eq (since := "2026-01-01")] theorem old_double (n : Nat) : double n = 2 * n := double_eq n
`

// ownGoals are for the tactic lane.
const ownGoals = `theorem evaluated : 2 ^ 10 % 7 = 2 := sorry
inductive Even : Nat → Prop | zero : Even 0 | step : Even n → Even (n + 2)
inductive Box (n : Nat) : Prop | mk : Even n → Box n
theorem named (h : Box n) : n % 2 = 0 := sorry
`

// styleCase is a theorem, the proof that is handed in for each of its holes, and a part of what is written.
type styleCase struct{ theorem, source, written string }

var styleCases = []styleCase{
	{"(p : Nat → Prop) (h : ∀ n, p n) : p (1 + 0) ∧ True := sorry", "simp\nexact h _", "simp only [Nat.add_zero, and_true]\n  exact h _"},
	{"(p : Nat → Prop) (h : ∀ n, p n) : (p 1 ∧ True) ∧ (False ∨ p 2) := sorry", "constructor <;> simp <;> apply h", "simp only [and_true, false_or] <;>"},
	{"(a b : Nat) (h : a + 0 = b) : b = a := sorry", "simp at h\nrw [h]", "simp only [Nat.add_zero] at h"},
	{"(a : Nat) : a + 0 = a := sorry", "simp [Nat.mul_one, double, Nat.sub_self]", ":= by simp\n"},
	{"(a : Nat) : a + 0 = a := sorry", "simpa", ":= by simp\n"},
	{"(a : Nat) : a + 0 = a := sorry", "simp?", ":= by simp only [Nat.add_zero]\n"},
	{": double 2 = 4 := sorry", "rw [old_double]", "rw [double_eq]"},
	{": True ∨ False := sorry", "econstructor\nshow True\ntrivial", "constructor!\n  show True"},
	{": True := sorry", "itauto", "set_option linter.fussy false in itauto"},
	{": True := sorry", "set_option linter.fussy false in itauto", "by set_option linter.fussy false in itauto"},
	{"(a : Nat) : a = a := by\n  have h : a + 0 = a := by sorry\n  exact h", "rw [" + strings.Repeat("Nat.add_comm, ", 8) + "Nat.add_zero]", "a := by\n    rw [Nat.add_comm, "},
	{"(a : Nat) : a + 0 = a ∧ a + 0 = a := ⟨sorry, sorry⟩", "rw [Nat.add_comm, Nat.zero_add]", "⟨by\n"},
	{"(a : Nat) : a + 0 = a := by\n  cases a\n  · sorry -- as it happens\n  · rfl", "-- " + strings.Repeat("so é ", 30) + "\nrfl", "é so\n    -- é so"},
	{"(a b : Nat) : a + b = b + a := sorry", "have h : " + strings.Repeat("a * b + ", 12) + "a = a + 12 * (a * b) := by omega\nexact (fun _ => Nat.add_comm a b) h", " +\n      a * b"},
}

func styleProject(t *testing.T, theorems string) *checkout {
	linters, err := os.ReadFile("testdata/style/Linters.lean")
	require.NoError(t, err)
	return newProject(t, map[string]string{
		"lakefile.toml": lakefile + "leanOptions = { weak.linter.flexible = true, weak.linter.style.longLine = true }\n" +
			"[[lean_lib]]\nname = \"Linters\"\n[[lean_lib]]\nname = \"Mathlib\"\n",
		"Linters.lean": string(linters), "Mathlib.lean": styleLibrary, "P/A.lean": "import Mathlib\n" + theorems,
	})
}

func TestStyleIsMended(t *testing.T) {
	t.Parallel()
	var theorems strings.Builder
	for i, c := range styleCases {
		fmt.Fprintf(&theorems, "theorem t%d %s\n", i, c.theorem)
	}
	c := styleProject(t, theorems.String())
	const unmendable = "theorem t : True := sorry\n"
	writeFiles(t, c.dir, map[string]string{
		"P/Own.lean": ownGoals,
		"P/Lax.lean": "import Mathlib\n" + unmendable,
		"P/Strict.lean": "import Mathlib\nset_option warningAsError true\n" + unmendable + "theorem u " + styleCases[0].theorem + "\n" +
			"theorem below (a : Nat) (h : a < 3) : a + 0 < 4 := by\n  simp\n  sorry\n",
	})
	c.scan(t)

	t.Run("a warning that cannot be mended costs a proof only where it is an error", func(t *testing.T) {
		require.Equal(t, accepted, c.place(t, c.goal(t, "P.Lax:t"), "finiteness"))
		requireRejected(t, c.place(t, c.goal(t, "P.Strict:t"), "finiteness"), "this is experimental")
		require.Equal(t, accepted, c.place(t, c.goal(t, "P.Strict:u"), styleCases[0].source))
		require.Equal(t, accepted, c.place(t, c.goal(t, "P.Strict:below"), "omega"))
	})
	t.Run("syntax that no list knows is undecided", func(t *testing.T) {
		require.Equal(t, verify.Undecided, c.place(t, c.goal(t, "P.Lax:t"), "brand_new").Outcome)
		requireRejected(t, c.place(t, c.goal(t, "P.Lax:t"), "brand_new\nrun_tac pure ()"), "`run_tac`")
	})
	t.Run("an offered proof is recorded as mended", func(t *testing.T) {
		result := must(c.named(t, "P.Strict:u").Offer(t.Context(), []byte(styleCases[0].source), 0))(t)
		require.Equal(t, "simp only [Nat.add_zero, and_true]\nexact h _", string(result.Source))
	})

	t.Run("the tactic lane's proofs", func(t *testing.T) {
		require.Regexp(t, `^(decide|rfl)$`, string(c.prove(t, c.goal(t, "P.Own:evaluated")).Source))
		require.Regexp(t, `^cases h with\n\| mk h =>`, string(c.prove(t, c.goal(t, "P.Own:named")).Source))
	})

	var proofs []project.Proof
	for i, style := range styleCases {
		for _, goal := range c.goals(fmt.Sprint("P.A:t", i)) {
			proofs = append(proofs, by(goal, style.source))
		}
	}
	require.Empty(t, c.fill(t, proofs...).LeftOut)
	filled := c.read(t, "P/A.lean")
	t.Log(filled)
	for i, theorem := range strings.Split(filled, "theorem ")[1:] {
		assert.Contains(t, theorem, styleCases[i].written)
	}
	for line := range strings.SplitSeq(filled, "\n") {
		assert.LessOrEqual(t, utf8.RuneCountInString(line), prooftext.LineWidth, line)
	}
	c.requireBuilds(t, "P.A")

	t.Run("the linters warn of what was not mended", func(t *testing.T) {
		text := "import Mathlib\nexample " + strings.Replace(styleCases[0].theorem, "sorry", "by simp; exact h _", 1) + " -- " + strings.Repeat("long ", 9)
		report := must(c.Build(t.Context(), []project.Edit{{Path: "P/Raw.lean", After: []byte(text)}}))(t)
		require.Len(t, report["P/Raw.lean"].Messages, 2)
		require.Regexp(t, "(?s)too long.*rigid tactic", fmt.Sprint(report["P/Raw.lean"].Messages))
	})
}
