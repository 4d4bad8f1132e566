import Qedmesh.Goals.Refute

/-! Turns a proof that fails into a sketch: a `sorry` stands in for each step that fails, and for each goal left over. -/

namespace Qedmesh.Goals
open Lean Meta Elab Tactic

/-- What went wrong at a stretch of the source, and what to write there instead. -/
private structure Fault where
  span : Span
  /-- The byte that the message is about. -/
  blamed : Nat := span.start
  replacement : String
  message : String

private def lenientKind : SyntaxNodeKind := `Qedmesh.lenient

/-- The nodes whose block must close its goals. Under `first`, `try` and the like, failing is no fault. -/
private def closingKinds : List SyntaxNodeKind := [
  ``Parser.Term.byTactic, ``Parser.Term.byTactic', ``Lean.cdot, ``Parser.Tactic.case, ``Parser.Tactic.«tacticNext_=>_»,
  ``Parser.Tactic.inductionAlt, ``Parser.Term.matchAlt]

/-- Wraps the steps of each block that must close its goals in a node that `forgiving` elaborates. -/
private partial def lenient (closing : Bool) (stx : Syntax) : Syntax :=
  if !stx.isOfKind ``Parser.Tactic.tacticSeq then
    stx.modifyArgs (·.map (lenient (if stx.isOfKind nullKind then closing else closingKinds.contains stx.getKind)))
  else if closing && stx[0].isOfKind ``Parser.Tactic.tacticSeq1Indented && stx[0][0].getNumArgs > 0 then
    stx.modifyArg 0 (·.modifyArg 0 fun steps => mkNullNode #[mkNode lenientKind (steps.getArgs.map (lenient false))])
  else stx

private def spanOf (first last : Syntax) : Span :=
  { start := (first.getPos?.getD 0).byteIdx, stop := (last.getTailPos?.getD 0).byteIdx }

/-- Runs a step. If it fails, this undoes it and returns Lean's message. -/
private def failure? (faults : IO.Ref (Array Fault)) (step : Syntax) : TacticM (Option String) := do
  let (saved, known) := (← Tactic.saveState, ← faults.get)
  let run : TacticM (Option MessageData) := do
    withCurrHeartbeats <| withoutRecover <| Term.withoutErrToSorry <| evalTactic step
    return ((← Core.getMessageLog).toList.find? isError).map (·.data)
  let some error ← tryCatchRuntimeEx run (fun error => pure (some error.toMessageData)) | return none
  let message ← error.toString
  saved.restore
  faults.set known
  return message

/-- The proof term of `have h : T := term`, and the step with `sorry` for it. -/
private def withoutValue (step : Syntax) : TacticM (Option (Syntax × Syntax)) := do
  let `(tactic| have $declaration:letDecl) := step | return none
  let some value := declaration.raw[0].getArgs.back? | return none
  if (declaration.raw[0].getArgs.find? (·[0].isOfKind ``Parser.Term.typeSpec)).isNone then return none
  let hole ← `(sorry)
  let patched : TSyntax ``Parser.Term.letDecl := ⟨declaration.raw.modifyArg 0 (·.modifyArgs (·.pop.push hole))⟩
  return some (value, ← `(tactic| have $patched:letDecl))

private def forgiving (source : FileMap) (faults : IO.Ref (Array Fault)) : Tactic := fun block => do
  let steps := block.getSepArgs
  let whole := spanOf steps[0]! steps.back!
  let newLine := "\n".pushn ' ' (source.toPosition ⟨whole.start⟩).column
  let giveUp (start blamed : Nat) (lead message : String) : TacticM Unit := do
    let goals ← getUnsolvedGoals
    let shown ← if message.contains '⊢' then pure [] else goals.mapM (toString <$> ppGoal ·)
    let replacement := if goals.isEmpty then "" else lead ++ newLine.intercalate (goals.map fun _ => "sorry")
    faults.modify (·.push { span := { whole with start }, blamed, replacement, message := "\n".intercalate (message :: shown) })
    goals.forM (admitGoal · (synthetic := false))
  for (step, index) in steps.zipIdx do
    let some message ← failure? faults step | continue
    if let some (value, patched) ← withoutValue step then
      if (← failure? faults patched).isNone then
        faults.modify (·.push { span := spanOf value value, replacement := "sorry", message })
        continue
    -- A step with no goal to work on goes, along with what parts it from the one before.
    let start := if (← getUnsolvedGoals).isEmpty then (spanOf step steps[index - 1]!).stop else (spanOf step step).start
    return ← giveUp start (spanOf step step).start "" message
  unless (← getUnsolvedGoals).isEmpty do giveUp whole.stop whole.stop newLine "unsolved goals"

structure Mended where
  /-- Empty if nothing can be made of the source. -/
  sketch : String := ""
  errors : Array String
  deriving ToJson

def Placed.mend (placed : Placed) (source : String) (cancel : IO.CancelToken) : IO Mended := do
  let site ← placed.site
  let tactics ← match parseTactics site.context source with
    | .ok tactics => pure tactics
    | .error error => return { errors := #[s!"the source is not a tactic block: {error}"] }
  if let .error refusal ← (checkInert site.context.env tactics).run then return { errors := refusal.objection?.toArray }
  let (lines, faults) := (FileMap.ofString source, ← IO.mkRef #[])
  let env := withElaborator tacticElabAttribute lenientKind (forgiving lines faults) site.context.env
  let site : Site := { site with context.env := env, context.fileMap := lines }
  if let .error error ← (site.runApart (lenient true tactics) cancel fun _ => pure ()).toBaseIO then
    return { errors := #[toString error] }
  let mut mended : Mended := { errors := #[] }
  let mut copied := 0
  for { span, blamed, replacement, message } in (← faults.get).insertionSort (·.span.start < ·.span.start) do
    if span.start < copied then continue -- a block that runs on several goals
    mended := {
      sketch := mended.sketch ++ String.Pos.Raw.extract source ⟨copied⟩ ⟨span.start⟩ ++ replacement
      errors := mended.errors.push s!"line {(lines.toPosition ⟨blamed⟩).line} of the proof: {message}" }
    copied := span.stop
  return { mended with sketch := mended.sketch ++ String.Pos.Raw.extract source ⟨copied⟩ source.rawEndPos }

end Qedmesh.Goals
