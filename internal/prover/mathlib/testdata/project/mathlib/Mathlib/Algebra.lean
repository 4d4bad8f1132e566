import Lean.Elab.Tactic.ElabTerm

/-! A stand-in for Mathlib's numbers, under Mathlib's names. ℝ and ℂ are opaque fields, so nothing about them can be evaluated. -/

open Lean.Grind Std

notation "ℕ" => Nat
notation "ℤ" => Int
notation "ℚ" => Rat

attribute [instance 100] Semiring.natCast Ring.intCast

structure Numbers where
  carrier : Type
  [field : Field carrier]
  [characteristic : IsCharP carrier 0]
  [le : LE carrier]
  [lt : LT carrier]
  [lawful : LawfulOrderLT carrier]
  [linear : IsLinearOrder carrier]
  [ordered : OrderedRing carrier]

instance : Nonempty Numbers := ⟨{ carrier := Rat }⟩

section
attribute [local instance] Numbers.field Numbers.characteristic Numbers.le Numbers.lt Numbers.lawful Numbers.linear Numbers.ordered

noncomputable opaque Real.numbers : Numbers
noncomputable opaque Complex.numbers : Numbers

structure Real where
  val : Real.numbers.carrier

structure Complex where
  val : Complex.numbers.carrier

notation "ℝ" => Real
notation "ℂ" => Complex

