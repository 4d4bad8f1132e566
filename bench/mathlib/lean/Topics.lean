module

public import Mathlib.Init

/-! Each namespace is a topic, of which the library holds thousands of copies under other names.
A topic may mention one that stands above it, and those that the latter mentions. -/

@[expose] public noncomputable section

namespace Weight
def of (n : ℕ) : ℕ := 3 * n
@[simp] theorem of_zero : of 0 = 0 := rfl
@[simp] theorem add_of (m n : ℕ) : of m + of n = of (m + n) := (Nat.mul_add 3 m n).symm
theorem of_succ (n : ℕ) : of (n + 1) = of n + 3 := Nat.mul_succ 3 n
theorem of_mul (m n : ℕ) : of (m * n) = of m * n := (Nat.mul_assoc 3 m n).symm
theorem of_le_of {m n : ℕ} (h : m ≤ n) : of m ≤ of n := Nat.mul_le_mul_left 3 h
theorem le_of (n : ℕ) : n ≤ of n := Nat.le_mul_of_pos_left n (Nat.succ_pos 2)
theorem of_pos {n : ℕ} (h : 0 < n) : 0 < of n := Nat.mul_pos (Nat.succ_pos 2) h
theorem dvd_of (n : ℕ) : n ∣ of n := Nat.dvd_mul_left n 3
@[simp] theorem of_mod (n : ℕ) : of n % 3 = 0 := Nat.mul_mod_right 3 n
theorem of_sub (m n : ℕ) : of (m - n) = of m - of n := Nat.mul_sub 3 m n
theorem of_injective {m n : ℕ} (h : of m = of n) : m = n := Nat.eq_of_mul_eq_mul_left (Nat.succ_pos 2) h
end Weight

namespace Degree
def of {α : Type} (l : List α) : ℕ := Weight.of l.length
variable {α β : Type}
@[simp] theorem of_nil : of ([] : List α) = 0 := rfl
theorem of_cons (a : α) (l : List α) : of (a :: l) = of l + 3 := Weight.of_succ l.length
@[simp] theorem of_reverse (l : List α) : of l.reverse = of l := congrArg Weight.of List.length_reverse
@[simp] theorem of_map (f : α → β) (l : List α) : of (l.map f) = of l := congrArg Weight.of (List.length_map f)
theorem of_append (l m : List α) : of (l ++ m) = Weight.of (l.length + m.length) := congrArg Weight.of List.length_append
theorem of_filter_le (p : α → Bool) (l : List α) : of (l.filter p) ≤ of l := Weight.of_le_of (List.length_filter_le p l)
theorem of_take_le (n : ℕ) (l : List α) : of (l.take n) ≤ Weight.of n := Weight.of_le_of (List.length_take_le n l)
theorem of_perm {l m : List α} (h : l.Perm m) : of l = of m := congrArg Weight.of h.length_eq
theorem of_sublist {l m : List α} (h : l.Sublist m) : of l ≤ of m := Weight.of_le_of h.length_le
theorem length_le (l : List α) : l.length ≤ of l := Weight.le_of _
theorem pos_of_mem {a : α} {l : List α} (h : a ∈ l) : 0 < of l := Weight.of_pos (List.length_pos_of_mem h)
end Degree

namespace Defect
def of (z : ℤ) (n : ℕ) : ℤ := z - Weight.of n
@[simp] theorem of_zero (z : ℤ) : of z 0 = z := Int.sub_zero z
@[simp] theorem of_add_cancel (z : ℤ) (n : ℕ) : of z n + Weight.of n = z := Int.sub_add_cancel _ _
theorem neg_of (z : ℤ) (n : ℕ) : -of z n = Weight.of n - z := Int.neg_sub _ _
theorem of_le (z : ℤ) (n : ℕ) : of z n ≤ z := Int.sub_le_self z (Int.natCast_nonneg _)
theorem of_lt_of {y z : ℤ} (h : y < z) (n : ℕ) : of y n < of z n := Int.sub_lt_sub_right h _
@[simp] theorem of_eq_zero {z : ℤ} {n : ℕ} : of z n = 0 ↔ z = Weight.of n := Int.sub_eq_zero
theorem of_nonneg {z : ℤ} {n : ℕ} : 0 ≤ of z n ↔ Weight.of n ≤ z := Int.sub_nonneg
theorem of_mul (y z : ℤ) (n : ℕ) : of y n * z = y * z - Weight.of n * z := Int.sub_mul _ _ _
theorem dvd_of {d z : ℤ} {n : ℕ} (h : d ∣ z) (k : d ∣ Weight.of n) : d ∣ of z n := Int.dvd_sub h k
theorem natAbs_of_le (z : ℤ) (n : ℕ) : (of z n).natAbs ≤ z.natAbs + Weight.of n := Int.natAbs_sub_le _ _
end Defect

