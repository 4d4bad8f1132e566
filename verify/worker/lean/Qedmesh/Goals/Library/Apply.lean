import Qedmesh.Goals.Library.Index

/-! Applies a lemma to a goal's target, or to its hypotheses, and writes down the term. -/

namespace Qedmesh.Goals
open Lean Meta

/-- A lemma with an unknown for each argument. -/
private structure Opened where
  arguments : Array (Expr × BinderInfo)
  conclusion : Expr

/-- Unfolding can take any time, and seldom pays after this many heartbeats. -/
private def unifyLimit : Nat := 60

/-- Runs `action` on the opened lemma, briefly, and keeps none of what it assigns. -/
private def withOpened (name : Name) (action : Opened → OptionT MetaM α) : MetaM (Option α) :=
  withoutModifyingMCtx <| withNewMCtxDepth <| withCurrHeartbeats <|
    withTheReader Core.Context ({ · with maxHeartbeats := unifyLimit * 1000 }) <| (tryCatchRuntimeEx · fun _ => pure none) do
      let (arguments, kinds, conclusion) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
      action { arguments := arguments.zip kinds, conclusion }

/-- A hypothesis that proves `condition`, fixing its unknowns. -/
private def assumed? (condition : Expr) : MetaM (Option String) := do
  let wanted ← instantiateMVars (← inferType condition)
  if wanted.getAppFn.isMVar then return none
  let found ← (← getPropHyps).reverse.findM? fun hypothesis => isDefEq condition (.fvar hypothesis)
  found.mapM fun hypothesis => hypothesis.getUserName >>= spell

/-- The explicit arguments as source: a hypothesis where one fits, `?_` for another condition, and else `_`. -/
private def Opened.words (opened : Opened) : MetaM (Array String) :=
  (opened.arguments.filter (·.2.isExplicit)).mapM fun (argument, _) => do
    if (← argument.mvarId!.isAssigned) || !(← isProof argument) then return "_"
    return (← assumed? argument).getD "?_"

private def Opened.findInstances (opened : Opened) : OptionT MetaM Unit :=
  for (argument, kind) in opened.arguments do
    if kind.isInstImplicit && !(← argument.mvarId!.isAssigned) then
      match ← trySynthInstance (← inferType argument) with
      | .some found => guard (← isDefEq argument found)
      | .none => failure
      | .undef => pure ()

private def sentence (shown : String) (words : Array String) : String := " ".intercalate (shown :: words.toList)

private def applied? (name : Name) (shown : String) (target : Expr) : MetaM (Option (String × Nat)) :=
  withOpened name fun opened => do
    guard (!opened.conclusion.getAppFn.isMVar && (← isDefEq opened.conclusion target))
    let words ← opened.words
    opened.findInstances
    for (argument, _) in opened.arguments do
      guard ((← argument.mvarId!.isAssigned) || ((← isProof argument) && !(← instantiateMVars (← inferType argument)).hasExprMVar))
    return (sentence shown words, words.count "?_")

/-- The target the other way round, if it is symmetric. -/
def flipped? (target : Expr) : Option Expr := do
  let (left, right) ← sides? target
  return mkApp2 target.appFn!.appFn! right left

/-- A term that proves `target` by the lemma, with `?_` for each condition that is no hypothesis, and how many those are. -/
def application? (name : Name) (shown : String) (target : Expr) : MetaM (Option (String × Nat)) := do
  if let some found ← applied? name shown target then return found
  let some (term, leaves) ← (flipped? target).bindM (applied? name shown) | return none
  return (if term == shown then term ++ ".symm" else s!"({term}).symm", leaves)

/-- The lemma applied to hypotheses, if that says something new, and whether it then leaves no unknown. -/
def consequence? (name : Name) (shown : String) : MetaM (Option (String × Bool)) :=
  withOpened name fun opened => withTransparency .instances do
    let all ← opened.words
    let words := (all.takeWhile (· != "?_")).popWhile (· == "_")
    guard !words.isEmpty
    opened.findInstances
    let conclusion ← instantiateMVars opened.conclusion
    guard !(← (← getPropHyps).anyM fun hypothesis => return (← instantiateMVars (← hypothesis.getType)) == conclusion)
    let given := (opened.arguments.zipIdx.filter (·.1.2.isExplicit))[words.size]?.elim opened.arguments.size (·.2)
    return (sentence shown words, ← (opened.arguments.take given).allM (·.1.mvarId!.isAssigned))

end Qedmesh.Goals
