import Qedmesh.Frontend
import Qedmesh.Goals.Find

/-!
Accounts for each `sorry` that Lean warns of and `findHoles` does not see.

One that is written where Lean keeps no record, as in a discharger, is a hole like any other. The rest are not in the
command's text, so they are only listed, each with where it comes from.
-/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- Lean makes the messages of a sample in a doc comment silent. -/
def tellsOfSorry (message : Message) : Bool := message.data.hasTag (· == `hasSorry) && !message.isSilent

/-- The `sorry`s in what the command has declared. An `example` declares nothing. -/
private def sorriesOf (step : Frontend.Step) : IO (Array (Name × Expr)) := do
  let declared := (ownConstants step.after.env).filter (!step.before.env.toKernelEnv.constants.contains ·.name)
  let found ← IO.mkRef #[]
  for constant in declared.qsort (·.name.lt ·.name) do
    for term in (constant.type :: (constant.value? (allowOpaque := true)).toList).filter (·.hasSorry) do
      term.forEach' fun e => do
        let some use := e.getSorry? | return true
        found.modify (·.push (userName constant.name, use))
        return false
  found.get

/-- The bytes of this file at which a `sorry` was made. -/
private def rangeOf? (step : Frontend.Step) (use : Expr) : Option Syntax.Range := do
  let { module, range } ← sorryOrigin? use
  guard (module == step.before.env.mainModule)
  return ⟨step.before.input.fileMap.ofPosition range.pos, step.before.input.fileMap.ofPosition range.endPos⟩

/-- Runs the command again, to find the goals of these written holes. -/
private def unrecordedHoles (step : Frontend.Step) (written : Array Syntax) (cancel : IO.CancelToken) : IO (Array Hole) := do
  if written.isEmpty then return #[]
  let found ← IO.mkRef #[]
  let record : Term.TermElab := fun stx type? => do
    if let (some hole, some type) := (written.find? (·.getPos? == stx.getPos?), type?) then
      let goal := (← mkFreshExprSyntheticOpaqueMVar type).mvarId!
      let context : ContextInfo := { ← CommandContextInfo.save with parentDecl? := ← Term.getDeclName? }
      let kind : HoleKind := if isTacticHole hole then .tactic else .term
      found.modify (·.push { kind, stx := hole, declaration := declarationAt context, sites := #[{ context, goal }] })
    throwUnsupportedSyntax
  let state := { step.before with command.env := withElaborator Term.termElabAttribute ``Parser.Term.sorry record step.before.env }
  discard <| withoutLinters (state.run { stx := step.stx, parser := step.after.parser, messages := {} } cancel)
  (← found.get).foldlM (addHole · · (byStatement := true)) #[]

private def holdsHole (stx : Syntax) : Bool := (stx.find? isHole).isSome

/-- Why no proof can replace the `sorry`s under a node of the info tree, if that node brings them in. -/
private def cause? (env : Environment) (info : Info) : Option String :=
  let byMacro := "a macro hides its `sorry`: write the `sorry` out"
  let isLeans (name : Name) := (env.getModuleIdxFor? name).any fun index => env.header.modules[index.toNat]!.module.getRoot == `Init
  match info with
  | .ofMacroExpansionInfo { stx, output, .. } => if holdsHole output && !holdsHole stx then some byMacro else none
  | .ofTacticInfo { stx, .. } =>
    -- Lean gives each part of a default tactic the position of one token.
    if stx.isOfKind ``Parser.Term.byTactic && stx[0].getPos? == stx[1].getPos? && !isWritten stx then
      some "the default tactic of a field or an argument leaves a `sorry`: give that proof here, or change the default"
    else if isWritten stx && (macroAttribute.getEntries env stx.getKind).any (!isLeans ·.declName) then some byMacro
    else none
  | _ => none

private def madeBy (step : Frontend.Step) (start : Nat) : String :=
  let rest := step.before.input.fileMap.source.toRawSubstring.extract ⟨start⟩ step.after.parser.pos
  let word := (rest.takeWhile isIdRest).toString
  if word == "sorry" || word == "admit" then "no tactic block can go here, as inside `grind =>`: put `sorry` for the whole tactic"
  else s!"{if word.isEmpty then "a tactic" else s!"`{word}`"} leaves a `sorry`: put a plain `sorry` in its place"

/-- The holes that macros, default tactics and elaborators have run. -/
private partial def expandedHoles (step : Frontend.Step) (isNew : Nat → Bool) (context? : Option ContextInfo) (reason? : Option String)
    (holes : Array Hole) : InfoTree → IO (Array Hole)
  | .context inner tree => expandedHoles step isNew (inner.mergeIntoOuter? context?) reason? holes tree
  | .hole _ => pure holes
  | .node info children => do
    let mut holes := holes
    if let some hole ← context?.bindM (holeOf? · info) then
      if isNew hole.start then holes ← addHole holes { hole with hidden? := reason?.getD (madeBy step hole.start) } (byStatement := true)
    children.foldlM (expandedHoles step isNew (info.updateContext? context?) (reason? <|> cause? step.before.env info)) holes

/-- A `sorry` that ran as no syntax at all. It has no goal. -/
private def plainHole (range : Syntax.Range) (declaration : Name) (reason : String) : Hole :=
  { kind := .term, stx := .atom (.synthetic range.start range.stop) "", declaration, hidden? := reason }

/-- The holes of a command in which Lean has met a `sorry`, beside the `known` ones that `findHoles` gave. -/
def hiddenHoles (step : Frontend.Step) (known : Array Hole) (cancel : IO.CancelToken) : IO (Array Hole) := do
  let some command := step.stx.getRange? | return #[]
  let sorries ← sorriesOf step
  let comments := nodesWhere ([``Parser.Command.docComment, ``Parser.Command.moduleDoc].contains ·.getKind) step.stx
  let isNew (holes : Array Hole) (start : Nat) : Bool := command.contains ⟨start⟩ &&
    !(comments ++ holes.map (·.stx)).any (·.getRange?.any (·.contains ⟨start⟩))
  let isKept (stx : Syntax) := sorries.isEmpty || sorries.any fun (_, use) => (rangeOf? step use).map (·.start) == stx.getPos?
  let missed := (writtenHoles step.stx).filter fun stx => isNew known (stx.getPos?.getD 0).byteIdx && isKept stx
  let mut holes ← unrecordedHoles step missed cancel
  holes := holes ++ (← step.trees.foldlM (expandedHoles step (isNew (known ++ holes)) none none) #[])
  for (declaration, use) in sorries do
    if let some range := (rangeOf? step use).filter (isNew (known ++ holes) ·.start.byteIdx) then
      holes := holes.push (plainHole range declaration (madeBy step range.start.byteIdx))
  let isInComment (message : Message) := !isNew #[] (step.before.input.fileMap.ofPosition message.pos).byteIdx
  let some warning := step.messages.find? fun message => tellsOfSorry message && !isInComment message | return holes
  unless known.isEmpty && holes.isEmpty do return holes
  let reason := match sorries.findSome? (sorryOrigin? ·.2) with
    | some { module, range } => s!"it has a copy of the `sorry` at line {range.pos.line} of {module}, from a default value or an unfolded definition"
    | none => "a tactic or `sorryAx` leaves a `sorry` in it: put a plain `sorry` in that place"
  let start := step.before.input.fileMap.ofPosition warning.pos
  return #[plainHole ⟨start, start⟩ (sorries[0]?.elim .anonymous (·.1)) reason]

end Qedmesh.Goals