namespace Twist
variable {M : Type}
def of [Monoid M] (a b : M) : M := a * b
@[simp] theorem one_left [Monoid M] (a : M) : of 1 a = a := Monoid.one_mul a
@[simp] theorem one_right [Monoid M] (a : M) : of a 1 = a := Monoid.mul_one a
theorem assoc [Monoid M] (a b c : M) : of (of a b) c = of a (of b c) := Monoid.mul_assoc a b c
theorem of_mul [Monoid M] (a b c : M) : of a b * c = a * of b c := Monoid.mul_assoc a b c
theorem comm [CommMonoid M] (a b : M) : of a b = of b a := CommMonoid.mul_comm a b
theorem left_inverse [Monoid M] {a b : M} (h : a * b = 1) (c : M) : of (of a b) c = of 1 c := congrArg (of · c) h
theorem map_of {N : Type} [Monoid M] [Monoid N] (f : M → N) (h : ∀ a b, f (a * b) = f a * f b) (a b : M) :
    f (of a b) = of (f a) (f b) := h a b
theorem foldr_cons [Monoid M] (a : M) (l : List M) : (a :: l).foldr of 1 = a * l.foldr of 1 := rfl
theorem exists_eq [Monoid M] (a : M) : ∃ b c, of b c = a := ⟨1, a, one_left a⟩
theorem le_of_le [Monoid M] [Preorder M] {a b c : M} (h : a * b ≤ c) : of a b ≤ c := h
end Twist

namespace Dual
def Of (M : Type) : Type := M
variable {M : Type}
def up (a : M) : Of M := a
def down (a : Of M) : M := a
instance instMul [Monoid M] : Mul (Of M) := ⟨fun a b => up (Twist.of (down a) (down b))⟩
instance instOne [Monoid M] : One (Of M) := ⟨up 1⟩
instance instLE [Preorder M] : LE (Of M) := ⟨fun a b => down b ≤ down a⟩
instance instInhabited [Inhabited M] : Inhabited (Of M) := ⟨up default⟩
@[simp] theorem down_up (a : M) : down (up a) = a := rfl
@[simp] theorem down_mul [Monoid M] (a b : Of M) : down (a * b) = Twist.of (down a) (down b) := rfl
@[simp] theorem down_one [Monoid M] : down (1 : Of M) = 1 := rfl
theorem up_le_up [Preorder M] {a b : M} : up a ≤ up b ↔ b ≤ a := Iff.rfl
theorem mul_comm [CommMonoid M] (a b : Of M) : a * b = b * a := Twist.comm (M := M) a b
theorem up_surjective (a : Of M) : ∃ b, up b = a := ⟨a, rfl⟩
end Dual

