import Qedmesh.Protocol
import Qedmesh.Goals.File

/-! Requests about one hole that optional parts answer. -/

namespace Qedmesh.Goals
open Lean

/-- Answers one kind of request, given the hole that its body names. -/
abbrev HoleHandler := Placed → (body : Json) → IO.CancelToken → IO Json

initialize holeHandlers : IO.Ref (List (String × HoleHandler)) ← IO.mkRef []

def HoleHandler.register [FromJson α] [ToJson β] (op : String) (answer : Placed → α → IO.CancelToken → IO β) : IO Unit :=
  holeHandlers.modify ((op, fun placed body cancel => respond body (answer placed · cancel)) :: ·)

/-- Passes a request to the part that has registered it. -/
def askPart (holeAt : Nat → IO Placed) : Handler := fun op body cancel => do
  let some handle := (← holeHandlers.get).lookup op | fail s!"no part of this worker answers `{op}`"
  handle (← holeAt (← IO.ofExcept (body.getObjValAs? Nat "hole"))) body cancel

end Qedmesh.Goals
