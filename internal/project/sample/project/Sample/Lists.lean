/-! Functions on lists. -/

variable {α : Type}

def stutter : List α → List α
  | [] => []
  | x :: xs => x :: x :: stutter xs

def reverseOnto : List α → List α → List α
  | [], done => done
  | x :: xs, done => reverseOnto xs (x :: done)

def insertSorted (n : Nat) : List Nat → List Nat
  | [] => [n]
  | x :: xs => if n ≤ x then n :: x :: xs else x :: insertSorted n xs

theorem length_reverse_append (xs ys : List α) : (xs ++ ys).reverse.length = xs.length + ys.length := by
  sorry

theorem length_stutter (xs : List α) : (stutter xs).length = 2 * xs.length := by
  sorry

theorem stutter_append (xs ys : List α) : stutter (xs ++ ys) = stutter xs ++ stutter ys := by
  sorry

theorem mem_stutter (x : α) (xs : List α) : x ∈ stutter xs ↔ x ∈ xs := by
  sorry

theorem reverseOnto_eq (xs done : List α) : reverseOnto xs done = xs.reverse ++ done := by
  sorry

theorem length_insertSorted (n : Nat) (xs : List Nat) : (insertSorted n xs).length = xs.length + 1 := by
  sorry

theorem sum_insertSorted (n : Nat) (xs : List Nat) : (insertSorted n xs).sum = n + xs.sum := by
  sorry
