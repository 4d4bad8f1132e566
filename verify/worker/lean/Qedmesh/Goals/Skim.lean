import Qedmesh.Goals.Report

/-!
Lists the holes of a file that is known to compile, without elaborating the proofs of its other theorems.

A theorem's statement does not depend on its proof, so a `sorry` stands in for each. Where that might show, by an
error or in a statement that rests on one, the skim gives up and the file is read in full.
-/

namespace Qedmesh.Goals
open Lean Elab

/-- `command` with a `sorry` for its proof, if it is a theorem. `lemma` has the same shape. -/
private partial def withoutProof (command : Syntax) : Syntax :=
  if command.isOfKind ``Parser.Command.in then command.modifyArg 2 withoutProof
  else if !command[1][0].isToken "theorem" && !command[1][0].isToken "lemma" then command
  -- `dsimp` may use a theorem only if it was proved so.
  else if command[1][3][1].matchesIdent `rfl then command
  else command.modifyArg 1 (·.setArg 3 (Unhygienic.run `(Parser.Command.declVal| := sorry)))

private structure SkimRequest where
  source : Source
  /-- The imported modules that belong to the repository. -/
  project : Array Name
  /-- No hole starts after this byte. -/
  last : Nat
  deriving FromJson

private def skim (base : Environment) (request : SkimRequest) (cancel : IO.CancelToken) : OptionT IO (Array Report) := do
  let project := Std.HashSet.ofArray request.project
  let mut state ← Frontend.start base request.source
  let mut reports := #[]
  while state.parser.pos.byteIdx ≤ request.last do
    let parsed := state.parse
    let (step, holes) ← runAndFind state (if mayHoldHole parsed.stx then parsed else { parsed with stx := withoutProof parsed.stx }) cancel
    guard !step.messages.any isError
    for placed in holes do
      let report ← placed.report project.contains
      guard report.taint?.isNone
      reports := reports.push report
    if step.isLast then break
    state := step.after
  return reports

/-- The handler of `skim`, which answers `null` if it gives up. -/
def serveSkim (base : Environment) : Handler := fun _ body cancel =>
  respond body fun (request : SkimRequest) => (skim base request cancel).run

end Qedmesh.Goals
