import Qedmesh.Goals.Describe.Functions
import Qedmesh.Goals.Describe.Variables
import Qedmesh.Goals.Uses

/-! The terms in a goal that a tactic may want to name. Go's `prover.terms` documents each field. -/

namespace Qedmesh.Goals
open Lean Meta

structure Terms where
  scrutinees : Array String
  conditions : Array String
  witnesses : Array String
  pointwise : Array String
  remainders : Array String
  calls : Array String
  deriving ToJson

private def maxEach : Nat := 5
private def maxTermLength : Nat := 80

/-- The first few terms that can be written down in a line. -/
private def write (terms : Array Expr) : MetaM (Array String) := do
  let texts ← (terms.toList.eraseDups.take maxEach).mapM fun term => return (← ppExpr term).pretty (2 * maxTermLength)
  return texts.toArray.filter fun text => text.length ≤ maxTermLength && !text.toList.any ['✝', '⋯', '\n'].contains

/-- Whether a term has a few possible forms, of which the goal does not say which. -/
private def isUndecided (term : Expr) : MetaM Bool := do
  if !term.isApp || (← isConstructorApp term) then return false
  let some (.inductInfo type) := (← whnfR (← inferType term)).getAppFn.constName?.bind (← getEnv).find? | return false
  return !type.isRec && type.ctors.length ≥ 2 && type.ctors.length ≤ 4 && type.name != ``Int && type.name != ``Decidable
    && !(← isProof term)

/-- The propositions on which the value of `term` turns. -/
private def conditionsOf (term : Expr) : MetaM (Array Expr) := do
  match_expr term with
  | ite _ condition _ _ _ => return #[condition]
  | dite _ condition _ _ _ => return #[condition]
  | Decidable.decide condition _ => return #[condition]
  | Or left _ => return #[left]
  | BEq.beq _ _ a b => return #[← mkEq a b]
  | Min.min _ _ a b => return (← observing? (mkLE a b)).toArray
  | Max.max _ _ a b => return (← observing? (mkLE a b)).toArray
  | HSub.hSub type _ _ _ a b => return if type.isConstOf ``Nat then #[mkNatLE b a] else #[]
  | GetElem?.getElem? _ _ _ valid _ collection index => return #[valid.beta #[collection, index]]
  | _ => return #[]

/-- The operands of each remainder of integers whose bound Lean's tactics do not know, and the goal does not state. -/
private def remainders (statements terms : Array Expr) : MetaM (Array String) := terms.filterMapM fun term => do
  let_expr HMod.hMod type _ _ _ a b := term | return none
  unless type.isConstOf ``Int && b.int?.isNone && !statements.contains (← mkLT term b) do return none
  let (#[a], #[b]) := (← write #[a], ← write #[b]) | return none
  return s!"({a}) (b := {b})"

def termsOf (goal : MVarId) : MetaM Terms := goal.withContext do
  let statements ← statementsOf goal
  let terms := termsIn (← getEnv) statements
  let matched ← (terms.filter (isMatcherAppCore (← getEnv))).flatMapM scrutinized
  let (unknown, known) := (← terms.filterM isUndecided).partition (·.getAppFn.isFVar)
  let mut (witnesses, pointwise) := (#[], none)
  if let some (type, wanted) := (← whnfD statements[0]!).app2? ``Exists then
    let locals := (← getLocalHyps) ++ terms.reverse
    witnesses ← locals.filterM fun term => do withNewMCtxDepth (isDefEq (← inferType term) type)
    witnesses := witnesses ++ (← functionWitnesses type wanted)
    pointwise ← pointwise? type wanted
  let calls ← terms.filterM fun term => do
    let some function := term.getAppFn.constName? | return false
    isRecursiveDefinition function <&&> pure (term.getAppArgs.any (·.isFVar)) <&&> (!·.isForall) <$> inferType term
  return {
    scrutinees := ← write ((← matched.filterM fun term => pure term.isApp <&&> not <$> isConstructorApp term) ++ unknown ++ known.reverse)
    conditions := ← write ((← terms.flatMapM conditionsOf).filter (!statements.contains ·))
    witnesses := ← write witnesses
    pointwise := ← write pointwise.toArray
    remainders := ← remainders statements terms
    calls := ← write calls }

end Qedmesh.Goals
