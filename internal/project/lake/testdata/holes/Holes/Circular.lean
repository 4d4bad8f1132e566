opaque secret : Nat → Nat

@[simp] theorem openLemma (n : Nat) : secret n = n := by sorry

theorem leaning : secret 3 = 3 := by sorry

@[simp high] theorem openSimp (xs : List Nat) : xs.reverse.length = xs.length := by sorry

theorem besideOpenSimp (xs : List Nat) : xs.reverse.length = xs.length := by sorry

theorem loop : ∀ n : Nat, secret n < 3
  | 0 => by sorry
  | n + 1 => by sorry

def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2

section
variable (k : Nat)

theorem recursive : ∀ n, double n + k = 2 * n + k
  | 0 => rfl
  | n + 1 => by sorry

end
