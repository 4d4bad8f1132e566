package check

import (
	"testing"

	"github.com/qedmesh/qedmesh/verify"
)

// The Lean that is tested, 4.33.0, has a flawed kernel.
func TestAFlawedKernelTakesOnlyPlainTypesFromAProof(t *testing.T) {
	t.Parallel()
	const cast = "def Cast (h : 0 = 0) (s : Type) : Type := Eq.rec (motive := fun _ _ => Type) s h\n"
	const use = "\n" + trivialTarget + "(fun _ : Option T => trivial) none"
	for helper, want := range map[string]verify.Outcome{
		"structure T where (s : String) (n : Nat) (h : 0 < n / 2 ∧ 3 ∣ n) (k : n % 2 ≠ 0)": verify.Accept,
		"inductive T | node (children : List (Nat × T))":                                   verify.Accept,
		"inductive T | make (h : 0 = 0) (field : Cast h Nat)":                              verify.Undecided,
		"inductive T | make (field : Nat → id (Cast rfl Nat))":                             verify.Undecided,
		"inductive T | node (children : List (Cast rfl Nat → T))":                          verify.Undecided,
	} {
		reason := map[verify.Outcome]string{verify.Undecided: "computed by a recursor"}[want]
		verdict := verdictOn(t, newChecker(), cast+trivialTarget+"sorry", cast+helper+use)
		t.Run(helper, func(t *testing.T) { requireVerdict(t, want, reason, verdict) })
	}

	const ofTheGoal = cast + "inductive T | make (h : 0 = 0) (field : Cast h Nat)\ntheorem target (_ : T) : True := "
	requireVerdict(t, verify.Accept, "", verdictOn(t, newChecker(), ofTheGoal+"sorry", ofTheGoal+"trivial"))
}
