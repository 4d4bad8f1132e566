import Qedmesh.Inert
import Qedmesh.Goals.Site

/-! Runs one tactic on one goal. What to run is the caller's choice. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- Parses all of `text` as a tactic block. -/
def parseTactics (context : ContextInfo) (text : String) : Except String Syntax :=
  let input := Parser.mkInputContext text "<proof>"
  let scope : Parser.ParserModuleContext := { context with }
  let parser := Parser.andthenFn Parser.whitespace Parser.Tactic.tacticSeq.fn
  let state := parser.run input scope (Parser.getTokenTable context.env) (Parser.mkParserState text)
  if !state.allErrors.isEmpty then .error (state.toErrorMsg input)
  else if input.atEnd state.pos then .ok state.stxStack.back
  else .error ((state.mkError "end of the proof").toErrorMsg input)

/-- Parses a piece of someone's proof, if it is inert by itself. What was a comment or a string in the whole may be code here. -/
def parseInert? (context : ContextInfo) (text : String) : Option Syntax :=
  (parseTactics context text).toOption.filter (Inert.isInertProof context.env)

/-- What bounds one piece of work. -/
structure Bounds where
  /-- In thousands, as for `maxHeartbeats`. -/
  heartbeats : Nat
  cancel : IO.CancelToken

/-- Runs `action` at the site, and counts the heartbeats that it takes, in thousands. -/
def Site.within (site : Site) (bounds : Bounds) (action : MetaM α) : IO (Except IO.Error α × Nat) := do
  let bounded (context : Core.Context) : Core.Context := { context with
    maxHeartbeats := bounds.heartbeats * 1000
    options := maxHeartbeats.set context.options bounds.heartbeats
    -- Macro scopes start afresh, and would otherwise name the unknowns that earlier steps have left.
    quotContext := .mkSimple s!"_state{site.context.ngen.idx}"
    cancelTk? := some bounds.cancel }
  let run : IO α := site.run do
    -- The lemmas that a tactic declares must not clash with those of the declaration.
    modifyThe Core.State fun state => { state with
      auxDeclNGen := { namePrefix := (site.context.parentDecl?.getD `_example) ++ `_attempt } }
    withTheReader Core.Context bounded <| withCurrHeartbeats <| withFreshMacroScope action
  let before ← IO.getNumHeartbeats
  let result ← run.toBaseIO
  return (result, ((← IO.getNumHeartbeats) - before) / 1000)

/-- A later step treats each subgoal alone, which is sound only for independent propositions. -/
def standsAlone (goal : MVarId) : MetaM Bool := goal.withContext do
  return (← isProp (← goal.getType)) && !(← closeGoal goal).hasExprMVar

/-- Whether a proof calls the declaration that it is in. -/
def recurses (proof : Expr) : MetaM Bool := do
  let locals ← getLCtx
  return proof.hasAnyFVar fun id => (locals.find? id).any (·.isAuxDecl)

/-- Runs tactics on the site's goal, and returns the goals that they leave. It throws unless they
made an honest step: no error, no `sorry`, no unknown but those goals, and no call of the declaration itself. -/
def Site.step (site : Site) (tactics : Syntax) : MetaM (Array Site) := do
  let goals ← Term.TermElabM.run' (ctx := { declName? := site.context.parentDecl?, errToSorry := false }) do
    Term.withSynthesize <| Tactic.run site.goal <| Tactic.withoutRecover <| Tactic.evalTactic tactics
  let proof ← instantiateMVars (.mvar site.goal)
  let unknowns := (← getMVarsNoDelayed proof).any (!goals.contains ·)
  if (← Core.getMessageLog).hasErrors || proof.hasSorry || (← recurses proof) || unknowns || !(← goals.allM standsAlone) then failure
  let context := { site.context with env := ← getEnv, mctx := ← getMCtx, ngen := ← getNGen }
  return goals.toArray.map ({ context, goal := · })

end Qedmesh.Goals
