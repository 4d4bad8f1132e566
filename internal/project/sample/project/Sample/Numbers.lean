/-! Facts about natural numbers and integers. -/

theorem parity_of_successor (n : Nat) : (n + 1) % 2 ≠ n % 2 := by
  sorry

theorem midpoint_between (a b : Nat) (h : a ≤ b) : a ≤ (a + b) / 2 ∧ (a + b) / 2 ≤ b := by
  sorry

theorem no_change_for_seven (threes fives : Nat) : 3 * threes + 5 * fives ≠ 7 := by
  sorry

theorem difference_of_squares (a b : Int) : (a + b) * (a - b) = a ^ 2 - b ^ 2 := by
  sorry

theorem taxicab : 1 ^ 3 + 12 ^ 3 = 9 ^ 3 + 10 ^ 3 := sorry

theorem fermat_five_is_composite : (2 ^ 32 + 1) % 641 = 0 := by
  sorry

theorem min_add_max (a b : Int) : min a b + max a b = a + b := by
  sorry

theorem below_power_of_three (n : Nat) : 2 * n < 3 ^ n := by
  sorry
