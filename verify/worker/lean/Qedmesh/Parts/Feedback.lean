import Qedmesh.Goals.Place
import Qedmesh.Goals.Request

/-! Runs someone's tactics at a hole, apart from its declaration, and reports what an editor would show. -/

namespace Qedmesh.Goals
open Lean Meta Elab Tactic

private structure TryRequest where
  source : String
  goal : Certificate
  deriving FromJson

private structure Feedback where
  goals : Array String := #[]
  errors : Array String := #[]
  messages : Array String := #[]
  /-- Whether an error is one of Lean's limits. -/
  limited : Bool := false
  /-- The proof, if the tactics closed the goal and it can be certified apart from its declaration. -/
  placement? : Option Placement := none
  deriving ToJson

private def holeKind : SyntaxNodeKind := `Qedmesh.hole

/-- Stands for `sorry`. It logs its goal, so that `first` and `try` take that back along with the step. -/
private def showHole : Tactic := fun _ => do
  let goal ← getMainGoal
  logInfo (.tagged holeKind (← ppGoal goal))
  admitGoal goal (synthetic := false)

private def markHoles (tactics : Syntax) : CoreM Syntax :=
  tactics.replaceM fun stx => do
    let hole : Syntax.Tactic := ⟨.node (.fromRef stx) holeKind #[]⟩
    if isTacticHole stx then return some hole.raw
    if stx.isOfKind ``Parser.Term.sorry then return some (← withRef stx `(by $hole:tactic)).raw
    return none

/-- Runs the steps up to the first that fails, and returns the goals that are then open. -/
private def runSteps (goal : MVarId) (tactics : Syntax) (source : String) : TermElabM (List MVarId) := do
  let steps := if tactics[0].isOfKind ``Parser.Tactic.tacticSeq1Indented then tactics[0][0].getSepArgs else #[tactics]
  -- The judge checks the proof, so the kernel runs here only for a tactic that asks it for the answer.
  withOptions (debug.skipKernelTC.set · (!Frontend.asksKernel source)) <| Tactic.run goal do
    for step in steps do
      let saved ← Tactic.saveState
      let failed (error : Exception) : TacticM Bool := do
        let log ← Core.getMessageLog
        saved.restore
        Core.setMessageLog log
        withRef step (logException error)
        return false
      let run : TacticM Bool := do
        Term.withSynthesize (evalTactic step)
        return true
      unless ← tryCatchRuntimeEx run failed do break

private def Site.feedback (site : Site) (tactics : Syntax) (request : TryRequest) (cancel : IO.CancelToken) : IO Feedback := do
  let env := withElaborator tacticElabAttribute holeKind showHole site.context.env
  let site : Site := { site with context.env := env }
  let inSource (context : Core.Context) : Core.Context := { context with cancelTk? := some cancel, fileMap := .ofString request.source }
  let (feedback, solved?) ← site.run <| withTheReader Core.Context inSource <| withRef tactics <| withCurrHeartbeats do
    modifyThe Core.State ({ · with auxDeclNGen := { namePrefix := site.context.parentDecl?.getD `_example ++ `_try } })
    let left ← (runSteps site.goal (← markHoles tactics) request.source).run' (ctx := { declName? := site.context.parentDecl? })
    let mut feedback : Feedback := {}
    for message in (← Core.getMessageLog).toList do
      let text ← message.data.toString
      let placed := s!"{message.pos.line}:{message.pos.column + 1}: {text}"
      if message.data.hasTag (· == holeKind) then feedback := { feedback with goals := feedback.goals.push text }
      else if message.severity != .error then feedback := { feedback with messages := feedback.messages.push placed }
      else feedback := { feedback with
        errors := feedback.errors.push placed
        -- Running out of rounds is how `grind` usually fails, and the goal that it leaves can still be searched.
        limited := feedback.limited || Frontend.tellsOfLimit (text.splitOn "\n[grind] ").head! }
    let shown ← withCurrHeartbeats (left.mapM (toString <$> ppGoal ·))
    feedback := { feedback with goals := feedback.goals ++ shown }
    let recursive ← recurses (← instantiateMVars (.mvar site.goal))
    let solved : Site := { site with context := { site.context with env := ← getEnv, mctx := ← getMCtx, ngen := ← getNGen } }
    return (feedback, if feedback.goals.isEmpty && feedback.errors.isEmpty && !recursive then some solved else none)
  let some solved := solved? | return feedback
  let (claim, env) ← solved.claim solved.context.env
  return { feedback with placement? := ← PlaceM.answer (solved.certify request.goal claim env) }

private def Placed.feedback (placed : Placed) (request : TryRequest) (cancel : IO.CancelToken) : IO Feedback := do
  let sites ← placed.searchSites
  let some first := sites.head? | fail "the hole has no goal"
  let tactics ← match parseTactics first.context request.source with
    | .ok tactics => pure tactics
    | .error error => return { errors := #[error] }
  if let .error refusal ← (checkInert first.context.env tactics).run then return { errors := refusal.objection?.toArray }
  match ← sites.mapM (·.feedback tactics request cancel) with
  | [only] => return only
  | all => return {
      goals := all.toArray.flatMap (·.goals)
      errors := (all.flatMap (·.errors.toList)).eraseDups.toArray
      messages := (all.flatMap (·.messages.toList)).eraseDups.toArray
      limited := all.any (·.limited) }

initialize HoleHandler.register "try" Placed.feedback

end Qedmesh.Goals
