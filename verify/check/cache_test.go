package check

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// singleWorkers has one worker of each role, so every request meets the same processes.
func singleWorkers(t *testing.T) *worker.Pool {
	single, err := worker.NewPool(t.Context(), worker.Config{Toolchain: lean, Supervisor: &sandbox.Supervisor{}, Workers: 1})
	require.NoError(t, err)
	t.Cleanup(func() { _ = single.Close() })
	return single
}

// fromScratch checks a request in a module that no worker has seen, before a judge that recalls nothing.
func fromScratch(ctx context.Context, workers *worker.Pool, module string, r Request) (verify.Verdict, error) {
	inModule := func(context.Context, string, worker.Header) (worker.Setup, error) {
		return worker.Setup{Name: module}, nil
	}
	certificates, err := New(workers, inModule, DefaultTimeout).Certify(ctx, r)
	if early, ok := errors.AsType[earlyVerdict](err); ok {
		return verify.Verdict(early), nil
	} else if err != nil {
		return verify.Verdict{}, err
	}
	ruling, err := workers.Judge(ctx, certificates.Imports, worker.Case{Goal: certificates.Goal, Proof: certificates.Proof})
	return ruling.Verdict, err
}

func TestCachedAndUncachedVerdictsAgree(t *testing.T) {
	t.Parallel()
	const common = `namespace Box
open Nat
section
variable (k : Nat)
def size := 2
def grown := size + k
end
end Box
open Box
`
	const (
		proved   = common + "theorem small : size < 3 := by decide\n"
		admitted = common + "theorem small : size < 3 := sorry\n"
		assumed  = common + "axiom small : size < 3\n"
		target   = "theorem target : size < 4 := "
		useSmall = target + "Nat.lt_succ_of_lt small"
		faulty   = verify.Outcome("")
	)
	edited := func(old, new string) string { return strings.Replace(proved, old, new, 1) }
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	lines := []struct {
		goal, proof string
		want        verify.Outcome
	}{
		{proved, proved + useSmall, verify.Accept},
		{crlf(proved), "-- once more\n" + proved + useSmall, verify.Accept},
		{proved, crlf(proved) + target + "sorry", verify.Reject},
		// What one line has proved is still open in another.
		{admitted, proved + useSmall, verify.Accept},
		{admitted, admitted + useSmall, verify.Reject},
		{assumed, assumed + useSmall, verify.Reject},
		// Names that mean something else.
		{edited("size := 2", "size := 1"), edited("size := 2", "size := 1") + useSmall, verify.Accept},
		{edited("size := 2", "size := 1"), proved + useSmall, verify.Reject},
		{common, edited("size := 2", "size := 0") + useSmall, verify.Reject},
		{edited("size := 2", "size := 9"), proved + useSmall, faulty},
		// A helper is gone by the next line.
		{common, proved + "instance anything : LT Nat := ⟨fun _ _ => True⟩\n" + target + "trivial", verify.Reject},
		{common, common + useSmall, verify.Reject},
		{common, common + target + "trivial.elim", verify.Reject},
		// The goal's last command goes on in the proof's file.
		{proved, proved + "  skip; run_tac pure ()\n" + useSmall, verify.Reject},
		{proved + "def more := 1\n", proved + "def more := 1\n  + 1\nexample : more = 2 := rfl\n" + useSmall, verify.Accept},
		// Only this line's goal vouches for a command.
		{"#guard true\n" + proved, "#guard true\n" + proved + useSmall, verify.Accept},
		{proved, "#guard true\n" + proved + useSmall, verify.Reject},
		{proved + "#guard nope\n", proved + useSmall, faulty},
	}
	single := singleWorkers(t)
	uncached := make([]string, len(lines))
	for i, line := range lines {
		verdict, err := fromScratch(t.Context(), single, fmt.Sprint("Alone", i), request(line.goal+target+"sorry", line.proof))
		require.Equal(t, line.want, verdict.Outcome, "%d: %v %v", i, verdict, err)
		uncached[i] = fmt.Sprint(verdict, err)
	}
	order := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		c := New(single, nil, DefaultTimeout)
		for _, i := range order.Perm(len(lines)) {
			verdict, err := c.Check(t.Context(), request(lines[i].goal+target+"sorry", lines[i].proof))
			require.Equal(t, uncached[i], fmt.Sprint(verdict, err), i)
		}
	}
}

