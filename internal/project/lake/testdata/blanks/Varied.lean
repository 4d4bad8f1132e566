/-! Finished proofs in many styles, for a test to cut holes in. Few use one another, so that many can have a hole at once. -/

theorem swap (a b : Nat) : a + b = b + a := (Nat.add_comm b a).symm

theorem pairs {p q r : Prop} (h : p ∧ q) (k : q → r) : r ∧ p := ⟨k h.2, h.1⟩

theorem piped (a b : Nat) (h : a < b) : a ≤ b + 1 := Nat.le_succ_of_le <| (h |> Nat.le_of_lt)

theorem rewritten (a b : Nat) (h : a = b) (k : 0 < a) : 0 < b := h ▸ k

theorem shown (n : Nat) : ∃ m, n < m :=
  have h : n < n + 1 := Nat.lt_succ_self n
  suffices n < n + 1 from ⟨_, this⟩
  show n < n + 1 from h

theorem chained (a b c : Nat) (h : a ≤ b) (k : b < c) : a < c + 1 :=
  calc a ≤ b := h
    _ < c := by exact k
    _ < c + 1 := Nat.lt_succ_self c

theorem arms : ∀ n : Nat, n < 3 ∨ 2 < n
  | 0 | 1 | 2 => Or.inl (by decide)
  | n + 3 => .inr (Nat.lt_add_left n (by decide))

theorem matched (o : Option Nat) (h : o ≠ none) : ∃ n, o = some n :=
  match o, h with
  | some n, _ => ⟨n, rfl⟩
  | none, h => absurd rfl h

theorem implicit : ∀ {n : Nat}, n ≤ n + 0 := fun {_} => Nat.le_refl _

theorem conditional (n : Nat) : n = 0 ∨ 0 < n := if h : n = 0 then .inl h else .inr (Nat.pos_of_ne_zero h)

theorem helped (n : Nat) : n ≤ 2 * n + 1 := Nat.le_succ_of_le (twice n)
where twice (k : Nat) : k ≤ 2 * k := by omega

theorem recursive (l : List Nat) : l ++ [] = l :=
  let rec go : ∀ l : List Nat, l ++ [] = l
    | [] => rfl
    | a :: rest => congrArg (a :: ·) (go rest)
  go l

theorem itself : ∀ n : Nat, 0 + n = n
  | 0 => rfl
  | n + 1 => by rw [Nat.add_succ, itself n]

mutual
theorem ping : ∀ n : Nat, 0 < n + 1
  | 0 => Nat.one_pos
  | n + 1 => Nat.lt_succ_of_lt (Nat.lt_of_succ_lt_succ (pong n))
theorem pong : ∀ n : Nat, 1 < n + 2
  | 0 => by decide
  | n + 1 => Nat.succ_lt_succ (Nat.lt_succ_of_lt (ping n))
end

structure Interval where
  low : Nat
  high : Nat
  ordered : low ≤ high

def widen (i : Interval) : Interval := { i with high := i.high + 1, ordered := Nat.le_succ_of_le i.ordered }

def unit : Interval where
  low := 0
  high := 1
  ordered := by decide

class Commutes (α : Type u) (op : α → α → α) : Prop where
  comm : ∀ a b, op a b = op b a

instance : Commutes Nat (· * ·) where
  comm a b := Nat.mul_comm a b

instance : Commutes Bool and := ⟨fun a b => by cases a <;> cases b <;> rfl⟩

instance (n : Nat) : Decidable (n < 0) := isFalse (Nat.not_lt_zero n)

def digits (n : Nat) : List Nat := if h : n < 10 then [n] else n % 10 :: digits (n / 10)
termination_by n
decreasing_by exact Nat.div_lt_self (by omega) (by decide)

def ack : Nat → Nat → Nat
  | 0, n => n + 1
  | m + 1, 0 => ack m 1
  | m + 1, n + 1 => ack m (ack (m + 1) n)
termination_by m n => (m, n)
decreasing_by all_goals (simp_wf; omega)

def total (a : Array Nat) : Nat := Id.run do
  let mut sum := 0
  for h : i in [0:a.size] do
    have inside : i < a.size := h.upper
    sum := sum + a[i]'inside
  if h : 0 < a.size then return sum + a[0]'(by omega)
  return sum

def last (n : Nat) : Fin (n + 1) := ⟨n, Nat.lt_succ_self n⟩

theorem converted (a b c : Nat) : a + b + c = b + a + c := by
  conv =>
    lhs; lhs
    tactic => exact Nat.add_comm a b

theorem branches (a b : Nat) : min a b ≤ a ∧ min a b ≤ b := by
  constructor <;> first | exact Nat.min_le_left _ _ | omega

theorem everywhere (p q : Prop) (h : p ∧ q ∨ q ∧ p) : p := by
  rcases h with ⟨h, _⟩ | ⟨_, h⟩
  all_goals exact h

theorem obtained (f : Nat → Nat) (h : ∃ n, 1 < f n) : ∃ n, 0 < f n := by
  obtain ⟨n, big⟩ : ∃ n, 1 < f n := h
  refine ⟨n, ?_⟩
  exact Nat.lt_trans Nat.one_pos big

theorem inducted (xs ys : List α) : (xs ++ ys).length = ys.length + xs.length := by
  induction xs with
  | nil => simp
  | cons x xs ih =>
    -- The step.
    simp only [List.cons_append, List.length_cons]
    rw [ih]; exact Nat.add_assoc ..

theorem cased (b : Bool) (n : Nat) : (if b then n else 0) ≤ n := by
  cases b
  case false => exact Nat.zero_le n
  next => exact Nat.le_refl n

theorem crowded (n : Nat) : n ≤ n ∧ n < n + 1 ∧ True := by
  refine ⟨?_, ?_, trivial⟩
  exact Nat.le_refl n
  omega

theorem discharged (a b : Nat) (h : b < a) : a - b + b = a := by
  simp only [Nat.sub_add_cancel (Nat.le_of_lt h)]

theorem tacticMatch (n : Nat) : n * n ≥ n := by
  match n with
  | 0 | 1 => decide
  | k + 2 => exact Nat.le_mul_self (k + 2)

theorem tacticIf (n : Nat) : n ≠ 0 → 1 ≤ n := by
  intro h
  if zero : n = 0 then contradiction else
    · have := Nat.pos_of_ne_zero zero
      simpa using Nat.succ_le_of_lt this

namespace «déjà vu»
variable {α : Type u} (𝔣 : α → α) (h₁ : ∀ x, 𝔣 (𝔣 x) = x)
include h₁

private theorem «is injective» {x y : α} (hₑ : 𝔣 x = 𝔣 y) : x = y := by
  have h₂ : 𝔣 (𝔣 x) = 𝔣 (𝔣 y) := congrArg 𝔣 hₑ -- 𝔣 ∘ 𝔣
  rwa [h₁ x, h₁ y] at h₂

open Function in
theorem selfInverse : 𝔣 ∘ 𝔣 = id := funext fun x => (h₁ x : 𝔣 (𝔣 x) = x)
end «déjà vu»

example (p : Prop) : ¬¬p → p := fun h => Classical.byContradiction (h ·)

example : ∀ n : Fin 3, n.val < 4 := by { intro n; exact Nat.lt_succ_of_lt n.isLt }
