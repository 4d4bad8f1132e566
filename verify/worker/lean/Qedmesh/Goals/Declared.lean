import Qedmesh.Goals.File
import Qedmesh.Goals.Uses

/-! Which declarations a file has, for telling a goal that was proved from one that was deleted. -/

namespace Qedmesh.Goals
open Lean

/-- A file's declarations, by the names that their holes would go by. Axioms are left out. -/
structure Declared where
  /-- Those that have a value with no `sorry` of its own. -/
  complete : Array String
  /-- Those whose value, or an auxiliary one, holds a `sorry`. An error leaves one too. -/
  incomplete : Array String
  /-- Those of either kind that rest on a `sorry` in another declaration. -/
  resting : Array String
  /-- The source of each `example` that was elaborated, since those leave no name behind. -/
  examples : Array String
  compiles : Bool
  deriving ToJson

/-- Elaborates the whole of a file. -/
def declared (base : Environment) (source : Source) (cancel : IO.CancelToken) : IO Declared := do
  let mut state ← Frontend.start base source
  let mut compiles := true
  let mut examples : Array String := #[]
  repeat
    let (step, _) ← runAndFind state state.parse cancel
    compiles := compiles && !step.messages.any isError
    if let some found := step.stx.find? (·.getArg 1 |>.isOfKind ``Parser.Command.example) then
      examples := examples.push (found.reprint.getD "")
    state := step.after
    if step.isLast then break
  let own : Array (Name × ConstantInfo) := (ownConstants state.env).map fun info => (info.name, info)
  let tainted : NameSet := own.foldl (init := {}) fun tainted (name, info) =>
    if (info.value? (allowOpaque := true)).any (·.hasSorry) then tainted.insert (userName name) else tainted
  let names := own.filterMap fun (name, info) =>
    if privateToUserName name == userName name && !(info matches .axiomInfo _) then some (userName name) else none
  let (incomplete, complete) := names.partition tainted.contains
  let taints : Taints ← IO.mkRef {}
  let restsOnOthers (name : Name) : CoreM Bool := return (← taints.under name).any (userName · != userName name)
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0 }
  let (resting, _) ← ((own.map (·.1)).filterM restsOnOthers).toIO context { env := state.env.setExporting false }
  return {
    complete := complete.map toString, incomplete := incomplete.map toString
    resting := resting.map (toString ∘ userName), examples, compiles }

end Qedmesh.Goals
