import Qedmesh.Goals.Glossary
import Qedmesh.Goals.Hooks

/-! Shows a model the definitions under a goal. Without this part, it sees only the file. -/

open Lean Qedmesh.Goals

initialize hooks.modify ({ · with glossary := Placed.glossary })
