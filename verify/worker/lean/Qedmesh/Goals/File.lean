import Qedmesh.Frontend
import Qedmesh.Goals.Find

/-! An elaborated file, of which only the commands with holes are kept. -/

namespace Qedmesh.Goals
open Lean

/-- A hole, with the command that it is in. -/
structure Placed where
  hole : Hole
  step : Frontend.Step

/-- Under `warningAsError`, Lean's remark on a `sorry` is an error. It is none to us. -/
def isError (message : Message) : Bool :=
  message.severity == .error && !message.data.hasTag (· == `hasSorry)

/-- A message as `line:column: text`. -/
def describeMessage (message : Message) : IO String :=
  return s!"{message.pos.line}:{message.pos.column}: {← message.data.toString}"

structure File where
  holes : Array Placed := #[]
  errors : Array Message := #[]

/-- Runs a command, and finds its holes. Info trees are dear, so only one that may have a hole gets them. -/
def runAndFind (state : Frontend.State) (parsed : Frontend.Parsed) (cancel : IO.CancelToken) :
    IO (Frontend.Step × Array Placed) := do
  let info := mayHoldHole parsed.stx
  let mut step ← state.run parsed cancel info
  -- A command may need them itself, as a `#guard_msgs` does that expects a linter's warning.
  if !info && step.messages.any isError then step ← state.run parsed cancel (info := true)
  let holes ← findHoles step.stx state.command.scopes.head!.currNamespace step.trees
  return (step, holes.map ({ hole := ·, step := { step with trees := #[] } }))

def File.elaborate (base : Environment) (source : Source) (cancel : IO.CancelToken) : IO File := do
  let mut state ← Frontend.start base source
  let mut file : File := {}
  repeat
    let (step, holes) ← runAndFind state state.parse cancel
    file := { holes := file.holes ++ holes, errors := file.errors ++ step.messages.filter isError }
    if step.isLast then break
    state := step.after
  return file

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
