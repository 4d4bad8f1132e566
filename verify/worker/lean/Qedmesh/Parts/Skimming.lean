import Qedmesh.Goals.Skim

/-! Finds the holes of a built file faster. Without this part, every file is read in full. -/

open Lean Qedmesh.Goals

initialize hooks.modify ({ · with skim })
