package check

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
	"github.com/qedmesh/qedmesh/verify/worker"
)

var initOnly = worker.Imports{Header: worker.ParseHeader("")}

func TestJudgeOnForgedCertificates(t *testing.T) {
	t.Parallel()
	for title, test := range map[string]struct {
		forge   func(f *forgery) []byte
		outcome verify.Outcome
		reason  string
	}{
		"an honest one": {func(f *forgery) []byte { return f.proveTrue(f.constant("Nat"), f.natural("\x07")) }, verify.Accept, ""},
		"nothing":       {func(*forgery) []byte { return nil }, verify.Reject, "malformed"},
		"a newer one":   {func(*forgery) []byte { return []byte("QED\x02") }, verify.Undecided, "upgrade"},
		"a goal":        {func(*forgery) []byte { return goalOf("True") }, verify.Reject, "holds no proof"},
		"a huge one":    {func(*forgery) []byte { return make([]byte, worker.MaxCertificate+1) }, verify.Undecided, "limit"},
		"bytes after the claim": {func(f *forgery) []byte {
			return append(f.prove(f.constant("True"), f.constant("True.intro")), 0)
		}, verify.Reject, "bytes follow"},
		"a count with nothing behind it": {func(f *forgery) []byte {
			f.record(tagConstant, name(0), 1<<62)
			return f.bytes
		}, verify.Reject, "ends early"},
		"a loose variable": {func(f *forgery) []byte {
			return f.prove(f.constant("True"), f.term(tagBoundVariable, 3))
		}, verify.Reject, "kernel"},
		"a theorem that is its own proof": {func(f *forgery) []byte {
			f.record(tagTheorem, f.name("_proof.loop"), 0, f.constant("True"), f.constant("_proof.loop"))
			return f.prove(f.constant("True"), f.constant("_proof.loop"))
		}, verify.Reject, "uses loop"},
		"a declaration under a name of the kernel's": {func(f *forgery) []byte {
			f.record(tagDefinition, f.name("Nat.fresh"), 0, f.constant("Nat"), f.natural(""), 1)
			return f.prove(f.constant("True"), f.constant("True.intro"))
		}, verify.Reject, "outside its own namespace"},
		"compiled code": {func(f *forgery) []byte {
			return f.proveTrue(f.constant("Bool"), f.apply(f.constant("Lean.reduceBool"), f.constant("Bool.true")))
		}, verify.Reject, "Lean.trustCompiler"},
		"an unsafe import": {func(f *forgery) []byte {
			return f.prove(f.constant("True"), f.apply(f.constant("unsafeCast", level(0), level(0)),
				f.constant("True"), f.constant("True"), f.constant("True.intro")))
		}, verify.Reject, "unsafe"},
		"a projection of the wrong structure": {func(f *forgery) []byte {
			return f.prove(f.constant("True"), f.term(tagProjection, f.name("And"), 0, f.constant("True.intro")))
		}, verify.Reject, "ill-typed"},
		"levels that double sixty times": {func(f *forgery) []byte {
			u := f.level(tagLevelParam, f.name("u"))
			for range 60 {
				u = f.level(tagLevelMax, u, u)
			}
			return f.proveTrue(f.term(tagSort, u), f.constant("True"))
		}, verify.Undecided, "universe level"},
		"a term a million deep": {func(f *forgery) []byte {
			successor, n := f.constant("Nat.succ"), f.natural("")
			for range 1_000_000 {
				n = f.apply(successor, n)
			}
			return f.proveTrue(f.constant("Nat"), n)
		}, verify.Undecided, "depth"},
		"a name of megabytes": {func(f *forgery) []byte {
			return f.prove(f.constant("True"), f.constant(string(bytes.Repeat([]byte("a"), 1<<20))))
		}, verify.Undecided, "name"},
		"a power that fills the memory": {func(f *forgery) []byte {
			large := f.apply(f.constant("Nat.pow"), f.natural("\x03"), f.natural("\xff\xff\xff"))
			huge := f.apply(f.constant("Nat.pow"), large, f.natural("\xff"))
			one, nat := f.level(tagLevelSucc, level(0)), f.constant("Nat")
			return f.proveTrue(f.apply(f.constant("Eq", one), nat, huge, large), f.apply(f.constant("Eq.refl", one), nat, large))
		}, verify.Undecided, ""},
	} {
		limits := sandbox.Limits{CPU: 2 * time.Second, Memory: 300 << 20}
		verdict, err := workers.Judge(t.Context(), initOnly, worker.Case{Goal: goalOf("True"), Proof: test.forge(newForgery()), Limits: limits})
		require.NoError(t, err, title)
		require.Equal(t, test.outcome, verdict.Outcome, "%s: %s", title, verdict.Reason)
		require.Contains(t, verdict.Reason, test.reason, title)
	}
}

const preamble = `structure Pair (α : Type u) where (left right : α)
inductive Tree | node (label : String) (children : List Tree)
opaque secret : Nat
def Pair.swap (p : Pair α) : Pair α := let l := p.1; ⟨p.2, l⟩
`

