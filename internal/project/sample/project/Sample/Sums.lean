/-! Closed forms of recursively defined sums. -/

/-- `sumBelow f n` is `f 0 + … + f (n - 1)`. -/
def sumBelow (f : Nat → Nat) : Nat → Nat
  | 0 => 0
  | n + 1 => sumBelow f n + f n

/-- The moves that the Tower of Hanoi takes. -/
def hanoi : Nat → Nat
  | 0 => 0
  | n + 1 => 2 * hanoi n + 1

theorem gauss (n : Nat) : 2 * sumBelow (fun k => k + 1) n = n * (n + 1) := by
  sorry

theorem sum_of_odds (n : Nat) : sumBelow (fun k => 2 * k + 1) n = n * n := by
  sorry

theorem sum_of_constant (c n : Nat) : sumBelow (fun _ => c) n = n * c := by
  sorry

theorem sum_of_sums (f g : Nat → Nat) (n : Nat) :
    sumBelow (fun k => f k + g k) n = sumBelow f n + sumBelow g n := by
  sorry

theorem hanoi_closed (n : Nat) : hanoi n + 1 = 2 ^ n := by
  sorry

theorem hanoi_eight : hanoi 8 = 255 := sorry
