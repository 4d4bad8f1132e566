import Lean.Meta.Tactic.Generalize
import Mathlib.Algebra

/-! Stand-ins for Mathlib's tactics, with their syntax. Each hands `grind` no more than the real one would know,
so a wrong or missing hint or coefficient fails here as it would there. -/

open Lean Meta Elab Tactic Lean.Grind Std

namespace Mathlib

/-- Runs a tactic with only those hypotheses that are wanted. -/
def withOnly (wanted : Expr → Bool) (tactic : TSyntax `tactic) : TacticM Unit := withMainContext do
  let unwanted ← (← getPropHyps).filterM fun h => return !wanted (← instantiateMVars (← h.getType)).cleanupAnnotations
  replaceMainGoal [← (← getMainGoal).tryClearMany unwanted]
  evalTactic tactic

def isComparison (e : Expr) : Bool := [``LE.le, ``LT.lt, ``GE.ge, ``GT.gt].any (e.not?.getD e).isAppOf

def note (proof : Expr) : TacticM Unit := withMainContext do
  replaceMainGoal [(← (← getMainGoal).note (← mkFreshUserName `h) proof).2]

/-! ## `ring` and `linear_combination` -/

elab "ring" : tactic => withOnly (fun _ => false) =<< `(tactic| grobner)

theorem add_equations [Add α] {a b c d : α} (h : a = b) (k : c = d) : a + c = b + d := h ▸ k ▸ rfl
theorem scale_equation [Mul α] (c : α) {a b : α} (h : a = b) : c * a = c * b := h ▸ rfl
theorem of_combination [CommRing α] {a b c d : α} (h : c = d) (k : a + d = b + c) : a = b := by grind

partial def combination : Term → TacticM Term
  | `(($e)) => combination e
  | `($a + $b) => do `(add_equations $(← combination a) $(← combination b))
  | `($a - $b) => do `(add_equations $(← combination a) (Eq.symm $(← combination b)))
  | `(-$a) => do `(Eq.symm $(← combination a))
  | `($c * $a) => do `(scale_equation $c $(← combination a))
  | h => pure h

