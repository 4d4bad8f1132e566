import Mathlib
import Mathlib.Broken

theorem combination (a b : ℝ) (h : a + b = 3) (k : a - b = 1) : a * b = 2 := by sorry
