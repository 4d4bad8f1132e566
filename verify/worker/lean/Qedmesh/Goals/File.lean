import Qedmesh.Goals.Hidden

/-! An elaborated file, of which only the commands with holes are kept. -/

namespace Qedmesh.Goals
open Lean

/-- A hole, with the command that it is in. -/
structure Placed where
  hole : Hole
  step : Frontend.Step

/-- Under `warningAsError`, Lean's remark on a `sorry` is an error. It is none to us. -/
def isError (message : Message) : Bool :=
  message.severity == .error && !tellsOfSorry message

/-- A message as `line:column: text`. -/
def describeMessage (message : Message) : IO String :=
  return s!"{message.pos.line}:{message.pos.column}: {← message.data.toString}"

structure File where
  holes : Array Placed := #[]
  errors : Array Message := #[]

/-- Runs a command without the linters, unless what they say could make an error. -/
def runUnlinted (state : Frontend.State) (parsed : Frontend.Parsed) (cancel : IO.CancelToken) (info := false) :
    IO Frontend.Step := do
  if warningAsError.get state.command.scopes.head!.opts || (parsed.stx.find? (·.isOfKind ``guardMsgsCmd)).isSome then
    return ← state.run parsed cancel info
  withoutLinters (state.run parsed cancel info)

/-- Runs a command, and finds its holes. Info trees are dear, so only one that may have a hole gets them, or one that is `traced`. -/
def runAndFind (state : Frontend.State) (parsed : Frontend.Parsed) (cancel : IO.CancelToken) (traced := false) :
    IO (Frontend.Step × Array Placed) := do
  let info := mayHoldHole parsed.stx
  let mut step ← runUnlinted state parsed cancel (info || traced)
  -- A command may need them itself, as a `#guard_msgs` does that expects a linter's warning.
  if !info && step.messages.any (fun message => isError message || tellsOfSorry message) then
    step ← state.run parsed cancel (info := true)
  let mut holes ← findHoles step.stx state.command.scopes.head!.currNamespace step.trees
  let isHushed := info && !warn.sorry.get state.command.scopes.head!.opts && !step.messages.any isError
  if step.messages.any tellsOfSorry || isHushed then holes := holes ++ (← hiddenHoles step holes cancel)
  holes := holes.qsort (·.start < ·.start)
  return (step, holes.map ({ hole := ·, step := { step with trees := #[] } }))

def File.holeAt (file : File) (start : Nat) : IO Placed :=
  (file.holes.find? (·.hole.start == start)).getDM (fail s!"there is no hole at byte {start}")

/-- The hole's goals as a search should see them: before their own declaration exists, unless
they need a part of it. -/
def Placed.searchSites (placed : Placed) : IO (List Site) :=
  placed.hole.sites.toList.mapM fun site => do
    let env := placed.step.before.env
    let needed := (← site.run (closeGoal site.goal)).getUsedConstants
    return if needed.all env.contains then { site with context.env := env } else site

end Qedmesh.Goals
