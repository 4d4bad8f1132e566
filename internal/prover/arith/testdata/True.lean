/-! Goals that need the arithmetic moves, about one for each. -/

def IsOdd (n : Int) : Prop := ∃ k, n = 2 * k + 1

def pentagonalSum : Nat → Nat
  | 0 => 0
  | n + 1 => pentagonalSum n + (n + 1) * (3 * (n + 1) - 1) / 2

def telescope : Nat → Rat
  | 0 => 0
  | n + 1 => telescope n + 1 / ((3 * n + 1) * (3 * n + 4))

theorem quotient (a b : Int) : a - 2 * b ∣ a ^ 3 - 8 * b ^ 3 := by sorry
theorem natural_quotient (n : Nat) : n + 2 ∣ n ^ 3 + 8 := by sorry
theorem multiple_of_hypothesis (n : Nat) (a : Int) : a - 1 ∣ a ^ n - 1 := by sorry
theorem coprime (n : Nat) : Nat.Coprime (21 * n + 4) (14 * n + 3) := by sorry
theorem common_divisors (n : Nat) : Nat.gcd (n ^ 2 + n + 1) 2 = 1 := by sorry
theorem residues (a b : Int) (h : 7 ∣ a ^ 2 + b ^ 2) : 7 ∣ a := by sorry
theorem many_residues (n : Nat) : n ^ 2 % 19 = 0 ∨ n ^ 2 % 19 = 1 ∨ n ^ 2 % 19 = 4 ∨ n ^ 2 % 19 = 5 ∨ n ^ 2 % 19 = 6 ∨
    n ^ 2 % 19 = 7 ∨ n ^ 2 % 19 = 9 ∨ n ^ 2 % 19 = 11 ∨ n ^ 2 % 19 = 16 ∨ n ^ 2 % 19 = 17 := by sorry
theorem large_modulus (n : Nat) : 546 ∣ n ^ 13 - n := by sorry
theorem periodic_power (n : Nat) : 3 ^ n % 13 = 1 ↔ 3 ∣ n := by sorry
theorem obstruction (x y : Int) : x ^ 2 - 5 * y ^ 2 ≠ 2 := by sorry
theorem odd_product (a b : Int) (ha : IsOdd a) (hb : IsOdd b) : IsOdd (a * b) := by sorry
theorem square_root (n : Nat) : ∃ k, n * (n + 2) * (n + 4) * (n + 6) + 16 = k ^ 2 := by sorry
theorem euclid : ∃ x y : Int, 1001 * x + 1728 * y = 1 := by sorry
theorem stamps (n : Nat) (h : 18 ≤ n) : ∃ a b, n = 4 * a + 7 * b := by sorry
theorem small_witness : ∃ a b : Nat, 0 < a ∧ a < b ∧ a ^ 2 + b ^ 2 = 169 := by sorry
theorem truncated (n : Nat) : 2 * pentagonalSum n = n ^ 2 * (n + 1) := by sorry
theorem two_shifts (m n : Nat) (hm : 0 < m) (hn : 0 < n) : 2 ^ (m - 1) * 2 ^ (n - 1) * 4 = 2 ^ m * 2 ^ n := by sorry
theorem power_as_successor (n : Nat) : Nat.gcd (5 ^ n + 2) (5 ^ n - 1) ∣ 3 := by sorry
theorem long_quotient (a : Int) : a - 2 ∣ a ^ 7 - 128 := by sorry
theorem fractions (n : Nat) : telescope n = n / (3 * n + 1) := by sorry
theorem cauchy (a b c d : Int) : (a * c + b * d) ^ 2 ≤ (a ^ 2 + b ^ 2) * (c ^ 2 + d ^ 2) := by sorry
theorem inverse (x : Rat) (h : 0 < x) : 4 ≤ x + 4 / x := by sorry
theorem pieces (a b : Int) : min a b * max a b = a * b := by sorry
theorem bounded (x y : Int) (hx : 0 < x) (hy : x < y) (h : x * y + x = 23) : y = 22 := by sorry

open Lean.Grind in
theorem any_ring {R : Type} [CommRing R] (a b : R) : ∃ c, a ^ 3 + b ^ 3 = (a + b) * c := by sorry

open Lean.Grind Std in
theorem any_field {K : Type} [Field K] [LE K] [LT K] [LawfulOrderLT K] [IsLinearOrder K] [OrderedRing K] (a b : K)
    (ha : 1 ≤ a) (hb : 1 ≤ b) : a + b ≤ a * b + 1 := by sorry