elab "linear_combination " e:term : tactic => do evalTactic (← `(tactic| (refine of_combination $(← combination e) ?_; ring)))

/-! ## `linarith` and `nlinarith` -/

section
variable {α : Type} [CommRing α] [LE α] [LT α] [LawfulOrderLT α] [IsLinearOrder α] [OrderedRing α] {a b c d : α}
theorem product_of_lt (h : a < b) (k : c < d) : 0 < (b - a) * (d - c) := mul_pos (sub_pos.2 h) (sub_pos.2 k)
theorem product_of_le (h : a ≤ b) (k : c ≤ d) : 0 ≤ (b - a) * (d - c) := mul_nonneg (sub_nonneg.2 h) (sub_nonneg.2 k)
omit [CommRing α] [LT α] [LawfulOrderLT α] [OrderedRing α] in
theorem halves (h : a = b) : a ≤ b ∧ b ≤ a := by grind
end

/-- The comparisons that a proof holds, with equations as two of them. Between integers, none is strict. -/
partial def comparisons (proof : Expr) : MetaM (List Expr) := do
  let claim ← whnfR (← instantiateMVars (← inferType proof))
  if claim.isAppOf ``And then return (← comparisons (← mkAppM ``And.left #[proof])) ++ (← comparisons (← mkAppM ``And.right #[proof]))
  let attempt (rule : Name) := do (← observing? (mkAppM rule #[proof])).elim (pure [proof]) comparisons
  if claim.isAppOf ``Eq then return ← attempt ``halves
  if claim.isAppOf ``LT.lt then return ← attempt ``Int.add_one_le_of_lt
  return if isComparison claim then [proof] else []

def product? (a b : Expr) : MetaM (Option Expr) :=
  let weak (proof : Expr) : MetaM Expr := mkAppM ``LT.lt.le #[proof] <|> pure proof
  observing? (mkAppM ``product_of_lt #[a, b] <|> do mkAppM ``product_of_le #[← weak a, ← weak b])

/-- Makes an atom of each term that `linarith` does not look into. -/
partial def hideAtoms (goal : MVarId) : MetaM MVarId := goal.withContext do
  let isAtom (e : Expr) := e.hasFVar && !e.hasLooseBVars && (
    (e.isAppOfArity ``HDiv.hDiv 6 || e.isAppOfArity ``Inv.inv 3 || e.isAppOfArity ``HPow.hPow 6) && e.appArg!.hasFVar ||
    e.isAppOfArity ``Nat.cast 3 && !e.appArg!.isFVar || e.isAppOfArity ``Min.min 4 || e.isAppOfArity ``Max.max 4)
  let hypotheses ← getPropHyps
  let some atom := (← hypotheses.mapM fun h => h.getType >>= instantiateMVars).findSome? (·.find? isAtom) | return goal
  hideAtoms (← goal.generalizeHyp #[{ expr := atom }] hypotheses).2.2

/-- Of all the products that `nlinarith` tries, this one tries only those with the target's denial. -/
partial def refute (hints : Array Term) (multiplies : Bool) : TacticM Unit := withMainContext do
  let target ← whnfR (← getMainTarget)
  if target.isAppOf ``Eq then
    evalTactic (← `(tactic| apply Std.le_antisymm))
    for half in ← getGoals do
      setGoals [half]
      refute hints multiplies
    return
  let mut facts ← (← getPropHyps).toList.flatMapM (comparisons <| .fvar ·)
  for hint in hints do facts := facts ++ (← comparisons (← elabTerm hint none))
  let denies := isComparison target
  evalTactic (← if denies then `(tactic| first | refine Std.not_lt.mp fun _ => ?_ | refine Std.not_le.mp fun _ => ?_) else `(tactic| exfalso))
  withMainContext do
    let hypotheses ← getPropHyps
    let denials ← if denies then comparisons (.fvar hypotheses.back!) else pure []
    let products ← (if multiplies then denials else []).flatMapM fun denial => (denial :: facts).filterMapM fun fact =>
      product? denial fact
    (facts ++ denials ++ products).forM note
    replaceMainGoal [← hideAtoms (← (← getMainGoal).tryClearMany hypotheses)]
    evalTactic (← `(tactic| grind (ematch := 0) only))

syntax hints := " [" term,* "]"
def hintsOf (stx : Option (TSyntax ``hints)) : Array Term := stx.elim #[] (·.raw[1].getSepArgs.map (⟨·⟩))

elab "linarith" stx:(hints)? : tactic => focus (refute (hintsOf stx) false)
elab "nlinarith" stx:(hints)? : tactic => focus (refute (hintsOf stx) true)

/-! ## `positivity` and `field` -/

section
variable {α : Type} [CommRing α] [LE α] [LT α] [LawfulOrderLT α] [IsLinearOrder α] [OrderedRing α] {a b : α}
theorem _add_nonneg (_ : 0 ≤ a) (_ : 0 ≤ b) : 0 ≤ a + b := by grind
theorem _add_pos_left (_ : 0 < a) (_ : 0 ≤ b) : 0 < a + b := by grind
theorem _add_pos_right (_ : 0 < b) (_ : 0 ≤ a) : 0 < a + b := by grind
end

elab "constant_claim" : tactic => withMainContext do
  if (← getMainTarget).hasFVar then throwError "it has variables"
  withOnly (fun _ => false) (← `(tactic| first | grind [abs, Lattice.min_def, Lattice.max_def] | decide +kernel))