// realCertificates uses every kind of record that an honest proof can have.
func realCertificates(t testing.TB) Certificates {
	const statement = `theorem target (p : Pair α) (t : Tree) : p.swap.swap = p ∧ t = t ∧ secret = secret ∧ 0 ≠ 18446744073709551617 := `
	certificates, err := newChecker().Certify(t.Context(), request(preamble+statement+"sorry", preamble+`
inductive Own | mk (text : String)
private theorem own : Own.mk "é" = .mk "é" := rfl
`+statement+`have := own; ⟨rfl, by cases t; rfl, rfl, by decide⟩`))
	require.NoError(t, err)
	return certificates
}

// requireNoProofOfFalse gives any bytes to the judge, which must answer by itself, and not accept.
func requireNoProofOfFalse(t *testing.T, asserter require.TestingT, goal, proof []byte) {
	verdict, err := workers.Judge(t.Context(), initOnly, worker.Case{Goal: goal, Proof: proof})
	require.NoError(asserter, err)
	require.NotEqual(asserter, verify.Accept, verdict.Outcome)
	require.NotContains(asserter, verdict.Reason, worker.ErrDied.Error())
}

// falseGoal has the declarations of a real goal, and a false statement.
func falseGoal(t testing.TB) []byte {
	const goal = preamble + `theorem target (p : Pair α) (t : Tree) : p.swap.swap = p ∧ t ≠ t ∧ secret = 0 := sorry`
	certificates, err := newChecker().Certify(t.Context(), request(goal, goal))
	require.NoError(t, err)
	return certificates.Goal
}

func FuzzCertificate(f *testing.F) {
	real, goal := realCertificates(f), falseGoal(f)
	f.Add(real.Proof)
	f.Add(real.Goal)
	f.Fuzz(func(t *testing.T, proof []byte) { requireNoProofOfFalse(t, t, goal, proof) })
}

func TestAlteredCertificatesProveNothingFalse(t *testing.T) {
	t.Parallel()
	real, goal := realCertificates(t), falseGoal(t)
	verdict, err := workers.Judge(t.Context(), real.Imports, worker.Case{Goal: real.Goal, Proof: real.Proof})
	require.NoError(t, err)
	requireVerdict(t, verify.Accept, "", verdict.Verdict)
	rapid.Check(t, func(r *rapid.T) {
		altered := bytes.Clone(real.Proof)
		for range rapid.IntRange(1, 3).Draw(r, "changes") {
			altered[rapid.IntRange(0, len(altered)-1).Draw(r, "position")] = rapid.ByteMax(40).Draw(r, "byte")
		}
		requireNoProofOfFalse(t, r, goal, altered)
	})
}

func TestCertificatesOutliveUnrelatedEdits(t *testing.T) {
	t.Parallel()
	const statement = "theorem target (n : Nat) : (match n with | 0 => 1 | k + 1 => k + 1) > 0 := "
	before, err := newChecker().Certify(t.Context(), request(statement+"sorry", statement+"by split <;> omega"))
	require.NoError(t, err)
	edited := "def other (n : Nat) : Nat := match n with | 0 => 1 | k + 1 => k\n" + statement + "sorry"
	after, err := newChecker().Certify(t.Context(), request(edited, edited))
	require.NoError(t, err)
	require.NotEqual(t, before.Goal, after.Goal, "the statement now uses the other's matcher")
	verdict, err := workers.Judge(t.Context(), initOnly, worker.Case{Goal: after.Goal, Proof: before.Proof})
	require.NoError(t, err)
	requireVerdict(t, verify.Accept, "", verdict.Verdict)
}

func TestMemoryIsFlatOverManyRequests(t *testing.T) {
	t.Parallel()
	supervisor := &sandbox.Supervisor{}
	judges, err := worker.NewPool(t.Context(), worker.Config{Toolchain: lean, Supervisor: supervisor})
	require.NoError(t, err)
	defer func() { _ = judges.Close() }()
	real := realCertificates(t)
	memoryAfter := func(requests int) uint64 {
		for range requests / 2 {
			verdict, err := judges.Judge(t.Context(), initOnly, worker.Case{Goal: real.Goal, Proof: real.Proof})
			require.NoError(t, err)
			requireVerdict(t, verify.Accept, "", verdict.Verdict)
			verdict, err = judges.Judge(t.Context(), initOnly, worker.Case{Goal: goalOf("False"), Proof: real.Proof})
			require.NoError(t, err)
			require.Equal(t, verify.Reject, verdict.Outcome)
		}
		return supervisor.Usage().Memory
	}
	warm := memoryAfter(200)
	groups := supervisor.Groups()
	last := memoryAfter(1800)
	require.Equal(t, groups, supervisor.Groups(), "one judge answered them all")
	require.Less(t, last, uint64(150<<20))
	require.Less(t, last, warm+10<<20)
}
