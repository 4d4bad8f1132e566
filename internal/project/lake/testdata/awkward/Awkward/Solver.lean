import Std.Tactic.BVDecide

macro "blast" : tactic => `(tactic| bv_decide)

theorem both (x y : BitVec 4) (n : Nat) : (x &&& y) + (x ^^^ y) = x ||| y ∧ n ≤ n + 1 := by
  constructor
  · blast
  · sorry
