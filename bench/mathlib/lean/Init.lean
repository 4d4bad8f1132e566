module

public import Lean

/-! What every module of the stand-in for Mathlib imports. Lean compiles this one for real. -/

public section

/-- An initializer, which runs whenever the library is imported. -/
meta initialize standInExtension : Lean.TagDeclarationExtension ← Lean.mkTagDeclarationExtension

@[expose] section

notation "ℕ" => Nat
notation "ℤ" => Int

class Monoid (M : Type) extends Mul M, One M where
  mul_assoc : ∀ a b c : M, a * b * c = a * (b * c)
  one_mul : ∀ a : M, 1 * a = a
  mul_one : ∀ a : M, a * 1 = a

class CommMonoid (M : Type) extends Monoid M where
  mul_comm : ∀ a b : M, a * b = b * a

class Preorder (α : Type) extends LE α where
  le_refl : ∀ a : α, a ≤ a
  le_trans : ∀ {a b c : α}, a ≤ b → b ≤ c → a ≤ c

def Set (α : Type) : Type := α → Prop

instance {α : Type} : Membership α (Set α) := ⟨fun s a => s a⟩
instance {α : Type} : HasSubset (Set α) := ⟨fun s t => ∀ ⦃a⦄, a ∈ s → a ∈ t⟩
instance {α : Type} : Inter (Set α) := ⟨fun s t a => a ∈ s ∧ a ∈ t⟩
instance {α : Type} : Union (Set α) := ⟨fun s t a => a ∈ s ∨ a ∈ t⟩

def Monotone {α β : Type} [Preorder α] [Preorder β] (f : α → β) : Prop := ∀ ⦃a b⦄, a ≤ b → f a ≤ f b
