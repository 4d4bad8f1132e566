package check

import (
	"testing"

	"github.com/qedmesh/qedmesh/verify"
)

func TestOnlyTheGoalsOwnAxiomsCanBeAllowed(t *testing.T) {
	t.Parallel()
	const (
		assumed = "opaque size : Nat\naxiom small : size < 3\naxiom other : size < 2\n"
		target  = "theorem target : size < 4 := "
		native  = "theorem even : 10 % 2 = 0 := by native_decide\n"
	)
	checker := New(workers, nil, DefaultTimeout,
		"Lean.ofReduceBool", "Lean.trustCompiler", "even._native.native_decide.ax_1", "even._native.native_decide.ax_1_1", "lcProof", "small", "sorryAx")
	checker.runAnything = true // the judge has to hold alone
	for title, test := range map[string]struct {
		goal, proof string
		outcome     verify.Outcome
		reason      string
	}{
		"an allowed one":       {assumed + target + "sorry", assumed + target + "Nat.lt_succ_of_lt small", verify.Accept, ""},
		"another":              {assumed + target + "sorry", assumed + target + "by have := other; omega", verify.Reject, `add "other" to axioms`},
		"restated":             {assumed + target + "sorry", "opaque size : Nat\naxiom small : False\n" + target + "small.elim", verify.Reject, "not the goal's own"},
		"brought by a proof":   {"theorem target : False := sorry", "axiom small : False\ntheorem target : False := small", verify.Reject, "not the goal's own"},
		"below the goal":       {"theorem target : False := sorry\naxiom small : False", "axiom small : False\ntheorem target : False := small", verify.Reject, "not the goal's own"},
		"a theorem with sorry": {"theorem small : False := sorry\ntheorem target : False := sorry", "theorem small : False := sorry\ntheorem target : False := small", verify.Reject, "rests on sorry"},
		"native_decide":        {native + "theorem target : 10 % 2 = 0 := sorry", native + "theorem target : 10 % 2 = 0 := even", verify.Reject, "trusts compiled code"},
		"trustCompiler":        {"theorem target : True := sorry", "theorem target : True := Lean.trustCompiler", verify.Reject, "trusts compiled code"},
	} {
		t.Run(title, func(t *testing.T) {
			requireVerdict(t, test.outcome, test.reason, verdictOn(t, checker, test.goal, test.proof))
		})
	}
}
