import Qedmesh.Goals.Broken
import Qedmesh.Goals.Hooks

/-! Elaborates a file. After an edit, it starts again from a little above the first change. -/

namespace Qedmesh.Goals
open Lean

/-- A point between two commands, with how many holes and errors are above it. -/
structure Checkpoint where
  state : Frontend.State
  holes : Nat
  errors : Nat
  /-- The end of the command below. The parser may have looked that far to end the one above. -/
  dependsUpTo : Nat

/-- An elaborated file, and the points from which another version of it can go on. -/
structure Reading where
  text : String := ""
  file : File := {}
  checkpoints : Array Checkpoint := #[]
  /-- The first command with an error, and its holes, if the reading was to stop there. -/
  stopped? : Option (Frontend.Step × Array Placed) := none

/-- The least distance between checkpoints, in bytes. Each keeps an environment alive. -/
private def checkpointSpacing : Nat := 500

private def commonPrefix (a b : ByteArray) : Nat := Id.run do
  for index in [:min a.size b.size] do
    if a[index]! != b[index]! then return index
  return min a.size b.size

/-- Elaborates the commands that start no later than the byte `last`. `earlier` is empty, or of the same file with the same imports. -/
def Reading.read (earlier : Reading) (base : Environment) (source : Source) (last : Nat) (cancel : IO.CancelToken)
    (stopAtError : Bool) : IO Reading := do
  let mut state ← Frontend.start base source
  let mut file : File := {}
  let unchanged := commonPrefix earlier.text.toUTF8 source.text.toUTF8
  let mut checkpoints := earlier.checkpoints.takeWhile fun point => point.dependsUpTo < unchanged && !(stopAtError && point.errors > 0)
  if let some resumed := checkpoints.back? then
    state := { resumed.state with input := state.input }
    file := { holes := earlier.file.holes.take resumed.holes, errors := earlier.file.errors.take resumed.errors }
  while state.parser.pos.byteIdx ≤ last do
    let parsed := state.parse
    let (step, found) ← (← hooks.get).study state parsed fun traced =>
      if stopAtError then runOnce state parsed cancel traced else runAndFind state parsed cancel traced
    if stopAtError && step.messages.any isError then return { text := source.text, file, checkpoints, stopped? := some (step, found) }
    if checkpoints.back?.all (·.state.parser.pos.byteIdx + checkpointSpacing ≤ state.parser.pos.byteIdx) then
      checkpoints := checkpoints.push { state, holes := file.holes.size, errors := file.errors.size, dependsUpTo := step.after.parser.pos.byteIdx }
    file := { holes := file.holes ++ found, errors := file.errors ++ step.messages.filter isError }
    if step.isLast then break
    state := step.after
  return { text := source.text, file, checkpoints }

end Qedmesh.Goals
