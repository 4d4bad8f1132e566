import Qedmesh.Goals.Site

/-! Runs single tactics on the states below a hole. What to run is the caller's choice. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- A tactic, and which of the subgoals that it leaves to go on with. -/
structure Step where
  tactic : String
  subgoal : Nat
  deriving FromJson, BEq, Hashable

inductive Status where
  | closed | advanced | failed | leans | unknown
  deriving ToJson, BEq

structure Outcome where
  status : Status
  subgoals : Array Nat := #[]
  detail : String := ""
  deriving ToJson

/-- Parses all of `text` as a tactic block. -/
def parseTactics (context : ContextInfo) (text : String) : Except String Syntax :=
  let input := Parser.mkInputContext text "<proof>"
  let scope : Parser.ParserModuleContext := { context with }
  let parser := Parser.andthenFn Parser.whitespace Parser.Tactic.tacticSeq.fn
  let state := parser.run input scope (Parser.getTokenTable context.env) (Parser.mkParserState text)
  if !state.allErrors.isEmpty then .error (state.toErrorMsg input)
  else if input.atEnd state.pos then .ok state.stxStack.back
  else .error ((state.mkError "end of the proof").toErrorMsg input)

/-- A later step treats each subgoal alone, which is sound only for independent propositions. -/
private def standsAlone (goal : MVarId) : MetaM Bool := goal.withContext do
  return (← isProp (← goal.getType)) && !(← closeGoal goal).hasExprMVar

private def evaluate (site : Site) (tactics : Syntax) : MetaM (Outcome × Array Site) := do
  let goals ← Term.TermElabM.run' (ctx := { declName? := site.context.parentDecl?, errToSorry := false }) do
    Term.withSynthesize <| Tactic.run site.goal <| Tactic.withoutRecover <| Tactic.evalTactic tactics
  let log ← Core.getMessageLog
  let proof ← instantiateMVars (.mvar site.goal)
  let locals ← getLCtx
  let recurses := proof.hasAnyFVar fun id => (locals.find? id).any (·.isAuxDecl)
  if log.hasErrors || proof.hasSorry || recurses || !(← goals.allM standsAlone) then
    return ({ status := .failed }, #[])
  if let some name ← firstTainted? proof then
    return ({ status := .leans, detail := toString (← unresolveNameGlobal (userName (← taintOrigin name))) }, #[])
  let context := { site.context with env := ← getEnv, mctx := ← getMCtx, ngen := ← getNGen }
  let outcome : Outcome := {
    status := if goals.isEmpty then .closed else .advanced
    subgoals := ← goals.toArray.mapM fun goal => return (← closeGoal goal).hash.toUInt32.toNat
    detail := "\n".intercalate (← log.toList.mapM (·.data.toString)) }
  return (outcome, goals.toArray.map ({ context, goal := · }))

/-- What bounds one tactic. -/
structure Bounds where
  /-- In thousands, as for `maxHeartbeats`. -/
  heartbeats : Nat
  cancel : IO.CancelToken

def Site.attempt (site : Site) (text : String) (bounds : Bounds) : IO (Outcome × Array Site) := do
  let .ok tactics := parseTactics site.context text | return ({ status := .unknown }, #[])
  let bounded (context : Core.Context) : Core.Context := { context with
    maxHeartbeats := bounds.heartbeats * 1000
    options := maxHeartbeats.set context.options bounds.heartbeats
    cancelTk? := some bounds.cancel }
  -- The kernel counts its heartbeats by the task, and only a new one starts at zero.
  let task ← IO.asTask <| site.run do
    -- The lemmas that a tactic declares must not clash with those of the declaration.
    modifyThe Core.State fun state => { state with
      auxDeclNGen := { namePrefix := (site.context.parentDecl?.getD `_example) ++ `_attempt } }
    withTheReader Core.Context bounded <| withCurrHeartbeats <| withFreshMacroScope <| evaluate site tactics
  return (← IO.wait task).toOption.getD ({ status := .failed }, #[])

/-- A search below one hole. -/
structure Search where
  root : Site
  /-- The hole's other goals, which the very same tactic has to close. -/
  siblings : List Site
  reached : IO.Ref (Std.HashMap (Array Step) Site)

/-- The state at the end of `path`. Steps that this process has not seen are made again. -/
partial def Search.reach (search : Search) (path : Array Step) (bounds : Bounds) : IO Site := do
  let some last := path.back? | return search.root
  if let some site := (← search.reached.get)[path]? then return site
  let (_, sites) ← (← search.reach path.pop bounds).attempt last.tactic bounds
  let some site := sites[last.subgoal]? | throw (.userError s!"`{last.tactic}` no longer leaves that subgoal")
  search.reached.modify (·.insert path site)
  return site

/-- Runs each tactic at `path`, up to the first that closes the goal. A tactic that is cancelled
is the last, and has failed. -/
def Search.tryAll (search : Search) (path : Array Step) (tactics : Array String) (bounds : Bounds) :
    IO (Array Outcome) := do
  let site ← search.reach path bounds
  let mut outcomes := #[]
  for tactic in tactics do
    let mut (outcome, sites) ← site.attempt tactic bounds
    if outcome.status matches .closed | .advanced then
      let closes (sibling : Site) : IO Bool := return (← sibling.attempt tactic bounds).1.status == .closed
      unless search.siblings.isEmpty || (← pure sites.isEmpty <&&> search.siblings.allM closes) do
        outcome := { status := .failed }
    for (site, subgoal) in sites.zipIdx do
      search.reached.modify (·.insert (path.push { tactic, subgoal }) site)
    outcomes := outcomes.push outcome
    if outcome.status == .closed || (← bounds.cancel.isSet) then break
  return outcomes

end Qedmesh.Goals
