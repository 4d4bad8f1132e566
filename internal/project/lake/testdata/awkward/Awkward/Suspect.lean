theorem vacuous (n : Nat) (h1 : n < 3) (_k : n ≠ 9) (h2 : 5 < n) : n * n = 17 := sorry

theorem unnamed : ∀ n : Nat, n < 0 → n = 17 := sorry

theorem inside (p : Prop) (h : p) (k : ¬p) : 1 = 2 ∧ 2 = 3 := ⟨sorry, sorry⟩

theorem needless (l : List Nat) (h : l ≠ []) : l.reverse.length = l.length := sorry

theorem oneOfTwo (a b : Nat) (h : a < b) (k : b < 100) : a < b + 1 := sorry

theorem fine (a b : Nat) (h : a < b) (_ : b < 100) : a < b + 1 := sorry

theorem impossible (n : Nat) (h1 : n < 3) (h2 : 5 < n) : False := sorry

theorem branch (n : Nat) (h : 0 < n) : n - 1 < n := by
  cases n with
  | zero => sorry
  | succ n => omega
