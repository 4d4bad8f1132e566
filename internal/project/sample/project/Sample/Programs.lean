/-! Holes inside definitions and unfinished proofs. -/

/-- The next hour on a clock. -/
def tick (hour : Fin 24) : Fin 24 := ⟨(hour.val + 1) % 24, sorry⟩

/-- How many decimal digits `n` has. -/
def digits (n : Nat) : Nat :=
  if n < 10 then 1 else digits (n / 10) + 1
termination_by n
decreasing_by sorry

theorem de_morgan (p q : Bool) : (!(p && q)) = (!p || !q) := by
  sorry

theorem even_or_odd (n : Nat) : ∃ k, n = 2 * k ∨ n = 2 * k + 1 := by
  have remainder : n % 2 = 0 ∨ n % 2 = 1 := by sorry
  refine ⟨n / 2, ?_⟩
  sorry
