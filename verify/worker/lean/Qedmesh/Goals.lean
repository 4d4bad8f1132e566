import Qedmesh.Frontend

/-! The requests that find holes, try tactics on them, and place proofs in them. -/

open Lean

namespace Qedmesh.Goals

/-- Makes the handler of one process, which has imported `base`. -/
def serve (_base : Environment) : IO Handler :=
  return fun op _ _ => fail s!"unknown request {op}"

end Qedmesh.Goals
