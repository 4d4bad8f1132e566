import Qedmesh.Goals.Skim

/-! Finds the holes of a built file faster. Without this part, every file is read in full. -/

namespace Qedmesh.Goals
open Lean

initialize hooks.modify ({ · with skim })

end Qedmesh.Goals
