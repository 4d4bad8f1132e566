// Package mathlib lists the moves that the tactic lane writes with Mathlib's tactics and
// lemmas. Mathlib changes often, so each has a tiny goal on which it must first work in
// the user's own imports.
package mathlib

import (
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/internal/project"
)

// Move names a way to use Mathlib.
type Move string

// The moves.
const (
	Ring              Move = "ring"
	LinearCombination Move = "linear_combination"
	Linarith          Move = "linarith"
	Nlinarith         Move = "nlinarith"
	Inverses          Move = "inverses"
	Positivity        Move = "positivity"
	Field             Move = "field"
	NormNum           Move = "norm_num"
	NormNumAt         Move = "norm_num at"
	PushCast          Move = "push_cast"
	PushNot           Move = "push Not"
	IntervalCases     Move = "interval_cases"
	IntegerZMod       Move = "ZMod for ℤ"
	NaturalZMod       Move = "ZMod for ℕ"
	AbsCases          Move = "abs_cases"
	MinMaxCases       Move = "min_cases, max_cases"
	SquareRoots       Move = "Real.sq_sqrt"
	ImaginaryUnit     Move = "Complex.I_sq"
)

// selfChecks holds a tiny theorem for each move, whose proof uses each name and form that the move does.
// The statements use the smallest type that will do, so that they need few imports.
var selfChecks = map[Move]struct{ Statement, Proof string }{
	Ring:              {"(a b : Int) : (a + b) * (a - b) = a ^ 2 - b ^ 2", "ring"},
	LinearCombination: {"(a b : Int) (h : a + b = 1) (k : b - a = 3) : a ^ 2 - b ^ 2 = -3", "linear_combination (a - b) * h - k"},
	Linarith: {
		"(a b : Int) (ha : 0 ≤ a) (h : a ≤ b) : a ^ 2 + a * b ≤ 2 * b ^ 2",
		"linarith [sq_nonneg (a - b), mul_nonneg ha (sub_nonneg.2 h)]"},
	Nlinarith: {
		"(a b c : Rat) (ha : 0 < a) (h : a < b) (hc : a * a ≤ c * b) : 0 < c",
		"nlinarith [mul_pos ha ha, mul_pos ha (sub_pos.2 h), mul_nonneg ha.le (by linarith : 0 ≤ b)]"},
	Inverses: {
		"(x : Rat) (h : 0 < x) : 0 < 2 / x + x * x⁻¹ - 1",
		"have : 0 < x⁻¹ := inv_pos.2 (by linarith)\n" +
			"have hinv : x * x⁻¹ = 1 := mul_inv_cancel₀ (ne_of_gt (by linarith))\n" +
			"simp only [div_eq_mul_inv] at *\nlinarith"},
	Positivity:    {"(a b : Int) (h : 0 < a) : 0 < a + b ^ 2", "positivity"},
	Field:         {"(x : Rat) (h : 0 < x) : 1 / x - 1 / (x + 1) = 1 / (x * (x + 1))", "field"},
	NormNum:       {": (1 / 2 : Rat) ^ 2 < 1 / 3", "norm_num"},
	NormNumAt:     {"(h : (1 / 2 : Rat) < 1 / 3) : False", "norm_num at h"},
	PushCast:      {"(n : Nat) : ((2 * n + 1 : Nat) : Rat) = 1 + n + n", "push_cast\nring"},
	PushNot:       {"(f : Nat → Int) (h : ¬∀ n, f n ≤ 0) : ∃ n, 0 < f n", "push Not at h\nexact h"},
	IntervalCases: {"(x : Int) (low : -1 ≤ x) (high : x < 2) (h : x ≠ 0) : x * x = 1", "interval_cases x <;> revert h <;> decide"},
	IntegerZMod: {
		"(a b : Int) (h : a % 3 = 1) (k : b = a + 1) : 3 ∣ a ^ 2 - 1",
		"have key : ∀ a b : ZMod 3, a = 1 → b = a + 1 → a ^ 2 - 1 = 0 := by decide\n" +
			"have h1 := (ZMod.intCast_eq_intCast_iff' _ 1 3).mpr h\n" +
			"have h2 := congrArg (Int.cast : Int → ZMod 3) k\n" +
			"refine (ZMod.intCast_zmod_eq_zero_iff_dvd _ 3).mp ?_\n" +
			"push_cast at h1 h2 ⊢\nexact key a b h1 h2"},
	NaturalZMod: {
		"(a b : Nat) (h : a % 3 = 1) (k : b = a + 1) : 3 ∣ a ^ 2 + 2",
		"have key : ∀ a b : ZMod 3, a = 1 → b = a + 1 → a ^ 2 + 2 = 0 := by decide\n" +
			"have h1 := (ZMod.natCast_eq_natCast_iff' _ 1 3).mpr h\n" +
			"have h2 := congrArg (Nat.cast : Nat → ZMod 3) k\n" +
			"refine (ZMod.natCast_eq_zero_iff _ 3).mp ?_\n" +
			"push_cast at h1 h2 ⊢\nexact key a b h1 h2"},
	AbsCases:      {"(a : Int) : -a ≤ |a|", "rcases abs_cases a with ⟨h, hs⟩ | ⟨h, hs⟩ <;> omega"},
	MinMaxCases:   {"(a b : Rat) : min a b ≤ max a b", "rcases min_cases a b with h | h <;> rcases max_cases a b with k | k <;> linarith"},
	SquareRoots:   {"(x : ℝ) (h : 0 ≤ x) : 0 ≤ √x ∧ √x ^ 2 = x", "exact ⟨Real.sqrt_nonneg x, Real.sq_sqrt h⟩"},
	ImaginaryUnit: {": Complex.I ^ 2 = -1", "exact Complex.I_sq"},
}

// Moves lists them all, by name.
func Moves() []Move { return slices.Sorted(maps.Keys(selfChecks)) }

// SelfCheck returns the theorem that the move has to prove before it is used.
func (m Move) SelfCheck() project.SelfCheck { return selfChecks[m] }

// SelfChecks lists those of all the moves.
func SelfChecks() (checks []project.SelfCheck) {
	for _, move := range Moves() {
		checks = append(checks, move.SelfCheck())
	}
	return checks
}
