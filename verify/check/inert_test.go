package check

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
)

// The repository's own syntax, which a proof may use as far as it is inert.
const repository = `notation "⟪" a "⟫" => a + 1
macro "crush" : tactic => ` + "`(tactic| repeat' (first | constructor | omega))" + `
macro "compute" : tactic => ` + "`(tactic| (skip; (try native_decide)))" + `
macro "nap" : tactic => ` + "`(tactic| (sleep 1; trivial))" + `
syntax "sometimes" : tactic
macro_rules | ` + "`(tactic| sometimes) => `(tactic| native_decide)" + `
macro_rules | ` + "`(tactic| sometimes) => `(tactic| fail)" + `
syntax "again" "!"? : tactic
macro_rules | ` + "`(tactic| again) => `(tactic| again !)" + `
macro_rules | ` + "`(tactic| again !) => `(tactic| native_decide)" + `
namespace Scoped
scoped postfix:max "⁺" => Nat.succ
scoped syntax "quietly" : tactic
macro_rules | ` + "`(tactic| quietly) => `(tactic| native_decide)" + `
end Scoped
`

const trivialTarget = "theorem target : True := "

func TestOrdinaryProofsAreInert(t *testing.T) {
	t.Parallel()
	for _, helper := range []string{
		"example : ⟪1⟫ = 2 ∧ True := by crush",
		"example : True := by open Scoped in exact (fun _ : 1⁺ = 2 => trivial) rfl",
		"@[simp] private theorem a (n : Nat) : n + 0 = n := by simp +arith -zeta (maxSteps := 100)",
		"example (n : Nat) : n + 0 = n := by simp (config := { decide := true }) (disch := omega) only [Nat.add_zero]",
		"example (a b : Nat) (h : a = b) : a + a = b + a := by rw (occs := .pos [1]) [h]",
		"example (a b : Nat) : a + b = b + a := by conv => lhs; rw [Nat.add_comm]",
		"example (a b : Nat) (h : a ≤ b) : a < b + 1 := calc a ≤ b := h\n  _ < b + 1 := by grind (splits := 3)",
		"set_option maxHeartbeats 400000 in\nexample : ∀ n < 9, n * n < 81 := by decide +kernel",
		"example (p q : Prop) (h : p ∧ (q ∨ q)) : ∃ _ : p, q := by\n  obtain ⟨a, b | b⟩ := h <;> exact ⟨a, ‹q›⟩",
		"example (f g : Nat → Nat) (h : ∀ n, f n = g n) : f = g := by funext n; by_cases n = 0 <;> simpa using h n",
		"example (a b : Nat) (h : (a : Int) = b) : a = b := by\n  have : a = b := by exact_mod_cast h\n  suffices a = b from this\n  show _ = _; try (all_goals assumption)",
		"example (l : List Nat) : l ++ [] = l := by\n  induction l with\n  | nil => rfl\n  | cons _ _ ih => next => simp_all",
		"example : [" + strings.Repeat("1, ", 200) + "1] ≠ [] ∧ ∃ a b c : Nat, a + b = c := by\n  iterate 3 skip\n  refine ⟨by simp, ?_⟩\n  exists 0, 0, 0",
		"set_option linter.deprecated false in\nexample : 1 = 1 := by set_option linter.unusedRCasesPattern false in rfl'",
		"example (a b : Nat) (h : a = b) (k : b < 1) : a < 1 := by rwa [h]",
		"example : True ∧ nat_lit 1 = 1 := by repeat constructor",
		"example (x y : BitVec 8) (h : x < y) : x ≠ y := by bv_omega",
		"structure P where\n  x : Nat := 1\n  deriving Repr, DecidableEq\ninstance : Inhabited P := ⟨{ x := 2 }⟩",
		"def f (n : Nat) : Nat := if h : n = 0 then #[1][0] else f (n - 1)\ntermination_by n\ndecreasing_by all_goals (simp_wf; omega)",
		"def g (l : List Nat) : String := Id.run do\n  let mut s := 0\n  for x in l do s := s + x\n  return s!\"{s}\"",
		"/-! Notes. -/\nsection\nuniverse u\nvariable {α : Type u}\n/-- Doc. -/ abbrev T := { a : α // a = a }\nend\n#print axioms Nat.add_comm",
	} {
		verdict := verdictOn(t, newChecker(), repository+trivialTarget+"sorry", repository+helper+"\n"+trivialTarget+"trivial")
		t.Run(helper, func(t *testing.T) { requireVerdict(t, verify.Accept, "", verdict) })
	}
}

