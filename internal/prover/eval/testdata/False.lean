/-!
False statements, the first thirty made by altering true ones as their comments say. They are model-labelled.
-/

def triangle : Nat → Nat
  | 0 => 0
  | n + 1 => triangle n + (n + 1)

def IsEven (n : Nat) : Prop := ∃ k, n = 2 * k

inductive Tree (α : Type) where
  | leaf
  | node (left : Tree α) (value : α) (right : Tree α)

def Tree.size : Tree α → Nat
  | leaf => 0
  | node l _ r => l.size + 1 + r.size

def Tree.depth : Tree α → Nat
  | leaf => 0
  | node l _ r => max l.depth r.depth + 1

def Tree.mirror : Tree α → Tree α
  | leaf => leaf
  | node l v r => node r.mirror v l.mirror

def Tree.toList : Tree α → List α
  | leaf => []
  | node l v r => l.toList ++ v :: r.toList

def insertSorted (x : Nat) : List Nat → List Nat
  | [] => [x]
  | y :: ys => if x ≤ y then x :: y :: ys else y :: insertSorted x ys

-- dropped `b ≤ a`
theorem sub_add (a b : Nat) : a - b + b = a := by sorry
-- `n + 1` became `n - 1`
theorem triangle_closed (n : Nat) : 2 * triangle n = n * (n - 1) := by sorry
-- 6 became 12
theorem dvd_cube (n : Int) : 12 ∣ n ^ 3 - n := by sorry
-- dropped the residue 4
theorem square_residues (n : Nat) : n ^ 2 % 8 = 0 ∨ n ^ 2 % 8 = 1 := by sorry
-- 5 became 3
theorem square_lt_pow (n : Nat) (h : 3 ≤ n) : n ^ 2 < 2 ^ n := by sorry
-- `≤` became `<`
theorem two_mul_lt (a b : Int) : 2 * a * b < a ^ 2 + b ^ 2 := by sorry
-- dropped `0 ≤ c`
theorem mul_le (a b c : Int) (h : a ≤ b) : a * c ≤ b * c := by sorry
-- dropped `1 ≤ x`, and kept `0 < x`
theorem le_square (x : Rat) (h : 0 < x) : x ≤ x ^ 2 := by sorry
-- 3 became 4
theorem coprime_linear (n : Nat) : Nat.gcd (2 * n + 1) (3 * n + 4) = 1 := by sorry
-- dropped `n < 40`
theorem euler_prime (n : Nat) : ∀ d < n + 2, d ∣ n ^ 2 + n + 41 → d = 1 := by sorry
-- 8 became 16
theorem pell_residue (x y : Int) (h : x ^ 2 - 2 * y ^ 2 = 1) : x ^ 2 % 16 = 1 := by sorry
-- the last digit was 6
theorem last_digit : 2 ^ 100 % 10 = 4 := by sorry
-- 8 became 7
theorem exists_half : ∃ n : Nat, 2 * n = 7 := by sorry
-- 1 became 2
theorem exists_square : ∃ n : Nat, n ^ 2 % 4 = 2 := by sorry
-- 11 became 13
theorem no_two_squares : ¬ ∃ a b : Nat, a ^ 2 + b ^ 2 = 13 := by sorry
-- `n ^ 2 + n` became `n ^ 2 + 2 * n`
theorem even_product (n : Nat) : IsEven (n ^ 2 + 2 * n) := by sorry
-- `n < m` became `m < n`
theorem exists_smaller (n : Nat) : ∃ m, m < n := by sorry
-- the sides of `++` were the other way round
theorem reverse_append {α : Type} (xs ys : List α) : (xs ++ ys).reverse = xs.reverse ++ ys.reverse := by sorry
-- dropped `n ≤ xs.length`
theorem length_take {α : Type u} (xs : List α) (n : Nat) : (xs.take n).length = n := by sorry
-- `≤` became `=`
theorem length_filter (p : Nat → Bool) (xs : List Nat) : (xs.filter p).length = xs.length := by sorry
-- dropped that `xs` is sorted
theorem insert_sorted (x : Nat) (xs : List Nat) : (insertSorted x xs).Pairwise (· ≤ ·) := by sorry
-- dropped `reverse`
theorem toList_mirror (t : Tree Nat) : t.mirror.toList = t.toList := by sorry
-- `depth ≤ size` turned round
theorem size_le_depth {α : Type} (t : Tree α) : t.size ≤ t.depth := by sorry
-- the second `||` was `&&`
theorem not_or_bool (a b : Bool) : (!(a || b)) = (!a || !b) := by sorry
-- associativity became commutativity
theorem or_comm_option (a b : Option Nat) : a.or b = b.or a := by sorry
-- contraposition became the converse
theorem converse (p q : Prop) (h : p → q) : q → p := by sorry
-- dropped `% 5`
theorem val_add (a b : Fin 5) : (a + b).val = a.val + b.val := by sorry
-- dropped that `f` is injective
theorem cancel (f : Nat → Nat) (a b : Nat) (h : f a = f b) : a = b := by sorry
-- dropped `x ≠ 255`
theorem lt_succ_byte (x : BitVec 8) : x < x + 1 := by sorry
-- `xs.size` became `0`
theorem push_get (xs : Array Nat) (x : Nat) : (xs.push x)[0]? = some x := by sorry

/-! Other kinds of values, and other ways to reach them. -/

inductive Reaches : Nat → Prop
  | zero : Reaches 0
  | step : Reaches n → Reaches (n + 3)

def halvings (n m : Nat) : Nat := if n ≤ 1 then m else if m = 0 then halvings (n / 2) 1 else halvings n (m - 1) + 1
termination_by (n, m)

theorem pred_lt (x : Int8) : x - 1 < x := by sorry
theorem letters (c : Char) : c.isAlpha := by sorry
theorem text (s : String) : s.toList.reverse = s.toList := by sorry
theorem under_let (a : Nat) : let b := a + 2; ∀ c : Nat, b + c < 4 := by sorry
theorem reaches (n : Nat) (h : Reaches n) : n % 2 = 0 := by sorry
theorem far (a : Nat) (h : 1000 < a) : a % 7 ≠ 0 := by sorry
theorem long (xs : List Nat) (h : 8 < xs.length) : xs.sum ≠ 1 := by sorry
theorem monotone (f : Nat → Nat) : f 0 ≤ f 1 := by sorry
theorem well_founded (n : Nat) : halvings n 0 < 3 := by sorry
theorem beside_a_witness (xs : List Nat) (n : Nat) : ∃ k, k * k ≠ n ∧ n ∈ xs := by sorry