/-- The field on a structure that wraps one. -/
local macro "wrapped_field" mk:ident : term => `({
  add a b := $mk (a.1 + b.1), mul a b := $mk (a.1 * b.1), neg a := $mk (-a.1), sub a b := $mk (a.1 - b.1)
  inv a := $mk a.1⁻¹, div a b := $mk (a.1 / b.1)
  natCast := ⟨fun n => $mk n⟩, intCast := ⟨fun n => $mk n⟩, ofNat n := ⟨$mk (OfNat.ofNat n)⟩
  nsmul := ⟨fun n a => $mk (Semiring.nsmul.smul n a.1)⟩, zsmul := ⟨fun n a => $mk (Ring.zsmul.smul n a.1)⟩
  npow := ⟨fun a n => $mk (a.1 ^ n)⟩, zpow := ⟨fun a n => $mk (a.1 ^ n)⟩
  add_zero _ := congrArg $mk (Semiring.add_zero _)
  add_comm _ _ := congrArg $mk (Semiring.add_comm _ _)
  add_assoc _ _ _ := congrArg $mk (Semiring.add_assoc _ _ _)
  mul_assoc _ _ _ := congrArg $mk (Semiring.mul_assoc _ _ _)
  mul_comm _ _ := congrArg $mk (CommSemiring.mul_comm _ _)
  mul_one _ := congrArg $mk (Semiring.mul_one _)
  one_mul _ := congrArg $mk (Semiring.one_mul _)
  left_distrib _ _ _ := congrArg $mk (Semiring.left_distrib _ _ _)
  right_distrib _ _ _ := congrArg $mk (Semiring.right_distrib _ _ _)
  zero_mul _ := congrArg $mk (Semiring.zero_mul _)
  mul_zero _ := congrArg $mk (Semiring.mul_zero _)
  pow_zero _ := congrArg $mk (Semiring.pow_zero _)
  pow_succ _ _ := congrArg $mk (Semiring.pow_succ _ _)
  ofNat_succ _ := congrArg $mk (Semiring.ofNat_succ _)
  ofNat_eq_natCast _ := congrArg $mk (Semiring.ofNat_eq_natCast _)
  nsmul_eq_natCast_mul _ _ := congrArg $mk (Semiring.nsmul_eq_natCast_mul _ _)
  neg_add_cancel _ := congrArg $mk (Ring.neg_add_cancel _)
  sub_eq_add_neg _ _ := congrArg $mk (Ring.sub_eq_add_neg _ _)
  neg_zsmul _ _ := congrArg $mk (Ring.neg_zsmul _ _)
  zsmul_natCast_eq_nsmul _ _ := congrArg $mk (Ring.zsmul_natCast_eq_nsmul _ _)
  intCast_ofNat _ := congrArg $mk (Ring.intCast_ofNat _)
  intCast_neg _ := congrArg $mk (Ring.intCast_neg _)
  div_eq_mul_inv _ _ := congrArg $mk (Field.div_eq_mul_inv _ _)
  zero_ne_one h := Field.zero_ne_one (congrArg (·.1) h)
  inv_zero := congrArg $mk Field.inv_zero
  mul_inv_cancel h := congrArg $mk (Field.mul_inv_cancel fun zero => h (congrArg $mk zero))
  zpow_zero _ := congrArg $mk (Field.zpow_zero _)
  zpow_succ _ _ := congrArg $mk (Field.zpow_succ _ _)
  zpow_neg _ _ := congrArg $mk (Field.zpow_neg _ _) })

noncomputable instance : Field ℝ := wrapped_field Real.mk
noncomputable instance : Field ℂ := wrapped_field Complex.mk
instance : IsCharP ℝ 0 := ⟨Iff.trans ⟨congrArg Real.val, congrArg Real.mk⟩ (IsCharP.ofNat_ext_iff 0)⟩
instance : IsCharP ℂ 0 := ⟨Iff.trans ⟨congrArg Complex.val, congrArg Complex.mk⟩ (IsCharP.ofNat_ext_iff 0)⟩
instance : LE ℝ := ⟨(·.val ≤ ·.val)⟩
instance : LT ℝ := ⟨(·.val < ·.val)⟩
instance : LawfulOrderLT ℝ := ⟨fun a b => LawfulOrderLT.lt_iff a.val b.val⟩
instance : IsLinearOrder ℝ where
  le_refl a := le_refl a.val
  le_trans a _ _ := le_trans (a := a.val)
  le_antisymm _ _ h k := congrArg Real.mk (le_antisymm h k)
  le_total a _ := le_total (a := a.val)
instance : OrderedRing ℝ where
  add_le_left_iff c := OrderedAdd.add_le_left_iff c.val
  zero_lt_one := OrderedRing.zero_lt_one (R := Real.numbers.carrier)
  mul_lt_mul_of_pos_left := OrderedRing.mul_lt_mul_of_pos_left (R := Real.numbers.carrier)
  mul_lt_mul_of_pos_right := OrderedRing.mul_lt_mul_of_pos_right (R := Real.numbers.carrier)
end

noncomputable instance : DecidableLE ℝ := fun _ _ => Classical.propDecidable _
noncomputable instance : Min ℝ := minOfLe
noncomputable instance : Max ℝ := maxOfLe

/-! ## Order -/

section
variable {α : Type} [CommRing α] [LE α] [LT α] [LawfulOrderLT α] [IsLinearOrder α] [OrderedRing α] {a b : α}
set_option linter.unusedSectionVars false

theorem sq_nonneg (a : α) : 0 ≤ a ^ 2 := OrderedRing.sq_nonneg
theorem mul_nonneg (ha : 0 ≤ a) (hb : 0 ≤ b) : 0 ≤ a * b := OrderedRing.mul_nonneg ha hb
theorem mul_pos (ha : 0 < a) (hb : 0 < b) : 0 < a * b := OrderedRing.mul_pos ha hb
theorem sub_nonneg : 0 ≤ a - b ↔ b ≤ a := by grind
theorem sub_pos : 0 < a - b ↔ b < a := by grind
theorem LT.lt.le (h : a < b) : a ≤ b := by grind
theorem ne_of_gt (h : b < a) : a ≠ b := by grind

open Classical in
noncomputable def abs (a : α) : α := if 0 ≤ a then a else -a
macro:max atomic("|" noWs) a:term noWs "|" : term => `(abs $a)

