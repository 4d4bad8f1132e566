theorem healthy (n : Nat) : n ≤ n + 1 := by sorry

theorem mistyped : 1 = 1 ∧ 2 = 2 := ⟨nonsense, sorry⟩
