import Mathlib

/-! Goals that the weekly workflow has to prove, with Mathlib's linters on. -/

namespace Weekly

theorem two_mul_le_sq_add_sq (a b : ℝ) : 2 * a * b ≤ a ^ 2 + b ^ 2 := by
  sorry

theorem sq_sub_sq_of_add_eq_one (a b : ℝ) (h : a + b = 1) : a ^ 2 - b ^ 2 = a - b := by
  sorry

theorem sum_range_odd (n : ℕ) : ∑ i ∈ Finset.range n, (2 * i + 1) = n ^ 2 := by
  sorry

theorem sq_add_one_pos (x : ℝ) : 0 < x ^ 2 + 1 := by
  sorry

theorem inter_subset_union_of_any (s t : Set ℕ) : s ∩ t ⊆ s ∪ t := by
  sorry

/-- The sum of a list, by recursion. -/
def total : List ℕ → ℕ
  | [] => 0
  | n :: rest => n + total rest

theorem total_append (a b : List ℕ) : total (a ++ b) = total a + total b := by
  sorry

end Weekly
