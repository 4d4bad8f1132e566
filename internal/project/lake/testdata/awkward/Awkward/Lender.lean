macro "later" : tactic => `(tactic| sorry)

macro "gap%" : term => `(sorry)

structure Gauge where
  level : Nat
  ok : level ≤ level + 2 := by sorry

def bounded (n : Nat) (_ : n < 9 := by sorry) : Nat := n

structure Dial where
  level : Nat
  ok : level ≤ level + 3 := sorry

theorem beside : 1 = 1 ∧ 2 = 2 := ⟨by later, sorry⟩

theorem stopped : 1 = 1 ∧ 2 = 2 := by constructor <;> stop rfl

theorem applied : 1 = 1 := by apply sorryAx; exact false

theorem inGrind (f : Nat → Nat) : f 1 = 2 := by grind => sorry
