package check

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
)

// ownSyntax is elaborated by the repository's programs, of which the last evaluates its goal.
const ownSyntax = `import Lean
open Lean Elab Tactic Meta
elab "answer(" e:term ")" : term => Term.elabTerm e none
elab "finish" : tactic => do evalTactic (← ` + "`(tactic| omega))" + `
elab "given " t:tactic : tactic => evalTactic t
elab "compute" : tactic => do
  if ← unsafe evalExpr Bool (mkConst ` + "``Bool" + `) (← mkDecide (← getMainTarget)) then evalTactic (← ` + "`(tactic| decide))" + `
def f (n : Nat) := n + 1
def g (n : Nat) := 1 + n
`

// edited makes a goal and a proof of one text, in which ⟪old|new⟫ marks each edit.
func edited(text string) (goal, proof string) {
	for {
		before, rest, found := strings.Cut(text, "⟪")
		goal, proof = goal+before, proof+before
		if !found {
			return goal, proof
		}
		edit, after, _ := strings.Cut(rest, "⟫")
		old, replacement, _ := strings.Cut(edit, "|")
		goal, proof, text = goal+old, proof+replacement, after
	}
}

func TestOnlyWhatAProofChangesMustBeInert(t *testing.T) {
	t.Parallel()
	const (
		target = "theorem target : f 1 = 2 := ⟪sorry|rfl⟫\n"
		tactic = "theorem target : 1 < 2 ∧ 2 < 3 := by\n  constructor\n"
		half   = "def half (n : Nat) : Fin (n + 1) := ⟨"
	)
	for _, c := range []struct {
		name, text string
		outcome    verify.Outcome
		reason     string
	}{
		{"an attribute", "@[csimp] theorem target : @f = @g := ⟪sorry|by funext n; simp [f, g]; omega⟫", verify.Accept, ""},
		{"a statement", "theorem target : answer(2) + 2 = 4 := ⟪sorry|by decide⟫", verify.Accept, ""},
		{"a statement below a new definition", "⟪|def two := 2\n⟫theorem target : answer(2) + 2 = 4 := ⟪sorry|by decide⟫", verify.Accept, ""},
		{"a statement with other names", "theorem target (⟪a|b⟫ : Nat) : answer(2) = 2 := ⟪sorry|rfl⟫", verify.Accept, ""},
		{"an option around it", "set_option trace.profiler false in\n" + target, verify.Accept, ""},
		{"a proof by cases", "@[csimp] theorem other : @g = @f := sorry\ntheorem target : ∀ n, answer(n) + 0 = n⟪ := sorry|\n  | _ => rfl⟫", verify.Accept, ""},
		{"commands below", target + "#eval f 3\n#guard f 1 == 2\nmacro \"m\" : term => `(1)\n#eval m\n#exit\nanything", verify.Accept, ""},
		{"commands below a helper", "⟪|theorem helper : True := trivial\n⟫#eval f 3\n" + target + "#eval f 4", verify.Accept, ""},
		{"commands below a filled definition", half + "n / 2, ⟪sorry|by omega⟫⟩\n" + target + "def x := half 2\n#guard f 1 == 2", verify.Accept, ""},
		{"a step before the change", tactic + "  · compute\n  · ⟪sorry|omega⟫", verify.Accept, ""},
		{"a step after it", tactic + "  · ⟪sorry|omega⟫\n  · finish", verify.Accept, ""},
		{"temporary files", "#eval IO.FS.withTempFile fun _ _ => pure ()\n" + target + "#eval IO.FS.withTempFile fun _ _ => pure ()", verify.Accept, ""},

		{"a new attribute", "⟪|@[csimp] ⟫theorem target : @f = @f := ⟪sorry|rfl⟫", verify.Reject, "`csimp`"},
		{"a changed command", target + "#eval f ⟪3|4⟫", verify.Reject, "`#eval`"},
		{"a repeated command", target + "#eval f 3\n⟪|#eval f 3⟫", verify.Reject, "`#eval`"},
		{"a changed definition above one", half + "⟪n / 2, sorry|0, by omega⟫⟩\n" + target + "#guard f 1 == 2", verify.Reject, "`#guard`"},
		{"a dropped definition above one", "namespace N\n⟪def f (n : Nat) := n\n|⟫#eval f 3\nend N\n" + target, verify.Reject, "`#eval`"},
		{"a definition inside a proof", "theorem target : True := ⟪sorry|trivial where f := 1⟫\n#eval f 3", verify.Reject, "`#eval`"},
		{"a changed definition that is run", "@[init] def start : IO Unit := ⟪pure ()|IO.println 1⟫\n" + target, verify.Reject, "`init`"},
		{"a new goal for a step that runs code", tactic + "  · ⟪sorry|omega⟫\n  · run_tac evalTactic (mkNullNode)\n    omega", verify.Reject, "`run_tac`"},
		{"a new goal for an evaluator", tactic + "  · omega\n  · ⟪|show 1 + 1 < 3\n    ⟫compute", verify.Undecided, "`compute`"},
		{"a moved step", tactic + "  · ⟪finish|omega⟫\n  · ⟪sorry|exact id (by finish)⟫", verify.Undecided, "`finish`"},
		{"a new argument", tactic + "  · omega\n  · given ⟪sorry|omega⟫", verify.Undecided, "`given`"},
		{"a step in a loop", "theorem target : 1 < 2 ∧ 2 < 3 := by\n  repeat' first | compute | ⟪sorry|constructor⟫", verify.Undecided, "`compute`"},
	} {
		t.Run(c.name, func(t *testing.T) {
			goal, proof := edited(ownSyntax + c.text)
			requireVerdict(t, c.outcome, c.reason, verdictOn(t, newChecker(), goal, proof))
		})
	}
}

