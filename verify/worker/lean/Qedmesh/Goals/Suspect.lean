import Qedmesh.Goals.Hooks
import Qedmesh.Goals.Try

/-! Notes what suggests that a proved theorem does not say what its author meant. -/

namespace Qedmesh.Goals
open Lean Meta

/-- What one try at a contradiction may take, in thousands of heartbeats. -/
private def contradictionLimit : Nat := 2000

/-- The variables that a proof needs. It looks into the lemmas that tactics declare, and past a `have` that nothing uses. -/
private def neededBy (isAuxiliary : Name → Bool) (proof : Expr) : MetaM FVarIdSet := do
  let unfold (e : Expr) : MetaM TransformStep := do
    let .const name levels := e.getAppFn | return .continue
    let some (.thmInfo info) := guard (isAuxiliary name) *> (← getEnv).find? name | return .continue
    return .visit ((info.value.instantiateLevelParams info.levelParams levels).beta e.getAppArgs)
  let dropUnused : Expr → MetaM TransformStep
    | e@(.letE _ _ _ body _) => pure (.done (if body.hasLooseBVar 0 then e else body.lowerLooseBVars 1 1))
    | e => pure (.done e)
  return (collectFVars {} (← Core.transform (← instantiateMVars proof) unfold dropUnused)).fvarSet

private def listed (hypotheses : Array Expr) : MetaM String := do
  let names ← hypotheses.toList.mapM fun hypothesis => do
    let decl ← hypothesis.fvarId!.getDecl
    let shown ← if decl.userName.hasMacroScopes then (·.pretty 1000) <$> ppExpr decl.type else pure (toString decl.userName)
    return s!"`{shown}`"
  return if names.length == 1 then names.head! else s!"{", ".intercalate names.dropLast} and {names.getLast!}"

/-- The variables of the site's context from which one of the tactics proves `False`. -/
private def contradiction? (site : Site) (tactics : List String) (cancel : IO.CancelToken) : IO (Option FVarIdSet) :=
  tactics.findSomeM? fun text => do
    let some tactic := parseInert? site.context text | return none
    let attempt : MetaM (Option FVarIdSet) := do
      guard (← withOptions (debug.skipKernelTC.set · true) (site.step tactic)).isEmpty -- a note is no verdict
      let proof ← instantiateMVars (.mvar site.goal)
      guard (← firstTainted? proof).isNone
      some <$> neededBy (!site.context.env.contains ·) proof
    return (← site.within { heartbeats := contradictionLimit, cancel } (tryCatchRuntimeEx attempt fun _ => pure none)).1.toOption.join

/-- Notes on `proved`, which lives in the site's environment and was declared after `before`. `source` is its new proof,
whose last line is the likeliest to find a contradiction that it relies on. -/
def notesOn (site : Site) (before : Environment) (proved : Closed) (source : String) (cancel : IO.CancelToken) : IO (Array String) :=
  site.context.runMetaM {} <| forallTelescope proved.statement fun variables conclusion => do
    let hypotheses ← variables.filterM fun x => return !(← x.fvarId!.getBinderInfo).isInstImplicit && (← isProof x)
    if hypotheses.isEmpty then return #[]
    let needed ← neededBy (fun name => !before.contains name && (privateToUserName name).isInternalDetail) (proved.proof.beta variables)
    let unfinished := proved.proof.hasSorry
    if !conclusion.isFalse && (unfinished || hypotheses.any (needed.contains ·.fvarId!)) then
      let goal := (← mkFreshExprSyntheticOpaqueMVar (mkConst ``False)).mvarId!
      let absurd : Site := { goal, context := { site.context with env := before, mctx := ← getMCtx, ngen := ← getNGen } }
      let closer := (source.splitOn "\n").getLast!
      let used := (← contradiction? absurd ["omega", "contradiction", closer, "simp_all"].eraseDups cancel).getD {}
      match hypotheses.filter (used.contains ·.fvarId!) with
      | #[] => pure ()
      | #[one] => return #[s!"the hypothesis {← listed #[one]} never holds, so the theorem is vacuous"]
      | several => return #[s!"the hypotheses {← listed several} contradict each other, so the theorem is vacuous"]
    if unfinished then return #[]
    let stated := (conclusion :: (← variables.toList.mapM inferType)).foldl collectFVars {}
    let needless ← hypotheses.filterM fun x => do
      let name ← x.fvarId!.getUserName
      let isDeliberate := if name.hasMacroScopes then name.eraseMacroScopes == `x else name.isInternal -- Lean calls `_` so
      return !needed.contains x.fvarId! && !stated.fvarSet.contains x.fvarId! && !isDeliberate
    if needless.isEmpty then return #[]
    let names ← listed needless
    return #[if needless.size == 1 then s!"the hypothesis {names} is not needed" else s!"the hypotheses {names} are not needed"]

end Qedmesh.Goals