func TestSharedPreambleIsElaboratedOnce(t *testing.T) {
	t.Parallel()
	const failsTheSecondTime = `#eval show IO Unit from do
  if (← IO.stdGenRef.swap ⟨7, 7⟩).s1 == 7 then throw (.userError "again")
`
	c := New(singleWorkers(t), nil, DefaultTimeout)
	for n := range 100 {
		statement := fmt.Sprintf("%stheorem target : %d = %[2]d := ", failsTheSecondTime, n)
		requireVerdict(t, verify.Accept, "", verdictOn(t, c, statement+"sorry", statement+"rfl"))
	}

	// Nor is an accepted lemma's proof sent again, unless the judge does not know it.
	const statement = "theorem step (a b : Nat) (h : a < b) : 2 * a + 1 < 2 * b := by omega\ntheorem target : 3 < 4 := "
	r := request(statement+"sorry", statement+"step 1 2 (by decide)")
	requireVerdict(t, verify.Accept, "", verdictOn(t, c, r.Goal.Text, r.Proof.Text))
	require.NoError(t, c.elaborate(t.Context(), r, func(e *elaboration) error {
		abridged, err := e.export(t.Context(), true)
		require.NoError(t, err)
		whole, err := e.export(t.Context(), false)
		require.NoError(t, err)
		require.Less(t, len(abridged), len(whole)/4)
		for recall, want := range map[bool]verify.Outcome{true: verify.Accept, false: verify.Reject} {
			ruling, err := c.workers.Judge(t.Context(), e.imports, worker.Case{Goal: e.goal, Proof: abridged, Recall: recall})
			require.NoError(t, err)
			requireVerdict(t, want, "", ruling.Verdict)
		}
		verdict, err := New(singleWorkers(t), nil, DefaultTimeout).judge(t.Context(), e)
		requireVerdict(t, verify.Accept, "", verdict)
		return err
	}))
}

func TestJudgeRecallsNothingFalse(t *testing.T) {
	t.Parallel()
	define := func(f *forgery, proposition string) {
		f.record(tagDefinition, f.name("_proof.p"), 0, f.term(tagSort, level(0)), f.constant(proposition), 1)
	}
	proveP := func(f *forgery, proof term) {
		f.record(tagTheorem, f.name("_proof.holds"), 0, f.constant("_proof.p"), proof)
	}
	leftOut := func(f *forgery) term { return f.term(tagSort, level(0)) }
	single := singleWorkers(t)
	for i, step := range []struct {
		goal    string
		declare func(f *forgery)
		want    verify.Outcome
	}{
		{"True", func(f *forgery) { define(f, "True"); proveP(f, leftOut(f)) }, verify.Reject},
		{"True", func(f *forgery) { define(f, "True"); proveP(f, f.constant("True.intro")) }, verify.Accept},
		{"True", func(f *forgery) { define(f, "True"); proveP(f, leftOut(f)) }, verify.Accept},
		{"True", func(f *forgery) { define(f, "True"); proveP(f, f.constant("Nat.zero")) }, verify.Reject},
		{"False", func(f *forgery) { define(f, "False"); proveP(f, leftOut(f)) }, verify.Reject},
		{"False", func(f *forgery) { define(f, "False"); proveP(f, f.constant("True.intro")) }, verify.Reject},
		{"False", func(f *forgery) { define(f, "True"); proveP(f, leftOut(f)); define(f, "False") }, verify.Reject},
	} {
		f := newForgery()
		step.declare(f)
		proof := f.prove(f.constant(step.goal), f.constant("_proof.holds"))
		ruling, err := single.Judge(t.Context(), initOnly, worker.Case{Goal: goalOf(step.goal), Proof: proof, Recall: true})
		require.NoError(t, err)
		require.Equal(t, step.want, ruling.Outcome, "%d: %s", i, ruling.Reason)
	}
}
