import Qedmesh.Goals.Symbols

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
  deriving ToJson

def binderName (binder : Expr) : MetaM String := do
  let decl ← binder.fvarId!.getDecl
  -- Lean hides the names of the implicit binders that it opens by itself.
  let name := if decl.binderInfo.isExplicit then decl.userName else decl.userName.eraseMacroScopes
  if name.hasMacroScopes || name.isInternal then return if ← isProof binder then "h" else "x"
  return toString name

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
      return some { name := toString alternative.name, fields }

/-- The arguments on which `call` matches or recurses. -/
def scrutinized (call : Expr) : MetaM (Array Expr) := do
  let some function := call.getAppFn.constName? | return #[]
  let arguments := call.getAppArgs
  if let some info ← getMatcherInfo? function then
    return arguments.extract info.getFirstDiscrPos info.getFirstAltPos
  if let some position ← getStructuralRecArgPos? function then return arguments[position]?.toArray
  return if ← isRecursiveDefinition function then arguments else #[]

/-- The functions, or else the other locals, that an induction on `x` could leave general. -/
private def others (x : LocalDecl) (data : Array LocalDecl) (functions : Bool) : MetaM (Array String) := do
  let fixed ← mkGeneralizationForbiddenSet #[x.toExpr]
  let general ← getFVarSetToGeneralize #[x.toExpr] fixed
  data.filterMapM fun other => do
    let id := other.fvarId
    if id == x.fvarId || fixed.contains id || general.contains id || (← whnfR other.type).isForall != functions then return none
    return some (toString other.userName)

/-- Whether the fields of `type`, which unfolds to `info`, are an implementation that proofs keep away from. -/
private def isSealed (type : Expr) (info : InductiveVal) : MetaM Bool := do
  let env ← getEnv
  let fromMathlib := (← whnfR type).getAppFn.constName?.any (originOf env · == .mathlib)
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
    let some name := (← if proof then whnfR decl.type else whnfD decl.type).getAppFn.constName? | return none
    let some (.inductInfo type) := env.find? name | return none
    -- A derivation is worth an induction even though the target cannot mention it.
    if proof && !type.isRec then return none
    let recursive := type.isRec && type.all.length == 1 && !type.isNested
    return some {
      name := toString decl.userName
      type := toString name
      induction := ← if recursive then alternatives decl.toExpr type true else pure #[]
      cases := ← if ← isSealed decl.type type then pure #[] else alternatives decl.toExpr type false
      proof
      inTarget := statements[0]!.containsFVar decl.fvarId
      written := terms.contains decl.toExpr
      drives := driving.count decl.toExpr
      others := ← if recursive then others decl data false else pure #[]
      functions := ← if recursive then others decl data true else pure #[] }

end Qedmesh.Goals
