import Qedmesh.Claims
import Qedmesh.Goals.Testing.Code

/-! Makes a closed statement ready to be tested. Go's `eval.Statement` documents each field. -/

namespace Qedmesh.Goals.Testing
open Lean Meta

structure Binder where
  hypothesis : Bool := false
  fixed : String := ""
  deriving ToJson

structure Statement where
  code : Code
  claim : Nat
  binders : Array Binder
  deriving ToJson

/-- A term as source on one line, or nothing. -/
def source (e : Expr) : MetaM String := do
  let env ← getEnv
  -- Only `Id.run x` tells Lean the monad of `x`, and `x.run` does not.
  let isMonadic := (e.find? (·.isConstOf ``Id.run)).isSome
  let options (options : Options) := pp.fieldNotation.generalized.set (pp.funBinderTypes.set options true) (e.getAppFn.constName?.any (isStock env) && !isMonadic)
  let lines := ((← withOptions options (ppExpr e)).pretty (width := 100000)).splitOn "\n"
  let text := " ".intercalate (lines.map (·.trimAscii.copy))
  return if text.toList.any ['✝', '⋯'].contains then "" else text

/-- A call, with the definition of its function in the place of that. -/
def unfolded? (call : Expr) : MetaM (Option Expr) := do
  let .const name levels := call.getAppFn | return none
  let .defnInfo info ← getConstInfo name | return none
  return ((definitionOf (← getEnv) info).instantiateLevelParams info.levelParams levels).beta call.getAppArgs

/-- What stands for a type variable or an instance in every test. -/
def standIn? (type : Expr) (carrier : Name := ``Nat) : MetaM (Option Expr) := do
  if type.isSort && !type.isProp then return mkConst carrier
  if (← isClass? type).isNone then return none
  return (← trySynthInstance type).toOption

/-- Replaces each claim that has a decision procedure by a call of it, unless Go decides the claim better. -/
partial def withDecisions (claim : Expr) : MetaM Expr := do
  let under (name : Name) (type body : Expr) (bind : Array Expr → Expr → MetaM Expr) : MetaM Expr := do
    withLocalDeclD name type fun x => do bind #[x] (← withDecisions (body.instantiate1 x))
  match nextBinder claim.cleanupAnnotations with
  | .forallE name type body info =>
    let .forallE _ _ body _ ← under name type body (mkForallFVars · ·) | return claim
    return .forallE name (← if ← isProp type then withDecisions type else pure type) body info
  | claim =>
    match claim.getAppFnArgs with
    | (``Not, parts) | (``And, parts) | (``Or, parts) | (``Iff, parts) => return mkAppN claim.getAppFn (← parts.mapM withDecisions)
    | (``Exists, #[type, .lam name _ body _]) => return mkApp2 claim.getAppFn type (← under name type body (mkLambdaFVars · ·))
    | (relation, arguments) =>
      let env ← getEnv
      let isForeign (name : Name) := originOf env name matches .mathlib | .package
      let carrier := arguments[0]?.getD claim
      let isPlain := [``Eq, ``Ne, ``LE.le, ``LT.lt, ``GE.ge, ``GT.gt, ``Dvd.dvd].contains relation && !carrier.getUsedConstants.any isForeign
      if isPlain || isContinuum carrier then return claim
      let .some decision ← trySynthInstance (mkApp (mkConst ``Decidable) claim) | return claim
      let decision ← instantiateMVars decision
      if (decision.find? (·.isConstOf ``Classical.propDecidable)).isSome then return claim
      return mkApp3 (mkConst ``Eq [1]) (mkConst ``Bool) (mkApp2 (mkConst ``decide) claim decision) (toExpr true)

/-- The statement at `carrier` for its type variables, and its leading binders. It fails if an instance is missing there. -/
private partial def specialize (carrier : Name) (statement : Expr) : OptionT MetaM (Expr × List Binder) := do
  let .forallE name type body info := nextBinder statement.cleanupAnnotations | return (statement, [])
  let hypothesis ← isProp type
  if let some value ← OptionT.lift (standIn? type carrier) then
    let (rest, binders) ← specialize carrier (body.instantiate1 value)
    return (rest, { fixed := if type.isSort then toString carrier else "_" } :: binders)
  guard (hypothesis || !info.isInstImplicit || type.getForallBody.isAppOf ``Decidable)
  OptionT.mk <| withLocalDeclD name type fun x => OptionT.run do
    let (rest, binders) ← specialize carrier (body.instantiate1 x)
    return (← mkForallFVars #[x] rest, { hypothesis } :: binders)

/-- Writes a statement after what `writer` has delivered. -/
def statement? (writer : IO.Ref Writer) (statement : Expr) : MetaM (Option Statement) := do
  let some (claim, binders) ← [``Nat, ``Int, `Rat].findSomeM? (specialize · statement |>.run) | return none
  let claim ← withDecisions claim
  let ((claim, code), after) ← (do return (← write claim, ← deliver) : WriteM _).run (← writer.get)
  writer.set after
  return some { code, claim, binders := binders.toArray }

end Qedmesh.Goals.Testing
