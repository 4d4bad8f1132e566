module

opaque secret : Prop

theorem beside_bits (n : Nat) (h : Nat.land n 1 = 1) : secret := by sorry
