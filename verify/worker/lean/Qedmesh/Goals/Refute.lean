import Qedmesh.Goals.About
import Qedmesh.Goals.Place

/-! A goal's negation as a hole, which has no place in any file. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- The hole with the negation of its closed statement for its only goal. -/
def Placed.negated (placed : Placed) : IO Placed := do
  let { context, .. } ← placed.site
  let statement ← placed.statement
  let site : Site ← context.runMetaM {} do
    let goal ← mkFreshExprSyntheticOpaqueMVar (negation (normalizeLevels statement statement).2.1)
    return { context := { context with mctx := ← getMCtx, ngen := ← getNGen }, goal := goal.mvarId! }
  return { placed with hole.sites := #[site] }

/-- Runs tactics on a goal apart from its command, and then `finish`. The first error is thrown. -/
def Site.runApart (site : Site) (tactics : Syntax) (cancel : IO.CancelToken) (finish : List MVarId → MetaM α) : IO α :=
  site.run <| withTheReader Core.Context ({ · with cancelTk? := some cancel }) <| withCurrHeartbeats do
    -- The lemmas that a tactic declares must not clash with those of the declaration.
    modifyThe Core.State ({ · with auxDeclNGen := { namePrefix := site.context.parentDecl?.getD `_example ++ `_apart } })
    let left ← Term.TermElabM.run' (ctx := { declName? := site.context.parentDecl?, errToSorry := false }) do
      Term.withSynthesize <| Tactic.run site.goal <| Tactic.withoutRecover <| Tactic.evalTactic tactics
    if let some error := (← Core.getMessageLog).toList.find? isError then throwError error.data
    finish left

/-- Certifies `request.source` as the proof of a negated hole. -/
def Placed.refute (negated : Placed) (request : PlaceRequest) (cancel : IO.CancelToken) : IO Placement := PlaceM.answer do
  let site ← negated.site
  let .ok tactics := parseTactics site.context request.source | object "the source is not a tactic block"
  checkInert site.context.env tactics
  let solved := site.runApart tactics cancel fun _ => do
    let claim : Closed := { statement := ← site.goal.getType, proof := ← instantiateMVars (.mvar site.goal), fingerprint := 0 }
    return (claim, ← getEnv)
  match ← solved.toBaseIO with
  | .ok (claim, env) => site.certify request.goal claim env
  | .error error => throw { objection? := toString error, limited := Frontend.tellsOfLimit (toString error) }

end Qedmesh.Goals
