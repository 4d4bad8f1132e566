-- Neither this sorry nor the next is a hole.
def word := "sorry"

theorem byTactic (a b : Nat) : a + b = b + a := by
  sorry

theorem byTerm (a b : Nat) : a * b = b * a := sorry

theorem admitted (n : Nat) : n < n + 1 := by admit

theorem inner (n : Nat) (h : 2 < n) : 1 < n ∧ n ≠ 0 := by
  have big : 1 < n := sorry
  exact ⟨big, by sorry⟩

theorem argument (n : Nat) : n ≤ n + 2 := Nat.le_of_lt sorry

theorem crowded (n : Nat) : n ≤ 2 * n ∧ 0 < n + 1 := by
  constructor
  sorry
  sorry

theorem several (n : Nat) : n ≤ 3 * n ∧ n < n + 2 := by
  constructor <;> sorry

example (xs : List Nat) : xs ++ [] = xs := by sorry

namespace Outer
section
variable {α : Type u} (xs : List α)

private theorem hidden : xs.reverse.length = xs.length := by sorry

theorem universes {β : Type _} (f : α → β) : (xs.map f).length = xs.length := sorry

example : xs.drop 0 = xs := sorry

set_option maxRecDepth 600 in
open Nat in
theorem proof_1 (n : Nat) : n < succ n := by sorry

end
end Outer

def half (n : Nat) : Fin (n + 1) := ⟨n / 2, sorry⟩

class Small (n : Nat) where
  bound : Nat
  below : n < bound

instance : Small 3 where
  bound := 4
  below := sorry

def log2 (n : Nat) : Nat := if h : n < 2 then 0 else log2 (n / 2) + 1
termination_by n
decreasing_by sorry

def sumTo (n : Nat) : Nat := go n 0 (by sorry)
where go (left total : Nat) (_ : left ≤ left + total) : Nat :=
  match left with
  | 0 => total
  | k + 1 => go k (total + k) (by sorry)

theorem withLet (n : Nat) : ∃ m, n < m := by
  let m := n + 1
  refine ⟨m, ?_⟩
  sorry

theorem withMatch (o : Option Nat) : (match o with | some _ => 1 | none => 0) ≤ 1 := by
  sorry

theorem calculated (n : Nat) : n ≤ n + 2 :=
  calc n ≤ n + 1 := sorry
    _ ≤ n + 2 := by sorry