elab "bounded_variable" : tactic => withMainContext do
  unless (← getMainTarget).getAppArgs.back?.any (·.isFVar) do throwError "not a variable"
  withOnly isComparison (← `(tactic| grind))

syntax "positivity" : tactic
elab_rules : tactic | `(tactic| positivity) => do
  let rules := #[``sq_nonneg, ``Real.sqrt_nonneg, ``OrderedRing.natCast_nonneg, ``_add_nonneg, ``_add_pos_left, ``_add_pos_right, ``mul_nonneg, ``mul_pos]
  let steps ← rules.mapM fun rule => `(tacticSeq| (with_reducible apply $(mkIdent rule)) <;> positivity)
  evalTactic (← `(tactic| first
    | with_reducible assumption
    | bounded_variable
    | constant_claim
    | with_reducible refine ne_of_gt (b := 0) ?_; positivity
    | first $[| $steps]*))

/-- What `e` divides by, with products taken apart. -/
partial def divisors (e : Expr) (divides := false) : List Expr :=
  if e.isAppOfArity ``HDiv.hDiv 6 then divisors e.appFn!.appArg! divides ++ divisors e.appArg! true
  else if e.isAppOfArity ``HMul.hMul 6 then divisors e.appFn!.appArg! divides ++ divisors e.appArg! divides
  else (if divides && e.hasFVar then [e] else []) ++ e.getAppArgs.toList.flatMap (divisors ·)

elab "field" : tactic => withMainContext do
  for divisor in (divisors (← instantiateMVars (← getMainTarget)).cleanupAnnotations).eraseDups do
    withMainContext do evalTactic (← `(tactic| have : $(← Term.exprToSyntax divisor) ≠ 0 := by positivity))
  withOnly (·.isAppOf ``Ne) (← `(tactic| grind (ematch := 0) only))

/-! ## The others -/

/-- It proves only what has no variables. -/
elab "norm_num" " at " h:ident : tactic => do evalTactic (← `(tactic| (refine absurd $h ?_; constant_claim)))

elab "norm_num" stx:(hints)? : tactic => withMainContext do
  let lemmas ← (hintsOf stx).mapM fun hint => `(Parser.Tactic.simpLemma| $hint:term)
  evalTactic (← `(tactic| (try simp only [$lemmas,*, Finset.sum_range_zero, Finset.prod_range_zero]) <;> (try push_cast) <;> constant_claim))

elab "push " "Not" place:(Parser.Tactic.location)? : tactic => do
  evalTactic (← `(tactic| simp only [Classical.not_forall, _root_.not_exists, _root_.not_and, _root_.not_or, Int.not_le, Std.not_le, Std.not_lt] $(place)?))

/-- It finds only the bounds that hypotheses state with numerals. -/
elab "interval_cases " x:ident : tactic => withMainContext do
  let value ← elabTerm x none
  let mut (low, high) := (if (← inferType value).isConstOf ``Nat then some (0 : Int) else none, (none : Option Int))
  for h in ← getPropHyps do
    let claim ← whnfR (← instantiateMVars (← h.getType))
    unless claim.isAppOf ``LE.le || claim.isAppOf ``LT.lt do continue
    let gap := if claim.isAppOf ``LT.lt then 1 else 0
    if claim.appArg! == value then low := Option.merge max low (claim.appFn!.appArg!.int?.map (· + gap))
    if claim.appFn!.appArg! == value then high := Option.merge min high (claim.appArg!.int?.map (· - gap))
  let (some first, some last) := (low, high) | throwError "interval_cases failed: no bounds"
  let cases ← (List.range (last + 1 - first).toNat).mapM fun (i : Nat) =>
    if first + i < 0 then `($x = -$(quote (first + i).natAbs)) else `($x = $(quote (first + i).natAbs))
  let all ← cases.foldrM (fun one rest => `($one ∨ $rest)) (← `(False))
  evalTactic (← `(tactic| (have h : $all := by omega)))
  evalTactic (← `(tactic| ((repeat' (rcases h with h | h; subst h; rotate_left)); all_goals try (exact (h : False).elim))))

end Mathlib
