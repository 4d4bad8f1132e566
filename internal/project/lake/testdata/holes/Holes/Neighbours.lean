section
variable (n : Nat) (positive : 0 < n)

def first : Fin (n + 1) := ⟨0, by sorry⟩

def last : Fin n := ⟨n - 1, by sorry⟩

end

def one : Nat := 1

@[simp] theorem one_eq : one = 1 := sorry

theorem needless (n : Nat) (h : 5 < n) : n + 0 = n := by
  sorry

theorem pair (n : Nat) : n ≤ n ∧ n < n + 1 := ⟨sorry, Nat.lt_succ_self n⟩

theorem twins (n : Nat) : n - n = 0 ∧ n - n = 0 := ⟨sorry, sorry⟩
