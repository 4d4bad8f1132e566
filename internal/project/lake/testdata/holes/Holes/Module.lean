module

public import Holes.Hidden

public theorem aboutConcealed : concealed = 7 := by sorry

public theorem aboutExposed : exposed = 7 := by sorry

@[expose] public def zero (n : Nat) : Fin (n + 1) := ⟨0, sorry⟩

theorem privately (n : Nat) : n ≤ 2 * n := sorry
