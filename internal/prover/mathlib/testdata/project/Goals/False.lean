import Mathlib

theorem square_grows (x : ℝ) (h : 0 < x) : x ≤ x ^ 2 := by sorry
theorem root_of_square (x : ℝ) : max x 0 = |x| := by sorry
theorem freshman (z w : ℂ) : (z + w) ^ 2 = z ^ 2 + w ^ 2 := by sorry