func TestAStatementMayRestOnAProofThatTheFileFills(t *testing.T) {
	t.Parallel()
	const (
		chosen = "noncomputable def w := Classical.choose ex\ntheorem target : 3 < w := "
		filled = "theorem ex : ∃ n : Nat, 3 < n := ⟪sorry|⟨4, by decide⟩⟫\n"
	)
	for text, reason := range map[string]string{
		filled + chosen + "⟪sorry|Classical.choose_spec ex⟫":                                    "",
		"def two : Fin 3 := ⟨2, ⟪sorry|by omega⟫⟩\ntheorem target : two.val = 2 := ⟪sorry|rfl⟫": "",
		"theorem target : [1, 2][1]'(⟪sorry|by decide⟫) = 2 := ⟪sorry|rfl⟫":                     "",
		filled + chosen + "sorry": "rests on sorry",
		"def two : Fin 3 := ⟨⟪2, sorry|1, by omega⟫⟩\ntheorem target : two.val = 1 := ⟪sorry|rfl⟫":                                          "another statement",
		"theorem no : 1 < 0 := sorry\ntheorem target : (⟨1, ⟪by have := no; omega|by omega⟫⟩ : Fin 2).val = 0 := by\n  have := no\n  omega": "rests on sorry",
	} {
		goal, proof := edited(text)
		outcome := verify.Reject
		if reason == "" {
			outcome = verify.Accept
		}
		t.Run(text, func(t *testing.T) { requireVerdict(t, outcome, reason, verdictOn(t, newChecker(), goal, proof)) })
	}
}

func TestAStatementThatNoProofCouldServeIsTheGoalsFault(t *testing.T) {
	t.Parallel()
	for text, reason := range map[string]string{
		"axiom Key : Type\ntheorem target (a b : Key) (h : a = b) : b = a := ⟪sorry|h.symm⟫":           "the axiom Key",
		"def p : Fin 9 := ⟨1, by native_decide⟩\ntheorem target : p = p := ⟪sorry|rfl⟫":                "compiled code",
		"def n : Nat := sorry\ntheorem target : n = n := ⟪sorry|rfl⟫":                                  "leaves open",
		"def two : Fin 3 := ⟨2, sorry⟩\ntheorem target : two.val = 2 := ⟪sorry|rfl⟫":                   "leaves open",
		"structure S where\n  h : [1][0]'⟪sorry|(by decide)⟫ = 1\ntheorem target : S := ⟪sorry|⟨rfl⟩⟫": "a `sorry` in S",
	} {
		t.Run(text, func(t *testing.T) {
			_, err := newChecker().Check(t.Context(), request(edited(text)))
			require.ErrorContains(t, err, reason)
			require.Equal(t, fault.Misuse, fault.StatusOf(err))
		})
	}
}