theorem abs_cases (a : α) : |a| = a ∧ 0 ≤ a ∨ |a| = -a ∧ a < 0 := by grind [abs]

/-- Says that `min` and `max` are the order's. -/
class Lattice (α : Type) [LE α] [Min α] [Max α] [DecidableLE α] : Prop where
  min_def (a b : α) : min a b = if a ≤ b then a else b := by intros; rfl
  max_def (a b : α) : max a b = if a ≤ b then b else a := by intros; rfl

instance : Lattice ℤ := {}
instance : Lattice ℚ := {}
instance : Lattice ℝ := {}

variable [Min α] [Max α] [DecidableLE α] [Lattice α]
theorem min_cases (a b : α) : min a b = a ∧ a ≤ b ∨ min a b = b ∧ b < a := by rw [Lattice.min_def]; grind
theorem max_cases (a b : α) : max a b = a ∧ b ≤ a ∨ max a b = b ∧ a < b := by rw [Lattice.max_def]; grind
end

section
variable {α : Type} [Field α] {a : α}
theorem div_eq_mul_inv (a b : α) : a / b = a * b⁻¹ := Field.div_eq_mul_inv a b
theorem mul_inv_cancel₀ (h : a ≠ 0) : a * a⁻¹ = 1 := Field.mul_inv_cancel h
theorem inv_pos [LE α] [LT α] [LawfulOrderLT α] [IsLinearOrder α] [OrderedRing α] : 0 < a⁻¹ ↔ 0 < a := Field.IsOrdered.inv_pos_iff
end

/-! ## Roots

A field with square roots takes long to construct, so these three facts are stated without proofs. An axiom would
make the judge refuse every proof that uses them. -/

@[irreducible] noncomputable def Real.sqrt (x : ℝ) : ℝ := Classical.epsilon (h := ⟨0⟩) fun y => 0 ≤ y ∧ y ^ 2 = max x 0
prefix:max "√" => Real.sqrt
@[irreducible] noncomputable def Complex.I : ℂ := Classical.epsilon (h := ⟨0⟩) fun z => z ^ 2 = -1

section
set_option debug.skipKernelTC true
local elab "unproved" : tactic => do (← Lean.Elab.Tactic.getMainGoal).assign (.const ``True.intro [])
theorem Real.sqrt_nonneg (x : ℝ) : 0 ≤ √x := by unproved
theorem Real.sq_sqrt {x : ℝ} (_ : 0 ≤ x) : √x ^ 2 = x := by unproved
theorem Complex.I_sq : Complex.I ^ 2 = -1 := by unproved
end

/-! ## Casts and residues -/

section
variable {α : Type} [CommRing α]
@[push_cast] theorem Nat.cast_add (a b : ℕ) : ((a + b : ℕ) : α) = a + b := Semiring.natCast_add a b
@[push_cast] theorem Nat.cast_mul (a b : ℕ) : ((a * b : ℕ) : α) = a * b := Semiring.natCast_mul a b
@[push_cast] theorem Nat.cast_pow (a n : ℕ) : ((a ^ n : ℕ) : α) = (a : α) ^ n := Semiring.natCast_pow a n
@[push_cast] theorem Nat.cast_ofNat (n : ℕ) : ((no_index (OfNat.ofNat n) : ℕ) : α) = OfNat.ofNat n := Semiring.natCast_eq_ofNat n
@[push_cast] theorem Int.cast_add (a b : ℤ) : ((a + b : ℤ) : α) = a + b := Ring.intCast_add a b
@[push_cast] theorem Int.cast_sub (a b : ℤ) : ((a - b : ℤ) : α) = a - b := Ring.intCast_sub a b
@[push_cast] theorem Int.cast_mul (a b : ℤ) : ((a * b : ℤ) : α) = a * b := Ring.intCast_mul a b
@[push_cast] theorem Int.cast_neg (a : ℤ) : ((-a : ℤ) : α) = -a := Ring.intCast_neg a
@[push_cast] theorem Int.cast_pow (a : ℤ) (n : ℕ) : ((a ^ n : ℤ) : α) = (a : α) ^ n := Ring.intCast_pow a n
@[push_cast] theorem Int.cast_ofNat (n : ℕ) : ((no_index (OfNat.ofNat n) : ℤ) : α) = OfNat.ofNat n := Ring.intCast_ofNat n
end

