import Qedmesh.Goals.Symbols

/-! The induction principles that `induction` does not find by itself: those of mutual, nested and quotient types. -/

namespace Qedmesh.Goals
open Lean Meta

private def maxLength : Nat := 400

/-- Says of `y` what `claim` says of `x`, whose type is another. A function gives way to the one of its `mutual` block that fits. -/
private partial def transposed (x y claim : Expr) : MetaM Expr := do
  if claim == x then return y
  unless x.occurs claim do return claim
  match claim with
  | .mdata _ inner => transposed x y inner
  | .forallE name type body info =>
    withLocalDecl name info (← transposed x y type) fun z => do mkForallFVars #[z] (← transposed x y (body.instantiate1 z))
  | _ =>
    let .const name _ := claim.getAppFn | failure
    let parameters := (← getFunInfoNArgs claim.getAppFn claim.getAppNumArgs).paramInfo
    let arguments ← ((claim.getAppArgs.zip parameters).filter (·.2.isExplicit)).mapM (transposed x y ·.1)
    let siblings := if let .defnInfo info := ← getConstInfo name then info.all else []
    (name :: siblings).firstM (mkAppM · arguments)

/-- What an induction on `x` may claim of the values of another type: the like, or the same of each of their members. -/
private def motive (x claim type : Expr) : MetaM Expr := do
  withLocalDeclD ((← getLCtx).getUnusedName `y) type fun y => do
    let ofMembers : MetaM Expr := do mkForallFVars #[x] (← mkArrow (← mkAppM ``Membership.mem #[y, x]) claim)
    mkLambdaFVars #[y] (← transposed x y claim <|> ofMembers <|> pure (mkConst ``True))

/-- The recursor of a mutual or nested type, with a motive for each of the other types. -/
private def withMotives (x claim : Expr) (info : InductiveVal) : MetaM String := do
  let type ← whnfD (← inferType x)
  let recursor ← getConstInfoRec (mkRecName info.name)
  let levels := (List.replicate (recursor.levelParams.length - info.levelParams.length) Level.zero) ++ type.getAppFn.constLevels!
  let rest ← instantiateForall (recursor.type.instantiateLevelParams recursor.levelParams levels) (type.getAppArgs.take info.numParams)
  let given ← forallBoundedTelescope rest recursor.numMotives fun motives _ => motives.filterMapM fun m => do
    let other := (← inferType m).bindingDomain!
    if ← isDefEq other type then return none
    return some (← m.fvarId!.getUserName, other)
  given.foldlM (init := ← spell (← unresolveNameGlobal recursor.name)) fun text (name, other) => do
    let written := (← withOptions (pp.fieldNotation.generalized.set · false) (ppExpr (← motive x claim other))).pretty maxLength
    return s!"{text} ({name} := {written})"

/-- What follows `using` in an induction on `x` that generalizes `general`. It is empty if none is needed, or known. -/
def eliminator (x target : Expr) (general : Array Expr) : MetaM String := do
  let type ← whnfD (← inferType x)
  if type.isAppOf ``Quot then return if (← whnfUntil (← inferType x) ``Quotient).isSome then "Quotient.ind" else "Quot.ind"
  let some (.inductInfo info) := type.getAppFn.constName?.bind (← getEnv).find? | return ""
  if info.numIndices > 0 || info.all.length == 1 && !info.isNested then return ""
  let carried ← (← getPropHyps).filterM fun h => do
    let statement ← instantiateMVars (← h.getType)
    return (general.push x).any (·.occurs statement)
  let text ← withMotives x (← mkForallFVars (general ++ carried.map .fvar) target) info <|> pure ""
  return if text.toList.any ['✝', '⋯', '\n'].contains then "" else text

end Qedmesh.Goals
