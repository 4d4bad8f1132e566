/-! Every hole here is a goal that tactics prove. -/

theorem afterParen (a b : Nat) : a + b = b + a := (sorry : b + a = a + b).symm

theorem beforeParen (a b : Nat) : a + b = b + a := id (by sorry)

notation:max "⟦" a "⟧" => (a : 0 < 1)
notation:max "⟦" a "⟧" => Prod.mk a a

theorem twoReadings : 0 < 1 := ⟦sorry⟧

theorem asRule (a b : Nat) : a + b = b + a := by rw [(sorry : a + b = b + a)]

theorem asTarget (n : Nat) : True := by cases (sorry : n = 0 ∨ 0 < n) <;> trivial

def inBlock (n : Nat) : Option (Fin (n + 1)) := do return ⟨n, sorry⟩

theorem sharedTerm : ∀ a : Nat, a < 2 ∨ 1 < a
  | 0 | 1 => sorry
  | _ + 2 => by omega

theorem sharedTactic : ∀ a : Nat, a < 2 ∨ 1 < a
  | 0 | 1 => by sorry
  | _ + 2 => by omega

theorem sharedArgument (n : Nat) : n ≤ n + 1 ∧ n ≤ n + 2 := by constructor <;> exact Nat.le_of_lt sorry

def double : Nat → Nat
  | 0 => 0
  | n + 1 => double n + 2

theorem unlikeCases (n : Nat) (p q : Prop) (h : p ∧ q) : double n = 2 * n ∧ q := by constructor <;> sorry

def climb : Nat → Nat → Nat
  | 0, n => n + 2
  | m + 1, 0 => climb m 3
  | m + 1, n + 1 => climb m (climb (m + 1) n)
termination_by m n => (m, n)
decreasing_by all_goals sorry

def thrice : Nat → Nat → Nat
  | 0, n => n
  | m + 1, n => thrice m (thrice m (thrice m n))
termination_by m n => (m, n)
decreasing_by all_goals sorry

theorem discharged (a b : Nat) (_h : b < a) : a - b + b = a := by
  simp (disch := sorry) only [Nat.sub_add_cancel]

theorem spelledOut (a b : Nat) : a + b = b + a := sorryAx _ false

-- A stand-in for LeanArchitect's syntax.
macro (name := Architect.tacticSorryUsing) "sorry_using" "[" ident,* "]" : tactic => `(tactic| sorry)
macro (name := Architect.termSorryUsing) "sorry_using" "[" ident,* "]" : term => `(sorry)

theorem planned (a b : Nat) : a + b = b + a := by sorry_using [Nat.add_comm]

theorem plannedTerm (a b : Nat) : a * b = b * a := sorry_using [Nat.mul_comm]
