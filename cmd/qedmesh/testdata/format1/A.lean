def double (n : Nat) : Nat := n + n
theorem easy (a : Nat) : double a = 2 * a := sorry
theorem guarded (a b : Nat) : a + b = b + a := sorry
theorem held (a b : Nat) : a * b = b * a := sorry
theorem wrong (a : Nat) : a < 3 := sorry