namespace Hull
variable {α β : Type} [Preorder α] {s t : Set α} {a b : α}
def of (s : Set α) : Set α := fun a => ∃ b, b ∈ s ∧ a ≤ b
@[simp] theorem mem_of : a ∈ of s ↔ ∃ b, b ∈ s ∧ a ≤ b := Iff.rfl
theorem subset_of : s ⊆ of s := fun a h => ⟨a, h, Preorder.le_refl a⟩
theorem mono (h : s ⊆ t) : of s ⊆ of t := fun _ k => k.imp fun _ k => ⟨h k.1, k.2⟩
theorem mem_of_le (h : a ≤ b) (k : b ∈ of s) : a ∈ of s := k.imp fun _ k => ⟨k.1, Preorder.le_trans h k.2⟩
theorem inter_subset_left : of (s ∩ t) ⊆ of s := mono fun _ h => h.1
theorem inter_subset : of (s ∩ t) ⊆ of s ∩ of t := fun _ h => ⟨inter_subset_left h, mono (fun _ h => h.2) h⟩
theorem subset_union_left : of s ⊆ of (s ∪ t) := mono fun _ => .inl
theorem subset_union_right : of t ⊆ of (s ∪ t) := mono fun _ => .inr
theorem nonempty (h : ∃ a, a ∈ s) : ∃ a, a ∈ of s := h.imp fun _ h => subset_of h
theorem map_le [Preorder β] {f : α → β} (hf : Monotone f) (h : a ∈ of s) : ∃ b, b ∈ s ∧ f a ≤ f b :=
  h.imp fun _ k => ⟨k.1, hf k.2⟩
end Hull

namespace Bounded
variable {α β γ : Type} [Preorder β] {f g : α → β} {s t : Set α} {u v : Set β}
def On (f : α → β) (s : Set α) (u : Set β) : Prop := ∀ ⦃a⦄, a ∈ s → f a ∈ Hull.of u
theorem on_iff : On f s u ↔ ∀ ⦃a⦄, a ∈ s → f a ∈ Hull.of u := Iff.rfl
@[simp] theorem on_id : On id u u := Hull.subset_of
theorem mono_left (h : On f t u) (k : s ⊆ t) : On f s u := fun _ m => h (k m)
theorem mono_right (h : On f s u) (k : u ⊆ v) : On f s v := fun _ m => Hull.mono k (h m)
theorem union (h : On f s u) (k : On f t u) : On f (s ∪ t) u := fun _ m => m.elim (h ·) (k ·)
theorem inter_left (h : On f s u) : On f (s ∩ t) u := fun _ m => h m.1
theorem of_le (h : On g s u) (k : ∀ a, f a ≤ g a) : On f s u := fun a m => Hull.mem_of_le (k a) (h m)
theorem comp {e : γ → α} {r : Set γ} (h : On f s u) (k : ∀ c, c ∈ r → e c ∈ s) : On (f ∘ e) r u := fun c m => h (k c m)
theorem const {b : β} (h : b ∈ u) : On (fun _ : α => b) s u := fun _ _ => Hull.subset_of h
theorem congr (h : On f s u) (k : f = g) : On g s u := k ▸ h
end Bounded

namespace Spread
def of (l : List ℕ) (k : ℕ) : ℕ := max (Degree.of l) (l.sum + k)
variable (l : List ℕ) (j k : ℕ)
theorem degree_le : Degree.of l ≤ of l k := Nat.le_max_left _ _
theorem sum_add_le : l.sum + k ≤ of l k := Nat.le_max_right _ _
theorem length_le : l.length ≤ of l k := Nat.le_trans (Degree.length_le l) (degree_le l k)
@[simp] theorem of_le_iff : of l k ≤ j ↔ Degree.of l ≤ j ∧ l.sum + k ≤ j := Nat.max_le
theorem of_lt_iff : of l k < j ↔ Weight.of l.length < j ∧ l.sum + k < j := Nat.max_lt
theorem of_eq_left (h : l.sum + k ≤ Degree.of l) : of l k = Degree.of l := Nat.max_eq_left h
theorem pow_le_pow : Degree.of l ^ j ≤ of l k ^ j := Nat.pow_le_pow_left (degree_le l k) j
theorem div_le_div : Degree.of l / j ≤ of l k / j := Nat.div_le_div_right (degree_le l k)
theorem gcd_dvd : Nat.gcd (of l k) (Weight.of j) ∣ of l k := Nat.gcd_dvd_left _ _
@[simp] theorem min_of : min (Degree.of l) (of l k) = Degree.of l := Nat.min_eq_left (degree_le l k)
end Spread