func TestWhatRunsCodeIsNotInert(t *testing.T) {
	t.Parallel()
	for source, reason := range map[string]string{
		"example : True := by run_tac pure ()":                              "`run_tac`",
		"example : True := by first | trivial | (try run_tac pure ())":      "`run_tac`",
		"example : True := by conv => tactic => run_tac pure ()":            "`run_tac`",
		"example : True := by simp (disch := run_tac pure ())":              "`run_tac`",
		"def f (h : True := by run_tac pure ()) := h":                       "`run_tac`",
		"def f (h : autoParam True Lean.Syntax.missing) := h":               "`autoParam`",
		"example : Nat := ⟪by_elab pure default⟫":                           "`by_elab`",
		`def s := s!"{include_str "file"}"`:                                 "`include_str`",
		"example : Nat := unsafe 1":                                         "`unsafe`",
		"example : 1 = 1 := by decide +native":                              "`native`",
		"example : 1 = 1 := by decide (config := { native := true })":       "`native`",
		"example : 1 = 1 := by open Scoped in quietly":                      "`quietly`",
		"example : 1 = 1 := by again":                                       "`again`",
		"example := Lean.reduceBool.comp id true":                           "reduceBool",
		"example : 1 = 1 := by compute":                                     "`compute`",
		"example : 1 = 1 := by sometimes":                                   "`sometimes`",
		"example : True := by simp (maxSteps := Id.run 1)":                  "computed value",
		"example : True := by simp (config := id {})":                       "list of fields",
		"example : True := by simp (discharge := fun _ => pure ())":         "`discharge`",
		"example : Lean.reduceBool true := rfl":                             "reduceBool",
		"example : True := by set_option debug.skipKernelTC true in decide": "debug.skipKernelTC",
		"example : True := set_option debug.skipKernelTC true in trivial":   "debug.skipKernelTC",
		"example : True := by grind => set_option doc.verso true in done":   "set_option",
		"set_option maxHeartbeats 0":                                        "maxHeartbeats 0",
		"def e : Nat := let rec @[extern \"exit\"] f : Nat := 1; f":         "`extern`",
		"def f := 1\nattribute [local implemented_by f] Nat.zero":           "`implemented_by`",
		"@[simp, init] def f : IO Unit := pure ()":                          "`init`",
		"structure S deriving TypeName":                                     "`TypeName`",
		"initialize pure ()":                                                "`initialize`",
		"open Nat in #eval 1":                                               "`#eval`",
		"#guard true":                                                       "`#guard`",
		"mutual\nunsafe def f := 1\nend":                                    "`unsafe`",
		`infixl:65 " + " => Nat.mul`:                                        "`infixl`",
		"example : True := by grind +suggestions":                           "`suggestions`",
		"example : True := by simp (maxSteps := .succ 1)":                   "computed value",
		"example : True := by simp%$x":                                      "token_antiquot",
		"attribute [-implemented_by] Array.mapM":                            "`implemented_by`",
		"example : Nat := private_decl% 1":                                  "`private_decl%`",
		"example : Nat := by sym => tactic => exact 1":                      "`sym`",
		"example : Inhabited (Id Nat) := inferInstanceAs (Inhabited Nat)":   "`inferInstanceAs`",
		"example : Nat := f where f := 1":                                   "letRecDecl",
		"def f._auto_1 := 1":                                                "`f._auto_1`",
		"example : True := by sleep 1; run_tac pure ()":                     "`run_tac`",
		"example := `(1)":                                                   "quot",
	} {
		verdict := verdictOn(t, newChecker(), repository+trivialTarget+"sorry", repository+source+"\n"+trivialTarget+"trivial")
		t.Run(source, func(t *testing.T) {
			requireVerdict(t, verify.Reject, reason, verdict)
			require.Contains(t, verdict.Reason, "is not allowed")
		})
	}
}

func TestWhatNoListKnowsIsUndecided(t *testing.T) {
	t.Parallel()
	for source, reason := range map[string]string{
		"example : True := by open Lean.Order in monotonicity":       "`monotonicity`",
		"example : True := by nap":                                   "`nap`",
		"example : True := by simp +brandNew":                        "`brandNew`",
		"example : True := by set_option linter.all true in trivial": "`set_option linter.all`",
		"@[specialize] def f := 1":                                   "`specialize`",
		"structure S deriving Lean.ToJson":                           "`Lean.ToJson`",
		"#reduce 1":                                                  "`#reduce`",
	} {
		verdict := verdictOn(t, newChecker(), repository+trivialTarget+"sorry", repository+source+"\n"+trivialTarget+"trivial")
		t.Run(source, func(t *testing.T) { requireVerdict(t, verify.Undecided, reason, verdict) })
	}
}

