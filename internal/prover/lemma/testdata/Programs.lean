/-! True statements about programs, each of which needs a lemma that it does not mention. They are model-labelled. -/

inductive Count where
  | zero
  | next (n : Count)

open Count

def add : Count → Count → Count
  | zero, y => y
  | next x, y => next (add x y)

def mul : Count → Count → Count
  | zero, _ => zero
  | next x, y => add y (mul x y)

def atMost : Count → Count → Bool
  | zero, _ => true
  | next _, zero => false
  | next x, next y => atMost x y

def put (n : Count) : List Count → List Count
  | [] => [n]
  | x :: xs => if atMost n x then n :: x :: xs else x :: put n xs

def order : List Count → List Count
  | [] => []
  | x :: xs => put x (order xs)

def rising : List Count → Bool
  | x :: y :: xs => atMost x y && rising (y :: xs)
  | _ => true

def back : List α → List α
  | [] => []
  | x :: xs => back xs ++ [x]

def backOnto : List α → List α → List α
  | [], done => done
  | x :: xs, done => backOnto xs (x :: done)

def total : List Nat → Nat
  | [] => 0
  | x :: xs => x + total xs

def totalFrom : List Nat → Nat → Nat
  | [], sum => sum
  | x :: xs, sum => totalFrom xs (sum + x)

def hasNoZero (a : Array Nat) : Bool :=
  let rec scan (i : Nat) : Bool := if i < a.size then if a[i]! = 0 then false else scan (i + 1) else true
  scan 0

def Both (n : Count) (xs : List Count) : Prop := add n (next n) = next (add n n) ∧ rising (order xs) = true

theorem laws (x y : Count) : mul x y = mul y x := by sorry
theorem conditional (xs : List Count) : rising (order xs) = true := by sorry
theorem common_subterm (xs : List α) : back (back xs) = xs := by sorry
theorem explored (xs : List α) : backOnto (backOnto xs []) [] = xs := by sorry
theorem accumulator (xs : List Nat) : totalFrom xs 0 = total xs := by sorry
theorem index_loop (a : Array Nat) : hasNoZero a = true ↔ ∀ i, i < a.size → a[i]! ≠ 0 := by sorry
theorem conjuncts (n : Count) (xs : List Count) : Both n xs := by sorry
theorem remainder (xs : List Nat) (i : Int) (h : xs ≠ []) : (xs[(i % xs.length).toNat]?).isSome = true := by sorry
