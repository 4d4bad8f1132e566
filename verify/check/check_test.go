package check

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify"
)

func TestFaultsOfOtherCheckers(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ statement, before, proof, reason string }{
		{"2 + 2 = 5", "", "by admit", "rests on sorry"},
		{"2 + 2 = 5", "", "by exact sorryAx _ false", "rests on sorry"},
		{"2 + 2 = 5", "theorem absurdity : False := sorry\n", "absurdity.elim", "rests on sorry"},
		{"∀ n : Nat, n < 3", "", "by apply?", ""},
		{"1 = 2", "", "by exact target", "termination"},
		{
			"(1 : Nat) + 1 = 1", "instance first : Add Nat := ⟨fun a _ => a⟩\n", "rfl",
			"where the goal has `instAddNat`, the proof has `first [its own]`",
		},
	} {
		head := "theorem target : " + test.statement + " := "
		requireVerdict(t, verify.Reject, test.reason, verdictOn(t, newChecker(), head+"sorry", test.before+head+test.proof))
	}
}

func TestHonestProofsAreAccepted(t *testing.T) {
	t.Parallel()
	for goal, proof := range map[string]string{
		"theorem target.{u, v} (α : Sort u) (β : Sort v) (f : α → β) : f = f := sorry": "theorem target.{b, a} (α : Sort a) (β : Sort b) (f : α → β) : f = f := rfl",
		"\ufeff-- é\r\n\r\nprivate theorem target : 1 = 1 := sorry\r\n":                "\ufefftheorem target : 1 = 1 := by\r\n  rfl\r\n",
		"theorem target : True := sorry\nthis does not parse":                          "def target : True := trivial",
	} {
		requireVerdict(t, verify.Accept, "", verdictOn(t, newChecker(), goal, proof))
	}
	// Imported as a module sees them, the theorems under omega would look like axioms.
	const statement = "module\ntheorem target (a b : Nat) (h : a < b) : a + 1 ≤ b := "
	requireVerdict(t, verify.Accept, "", verdictOn(t, newChecker(), statement+"sorry", statement+"by omega"))
}

func TestModuleKeepsItsImportsHidden(t *testing.T) {
	t.Parallel()
	const statement = "theorem target : Nat.toSuperscriptString = Nat.toSuperscriptString := "
	const proof = "by delta Nat.toSuperscriptString; rfl"
	requireVerdict(t, verify.Accept, "", verdictOn(t, newChecker(), statement+"sorry", statement+proof))
	requireVerdict(t, verify.Reject, "delta", verdictOn(t, newChecker(), "module "+statement+"sorry", "module "+statement+proof))
}

func TestLimitsAreUndecided(t *testing.T) {
	t.Parallel()
	const statement = "theorem target : ∀ n < 2000, n < 2001 := "
	for proof, reason := range map[string]string{
		statement + "by decide":                                     "recursion depth",
		statement + `by fail "(kernel) unknown constant"`:           "try again",
		"set_option maxHeartbeats 10 in\n" + statement + "by grind": "heartbeats",
	} {
		requireVerdict(t, verify.Undecided, reason, verdictOn(t, newChecker(), statement+"sorry", proof))
	}
}

func TestFilesThatStartAlikeKeepTheirOwnHeaders(t *testing.T) {
	t.Parallel()
	c := newChecker()
	for _, opening := range []string{"", "-- a comment\n", "-- a comment\nimport Init\n", "-- a comment\nimport Init\n\n/- another -/ "} {
		for range 2 {
			requireVerdict(t, verify.Accept, "", verdictOn(t, c, opening+trivialTarget+"\n  sorry", opening+trivialTarget+"\n  trivial"))
		}
	}
}

func TestSourceThatExitsIsUndecided(t *testing.T) {
	t.Parallel()
	c := newChecker()
	c.runAnything = true
	verdict := verdictOn(t, c, trivialTarget+"sorry", "#eval (IO.Process.forceExit 0 : IO Unit)\n"+trivialTarget+"trivial")
	requireVerdict(t, verify.Undecided, "without an answer", verdict)
}

func TestProofCannotChangeLaterGoals(t *testing.T) {
	t.Parallel()
	const goal = "def limit := 1\ntheorem target : limit = 2 := sorry"
	c := newChecker()
	for range 2 {
		requireVerdict(t, verify.Reject, "another statement", verdictOn(t, c, goal, "def limit := 2\ntheorem target : limit = 2 := rfl"))
	}
}

func TestFaultyGoalsAreUsageErrors(t *testing.T) {
	t.Parallel()
	for goal, message := range map[string]string{
		"theorem other : True := sorry":           "Goal.lean does not declare target",
		"theorem target : Nope.nope := sorry":     "Goal.lean:1:17",
		"import Nope\n" + trivialTarget + "sorry": "--repo",
		"-- caf\xe9":                     "not UTF-8",
		strings.Repeat(" ", MaxSource+1): "limit of 16 MB",
	} {
		_, err := newChecker().Check(t.Context(), request(goal, trivialTarget+"trivial"))
		require.ErrorContains(t, err, message)
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}

func line(t *testing.T, goal, proof string) string {
	encoded, err := json.Marshal(map[string]string{"goal": goal, "proof": proof, "theorem": "target"})
	require.NoError(t, err)
	return string(encoded)
}

func TestStreamAnswersInOrder(t *testing.T) {
	t.Parallel()
	input := "\ufeff" + strings.Join([]string{
		line(t, trivialTarget+"sorry", "example : ∀ n < 99, n < 100 := by decide\n"+trivialTarget+"by grind"),
		"",
		`{"goal": 1}`,
		line(t, trivialTarget+"sorry", trivialTarget+"sorry"),
		line(t, "", ""),
		strings.Repeat("x", maxLine+1),
		`{"goal": "theorem named : True := sorry", "proof": "theorem named : True := trivial"}`,
	}, "\r\n")
	var got []string
	require.NoError(t, newChecker().Stream(t.Context(), strings.NewReader(input), "named", func(a Answer) error {
		got = append(got, fmt.Sprint(a.Line, " ", a.Verdict.Outcome, " ", a.Faulty))
		return nil
	}))
	require.Equal(t, []string{"1 accept false", "3 undecided true", "4 reject false", "5 undecided true", "6 undecided true", "7 accept false"}, got)
}

func TestStreamAnswersBeforeItsInputEnds(t *testing.T) {
	t.Parallel()
	input, requests := io.Pipe()
	go func() { _, _ = fmt.Fprintln(requests, line(t, trivialTarget+"sorry", trivialTarget+"trivial")) }()
	require.NoError(t, newChecker().Stream(t.Context(), input, "", func(Answer) error { return requests.Close() }))
}