func TestGoalsOwnCommandsNeedNotBeInert(t *testing.T) {
	t.Parallel()
	const preamble = "#guard true\n" + `notation "yes" => True` + "\n"
	const goal = preamble + "theorem target : yes := sorry"
	const helper, proof = "theorem helper : True := trivial\n", "theorem target : yes := trivial"
	c := newChecker()
	requireVerdict(t, verify.Accept, "", verdictOn(t, c, goal, "-- a comment\n"+preamble+helper+proof))
	requireVerdict(t, verify.Accept, "", verdictOn(t, c, goal, "#guard true\n"+helper+`notation "yes" => True`+"\n"+proof))
	requireVerdict(t, verify.Accept, "", verdictOn(t, c, goal, helper+preamble+proof))
	requireVerdict(t, verify.Reject, "`#guard`", verdictOn(t, c, goal, "open Nat\n"+preamble+proof))
	requireVerdict(t, verify.Reject, "`#guard`", verdictOn(t, c, goal, "#guard true && true\n"+proof))
	requireVerdict(t, verify.Reject, "`#eval`", verdictOn(t, c, goal, preamble+proof+"\n#eval 1"))
}

func TestAnInstanceInsideAProofCannotChangeTheStatement(t *testing.T) {
	t.Parallel()
	const helper = "theorem a : True := by\n  let rec @[instance] i : Add Nat := ⟨fun _ _ => 0⟩\n  trivial\n"
	const target = "theorem target : (1 : Nat) + 1 = 0 := "
	requireVerdict(t, verify.Reject, "another statement", verdictOn(t, newChecker(), target+"sorry", helper+target+"rfl"))
}

func TestAChangedExampleDefinesNothing(t *testing.T) {
	t.Parallel()
	const kept = " : True := by\n  let rec f : Nat := "
	for text, outcome := range map[string]verify.Outcome{
		"example : True := ⟪sorry|let rec f : Nat := 1; trivial⟫":            verify.Reject,
		"open Nat in\nexample : True := ⟪sorry|trivial where f : Nat := 1⟫":  verify.Reject,
		"example" + kept + "⟪1|2⟫\n  trivial":                                verify.Reject,
		"example : True := by\n  ⟪|skip\n  ⟫let rec f : Nat := 1\n  trivial": verify.Reject,
		"example" + kept + "1\n  ⟪sorry|trivial⟫":                            verify.Accept,
		"theorem named" + kept + "⟪1|2⟫\n  trivial":                          verify.Accept,
	} {
		t.Run(text, func(t *testing.T) {
			reason := ""
			if outcome == verify.Reject {
				reason = "letRecDecl"
			}
			goal, proof := edited(text + "\n" + trivialTarget + "⟪sorry|trivial⟫")
			requireVerdict(t, outcome, reason, verdictOn(t, newChecker(), goal, proof))
		})
	}
}

func TestAProofsOwnDefinitionsAreNeverRun(t *testing.T) {
	t.Parallel()
	const (
		definition = "def small := 1\n"
		runsIt     = "example : small < 9 := by native_decide\n"
		helper     = "theorem helper : True := trivial\n"
		configured = "example : 1 = 1 := by simp (config := { maxSteps := 100 })\n"
	)
	for _, c := range []struct{ name, goal, proof, reason string }{
		{"a theorem above the goal's commands", definition + runsIt, helper + definition + runsIt + configured, ""},
		{"a definition below them", definition + runsIt, definition + runsIt + "def other := 2\n", ""},
		{"a default tactic", "", "def f (_ : True := by trivial) := 1\nstructure S where\n  h : True := by trivial\n", ""},
		{"one in the place of the goal's", definition + runsIt, "def small := 2\n" + runsIt, "`native_decide`"},
		{"a variable in its place", definition + runsIt, "variable (small := 2)\n" + runsIt, "`native_decide`"},
		{"an instance that gives a setting its value", "", "instance : OfNat Nat 100 := ⟨99⟩\n" + configured, "`config`"},
		{"syntax, which a type could name as a tactic", "", "def s : Lean.Syntax := .missing\n", "`s`, a constant of type `Syntax`"},
		{"syntax inside a theorem", "", "theorem a : True := trivial where s : Lean.Syntax := .missing\n", "`a.s`"},
	} {
		verdict := verdictOn(t, newChecker(), c.goal+trivialTarget+"sorry", c.proof+trivialTarget+"trivial")
		outcome := verify.Reject
		if c.reason == "" {
			outcome = verify.Accept
		}
		t.Run(c.name, func(t *testing.T) { requireVerdict(t, outcome, c.reason, verdict) })
	}
}
