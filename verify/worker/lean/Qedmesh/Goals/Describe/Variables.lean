import Qedmesh.Goals.Describe.Eliminators

/-! The locals of a goal that an induction or a case split can take apart. -/

namespace Qedmesh.Goals
open Lean Meta

structure Field where
  name : String
  smaller : Bool
  hypothesis : Bool
  deriving ToJson

structure Alternative where
  name : String
  fields : Array Field
  deriving ToJson

structure Variable where
  name : String
  type : String
  induction : Array Alternative
  cases : Array Alternative
  proof : Bool
  inTarget : Bool
  written : Bool
  drives : Nat
  others : Array String
  functions : Array String
  eliminator : String
  fixedIndices : Array String
  deriving ToJson

def binderName (binder : Expr) : MetaM String := do
  let decl ← binder.fvarId!.getDecl
  -- Lean hides the names of the implicit binders that it opens by itself.
  let name := if decl.binderInfo.isExplicit then decl.userName else decl.userName.eraseMacroScopes
  if name.hasMacroScopes || name.isInternal then return if ← isProof binder then "h" else "x"
  spell name

/-- The arms of the eliminator that `induction` or `cases` would take. -/
private def alternatives (x : Expr) (type : InductiveVal) (induction : Bool) : MetaM (Array Alternative) := do
  let standard := if induction then mkRecName type.name else mkCasesOnName type.name
  let info ← getElimInfo ((← getCustomEliminator? #[x] induction).getD standard)
  forallTelescopeReducing info.elimType fun arguments _ => info.altsInfo.filterMapM fun alternative => do
    let some arm ← arguments.findM? fun argument => return (← argument.fvarId!.getUserName) == alternative.name
      | return none
    forallTelescope (← inferType arm) fun fields _ => do
      let explicit ← fields.filterM fun field => return (← field.fvarId!.getBinderInfo).isExplicit
      let fields ← explicit.mapM fun field => do
        let result := (← inferType field).getForallBody
        return {
          name := ← binderName field
          smaller := result.isAppOf type.name
          hypothesis := result.getAppFn == arguments[info.motivePos]! : Field }
      return some { name := ← spell alternative.name, fields }

/-- The arguments on which `call` matches or recurses. -/
def scrutinized (call : Expr) : MetaM (Array Expr) := do
  let some function := call.getAppFn.constName? | return #[]
  let arguments := call.getAppArgs
  if let some info ← getMatcherInfo? function then
    return arguments.extract info.getFirstDiscrPos info.getFirstAltPos
  if let some position ← getStructuralRecArgPos? function then return arguments[position]?.toArray
  return if ← isRecursiveDefinition function then arguments else #[]

/-- The locals that an induction on `x` could leave general, once its type has variables for `fixedIndices`. -/
private def others (x : LocalDecl) (type : Expr) (fixedIndices : Array Expr) (data : Array LocalDecl) : MetaM (Array LocalDecl) := do
  let kept := ((type.getAppArgs.filter (!fixedIndices.contains ·)).foldl collectFVars {}).fvarIds
  let fixed ← mkGeneralizationForbiddenSet (if fixedIndices.isEmpty then #[x.toExpr] else kept.map .fvar)
  let general ← getFVarSetToGeneralize #[x.toExpr] fixed
  return data.filter fun other => other.fvarId != x.fvarId && !fixed.contains other.fvarId && !general.contains other.fvarId && !kept.contains other.fvarId

private def isMathlibType (type : Expr) : MetaM Bool := do
  let env ← getEnv
  return (← whnfR type).getAppFn.constName?.any (originOf env · == .mathlib)

/-- Whether the fields of `type`, which unfolds to `info`, are an implementation that proofs keep away from. -/
private def isSealed (type : Expr) (info : InductiveVal) : MetaM Bool := do
  let fromMathlib ← isMathlibType type
  return [`Rat, `Real, `Complex].contains info.name || fromMathlib && info.ctors.length == 1 && !info.isRec

/-- `statements` are the goal's, and `terms` those written in them. -/
def variablesOf (locals : Array LocalDecl) (statements terms : Array Expr) : MetaM (Array Variable) := do
  let env ← getEnv
  let driving ← terms.flatMapM scrutinized
  let usable ← locals.filterM fun decl => do
    return !decl.isLet && (← isClass? decl.type).isNone && !(← isTypeFormer decl.toExpr)
  let mentioned (decl : LocalDecl) : Bool := statements.any (·.containsFVar decl.fvarId)
  let data ← (usable.filter mentioned).filterM fun decl => not <$> isProp decl.type
  usable.filterMapM fun decl => do
    let proof ← isProp decl.type
    unless proof || mentioned decl do return none
    let unfolded ← instantiateMVars (← if proof then whnfR decl.type else whnfD decl.type)
    let some name := unfolded.getAppFn.constName? | return none
    let plain : Variable := {
      name := ← spell decl.userName, type := toString name, proof
      induction := #[], cases := #[], others := #[], functions := #[], eliminator := "", fixedIndices := #[]
      inTarget := statements[0]!.containsFVar decl.fvarId
      written := terms.contains decl.toExpr
      drives := driving.count decl.toExpr }
    if name == ``Quot && !(← isMathlibType decl.type) then return some { plain with eliminator := ← eliminator decl.toExpr statements[0]! #[] }
    let some (.inductInfo type) := env.find? name | return none
    -- A derivation is worth an induction even though the target cannot mention it.
    if proof && !type.isRec then return none
    let cases ← if ← isSealed decl.type type then pure #[] else alternatives decl.toExpr type false
    unless type.isRec do return some { plain with cases }
    let fixedIndices := (unfolded.getAppArgs.extract type.numParams).filter (!·.isFVar)
    let general ← others decl unfolded fixedIndices data
    let names (functions : Bool) : MetaM (Array String) := general.filterMapM fun other =>
      return if (← whnfR other.type).isForall == functions then some (spelled env other.userName) else none
    return some { plain with
      cases, others := ← names false, functions := ← names true
      induction := ← if type.all.length == 1 && !type.isNested then alternatives decl.toExpr type true else pure #[]
      eliminator := ← if proof then pure "" else eliminator decl.toExpr statements[0]! (general.map (·.toExpr))
      fixedIndices := ← fixedIndices.mapM fun index => return (← ppExpr index).pretty (width := 1000) }

end Qedmesh.Goals
