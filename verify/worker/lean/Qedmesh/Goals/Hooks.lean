import Qedmesh.Goals.Fit
import Qedmesh.Goals.Report

/-! What optional parts may do better than the core, which falls back on the defaults here. -/

namespace Qedmesh.Goals
open Lean

/-- A build that Lake has found to be of the file as it is. -/
structure Build where
  olean : String
  /-- No hole starts after this byte. -/
  last : Nat
  deriving FromJson

structure IndexRequest where
  path : String
  /-- Whether to compute the index and write it there, or else to read it. -/
  save : Bool
  deriving FromJson

/-- Go's `lake.remark` documents each field. -/
structure Remark where
  span : Span
  tactic : Span
  message : String
  warning : Bool
  deriving ToJson

structure Hooks where
  /-- The holes' reports, or nothing if the file has to be read in full. -/
  skim : Environment → Source → Build → (Placed → IO Report) → IO.CancelToken → OptionT IO (Array Report) :=
    fun _ _ _ _ _ => failure
  /-- Runs one command of a file that is read in full, with info trees if it means to note what the proof teaches. -/
  study : Frontend.State → Frontend.Parsed → (run : (traced : Bool) → IO (Frontend.Step × Array Placed)) →
    IO (Frontend.Step × Array Placed) := fun _ _ run => run false
  /-- The steps of the proof that a command holds at the span. -/
  steps : Frontend.Step → Span → Json := fun _ _ => .null
  /-- The definitions under a hole's goal, as text. -/
  glossary : Placed → IO (Array String) := fun _ => pure #[]
  /-- Makes a function that is given one file's holes in order, and digests the declarations that bear on each. -/
  digester : (isProject : Name → Bool) → IO (Placed → IO UInt64) := fun _ => pure fun _ => pure 0
  /-- Those of the declarations that bear on a hole which still have a `sorry`, the likeliest to help first. -/
  unfinished : Placed → (isProject : Name → Bool) → IO (Array OpenTheorem) := fun _ _ => pure #[]
  /-- Writes or reads the index of the imported lemmas. -/
  index : Environment → IndexRequest → IO Unit := fun _ _ => fail "this worker ranks no lemmas"
  /-- Breaks the long lines of a proof, in ways that parse alike. -/
  wrap : (width : Nat) → (before text after : String) → (parsesAlike : String → Bool) → String := fun _ _ text _ _ => text
  /-- What could be better in the proof that a command holds at the span. -/
  remarks : Frontend.Step → Span → IO.CancelToken → IO (Array Remark) := fun _ _ _ => pure #[]
  /-- What is suspect about a theorem that a source has proved, given the environment before it. -/
  notes : Site → Environment → Closed → (source : String) → IO.CancelToken → IO (Array String) := fun _ _ _ _ _ => pure #[]
  deriving Nonempty

initialize hooks : IO.Ref Hooks ← IO.mkRef {}

end Qedmesh.Goals
