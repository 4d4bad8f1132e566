import Mathlib
import Small

open Finset

theorem quotient (a b : ℤ) : a - 2 * b ∣ a ^ 3 - 8 * b ^ 3 := by sorry
theorem combination (a b : ℝ) (h : a + b = 3) (k : a - b = 1) : a * b = 2 := by sorry
theorem complex (z : ℂ) (h : z = 1 + Complex.I) : z ^ 2 - 2 * z = -2 := by sorry
theorem squares (a b : ℝ) : 12 * a * b ≤ 4 * a ^ 2 + 9 * b ^ 2 := by sorry
theorem products (a b : ℝ) (ha : 0 ≤ a) (hb : 0 < b) : a * b * (a + b) ≤ a ^ 3 + b ^ 3 := by sorry
theorem denial (a b : ℚ) (ha : 0 < a) (h : a * 0.5 < a * b) : 1 / 2 < b := by sorry
theorem naturals (m n : ℕ) (hm : 1 < m) (hn : 2 ≤ n) : m + n ≤ m * n := by sorry
theorem inverse (x : ℝ) (h : 0 < x) : 6 ≤ x + 9 / x := by sorry
theorem evident (x y : ℝ) (h : 0 < x) : 0 < x * (y ^ 2 + 1) := by sorry
theorem fractions (x : ℝ) (h : 1 < x) : 1 / (x - 1) - 1 / x = 1 / (x * (x - 1)) := by sorry
theorem constants : (2 / 3 : ℝ) ^ 2 < 1 / 2 := by sorry
theorem witness : ∃ x : ℝ, 0 < x ∧ 4 * x ^ 2 = 1 := by sorry
theorem residues (n : ℤ) : 10 ∣ n ^ 5 - n := by sorry
theorem natural_residues (n : ℕ) (h : n % 5 = 2) : 5 ∣ n ^ 2 + 1 := by sorry
theorem obstruction (x y : ℤ) : x ^ 2 - 5 * y ^ 2 ≠ 2 := by sorry
theorem few_values (x : ℤ) (h : x ^ 2 ≤ 3) : x ^ 3 = x := by sorry
theorem triangle (a b c : ℝ) : |a - c| ≤ |a - b| + |b - c| := by sorry
theorem absolute (x : ℝ) : 4 * |x| ≤ x ^ 2 + 4 := by sorry
theorem extremes (a b : ℝ) : min a b * max a b = a * b := by sorry
theorem means (a b : ℝ) (ha : 0 ≤ a) (hb : 0 ≤ b) : 2 * √(a * b) ≤ a + b := by sorry
theorem irrational : √3 < 7 / 4 := by sorry
theorem telescope (n : ℕ) : ∑ k ∈ range n, (1 : ℝ) / ((3 * k + 1) * (3 * k + 4)) = n / (3 * n + 1) := by sorry
theorem geometric (x : ℝ) (n : ℕ) : (x - 1) * ∑ k ∈ range n, x ^ k = x ^ n - 1 := by sorry
theorem powers (x : ℝ) (n : ℕ) : ∏ _k ∈ range n, (2 * x) = 2 ^ n * x ^ n := by sorry
theorem few_terms : ∑ k ∈ range 4, (k : ℝ) / 2 = 3 := by sorry
theorem last_resort (n : ℕ) : quadruple n = 4 * n := by sorry
