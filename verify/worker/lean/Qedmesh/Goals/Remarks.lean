import Qedmesh.Goals.Hooks
import Qedmesh.Goals.Try

/-! Collects what could be better in a proof that works. Go decides what to change. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- One run of a tactic that the proof spells out. -/
private structure Run where
  span : Span
  context : ContextInfo
  info : TacticInfo

private def runsIn (step : Frontend.Step) (proof : Span) : IO (Array Run) := do
  let kinds := ((Parser.parserExtension.getState step.before.env).categories.find? `tactic).map (·.kinds)
  step.trees.foldlM (init := #[]) fun runs tree => tree.foldInfoM (init := runs) fun context info runs => do
    let .ofTacticInfo info := info | return runs
    let (.original .., some range) := (info.stx.getHeadInfo, info.stx.getRange?) | return runs
    unless proof.covers info.stx && kinds.any (·.contains info.stx.getKind) do return runs
    return runs.push { span := { start := range.start.byteIdx, stop := range.stop.byteIdx }, context, info }

/-- Whether it is a `simp` or `simp_all` without `only`, whose result changes with the library. -/
private def Run.isFlexible (run : Run) : Bool :=
  [``Parser.Tactic.simp, ``Parser.Tactic.simpAll].contains run.info.stx.getKind && !run.info.stx.getArgs.any (·[0].getAtomVal == "only")

private def Run.leavesGoal (run : Run) : Bool := run.info.goalsAfter.any (!run.info.goalsBefore.contains ·)

/-- What Lean says when the tactic is run again with a question mark, as in `simp?`. -/
private def Run.squeeze (run : Run) (source : String) (cancel : IO.CancelToken) : IO (Option String) := do
  let (some goal, some keyword) := (run.info.goalsBefore.head?, run.info.stx[0].getTailPos?) | return none
  let text := String.Pos.Raw.extract source ⟨run.span.start⟩ keyword ++ "?" ++ String.Pos.Raw.extract source keyword ⟨run.span.stop⟩
  let site : Site := { context := { run.context with mctx := run.info.mctxBefore, fileMap := .ofString text }, goal }
  let some tactic := parseInert? site.context text | return none
  let (said, _) ← site.within { heartbeats := maxHeartbeats.get site.context.options, cancel } do
    discard <| Term.TermElabM.run' (ctx := { declName? := site.context.parentDecl? }) <| Tactic.run goal (Tactic.evalTactic tactic)
    ((← Core.getMessageLog).toList.find? (·.severity == .information)).mapM (·.data.toString)
  return said.toOption.join

/-- Lean's messages about the proof at `proof`, and a `simp only` for each `simp` in it that leaves a goal.
Positions count from the proof's start. -/
def remarksOn (step : Frontend.Step) (proof : Span) (cancel : IO.CancelToken) : IO (Array Remark) := do
  let (file, runs) := (step.before.input.fileMap, ← runsIn step proof)
  let relative (span : Span) : Span := { start := span.start - proof.start, stop := min span.stop proof.stop - proof.start }
  let mut remarks : Array Remark := #[]
  let flexible := runs.filter (·.isFlexible)
  for run in flexible do
    -- After `<;>`, one `simp` runs on several goals, and needs the lemmas of all.
    unless flexible.any fun other => other.span == run.span && other.leavesGoal do continue
    if let some message ← run.squeeze file.source cancel then
      remarks := remarks.push { span := relative run.span, tactic := relative run.span, message, warning := false }
  for message in step.messages do
    let (start, stop) := (file.ofPosition message.pos, file.ofPosition (message.endPos.getD message.pos))
    let warning := message.severity == .warning
    -- Mathlib's linter suggests a `simp only` too, but one that leaves out the arguments of the `simp`.
    unless proof.contains start && (warning || !flexible.any (·.span.start == start.byteIdx)) do continue
    let span : Span := { start := start.byteIdx, stop := stop.byteIdx }
    let around := (runs.map (·.span)).filter (·.encloses span)
    -- A tactic comes before those inside it.
    remarks := remarks.push { span := relative span, tactic := relative (around.back?.getD span), message := ← message.data.toString, warning }
  return remarks

end Qedmesh.Goals