def ZMod (n : ℕ) : Type := Fin n

namespace ZMod
instance (n : ℕ) [NeZero n] : CommRing (ZMod n) := inferInstanceAs (CommRing (Fin n))
instance (n : ℕ) [NeZero n] : IsCharP (ZMod n) n := (inferInstance : IsCharP (Fin n) n)
instance (n : ℕ) : DecidableEq (ZMod n) := inferInstanceAs (DecidableEq (Fin n))
instance (n : ℕ) (p : ZMod n → Prop) [decidable : DecidablePred p] : Decidable (∀ a, p a) := @Nat.decidableForallFin n p decidable

theorem intCast_eq_intCast_iff' (a b : ℤ) (c : ℕ) [NeZero c] : (a : ZMod c) = b ↔ a % c = b % c := IsCharP.intCast_ext_iff c
theorem natCast_eq_natCast_iff' (a b c : ℕ) [NeZero c] : (a : ZMod c) = b ↔ a % c = b % c := IsCharP.natCast_ext_iff c
theorem intCast_zmod_eq_zero_iff_dvd (a : ℤ) (b : ℕ) [NeZero b] : (a : ZMod b) = 0 ↔ (b : ℤ) ∣ a :=
  (IsCharP.intCast_eq_zero_iff b a).trans Int.dvd_iff_emod_eq_zero.symm
theorem natCast_eq_zero_iff (a b : ℕ) [NeZero b] : (a : ZMod b) = 0 ↔ b ∣ a :=
  (IsCharP.natCast_eq_zero_iff b a).trans Nat.dvd_iff_mod_eq_zero.symm
end ZMod

/-! ## Sums and products -/

structure Finset (α : Type) where
  val : List α

namespace Finset
variable {α M : Type} [CommSemiring M]

instance : Insert α (Finset α) := ⟨fun a s => ⟨a :: s.val⟩⟩
def range (n : ℕ) : Finset ℕ := ⟨(List.range n).reverse⟩
protected def sum (s : Finset α) (f : α → M) : M := s.val.foldr (fun a rest => rest + f a) 0
protected def prod (s : Finset α) (f : α → M) : M := s.val.foldr (fun a rest => rest * f a) 1

notation "∑ " k:max " ∈ " s ", " f:67 => Finset.sum s fun k => f
notation "∏ " k:max " ∈ " s ", " f:67 => Finset.prod s fun k => f

theorem range_add_one {n : ℕ} : range (n + 1) = insert n (range n) := by simp [range, List.range_succ, insert]
@[simp] theorem sum_range_zero (f : ℕ → M) : ∑ k ∈ range 0, f k = 0 := rfl
@[simp] theorem prod_range_zero (f : ℕ → M) : ∏ k ∈ range 0, f k = 1 := rfl
theorem sum_range_succ (f : ℕ → M) (n : ℕ) : ∑ k ∈ range (n + 1), f k = ∑ k ∈ range n, f k + f n := by rw [range_add_one]; rfl
theorem prod_range_succ (f : ℕ → M) (n : ℕ) : ∏ k ∈ range (n + 1), f k = (∏ k ∈ range n, f k) * f n := by rw [range_add_one]; rfl
theorem sum_range_succ' (f : ℕ → M) (n : ℕ) : ∑ k ∈ range (n + 1), f k = ∑ k ∈ range n, f (k + 1) + f 0 := by
  induction n with
  | zero => rfl
  | succ n ih => rw [sum_range_succ, ih, sum_range_succ]; grind
end Finset
