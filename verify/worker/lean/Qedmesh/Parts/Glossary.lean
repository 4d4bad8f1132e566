import Qedmesh.Goals.Glossary
import Qedmesh.Goals.Hooks

/-! Shows a model the definitions under a goal. Without this part, it sees only the file. -/

namespace Qedmesh.Goals
open Lean

initialize hooks.modify ({ · with glossary := Placed.glossary })

end Qedmesh.Goals
