import Qedmesh.Goals.Glossary
import Qedmesh.Goals.Mend
import Qedmesh.Goals.Search
import Qedmesh.Goals.Sketch

/-!
The requests that find holes, try tactics on them, and place proofs in them.

`open` makes a view of a file the current one, and the others refer to it. A hole is named by the byte at
which it starts, and a state below it by the steps that lead there.
-/

open Lean

namespace Qedmesh.Goals

structure OpenRequest where
  /-- Stands for all of `source`. -/
  version : String
  source : Source
  /-- Each is in a hole of the one before. Only the last one's holes remain. -/
  sketches : Array Written
  /-- A hole that is to hold the negation of its goal. -/
  negated? : Option Nat
  deriving FromJson

/-- The body of the requests that name a hole, and at most one thing more. -/
structure Question where
  hole : Nat
  text : String
  deriving FromJson

structure HolesRequest where
  /-- The imported modules that belong to the repository. -/
  project : Array Name
  deriving FromJson

structure HolesReply where
  holes : Array Report
  errors : Array String
  deriving ToJson

/-- How many elaborated files a process keeps, and how many commands with sketches in them. -/
private def filesKept := 4
@[inherit_doc filesKept] private def sketchesKept := 16

/-- The most recently used first. -/
private abbrev Cache (α : Type) := IO.Ref (List (String × α))

private def Cache.obtain (cache : Cache α) (size : Nat) (key : String) (make : IO α) : IO α := do
  let value ← ((← cache.get).lookup key).getDM make
  cache.modify fun entries => ((key, value) :: entries.filter (·.1 != key)).take size
  return value

private structure Session where
  files : Cache File
  sketched : Cache View
  view : IO.Ref View
  /-- The search below one hole of the current view. -/
  search : IO.Ref (Option (Nat × Search))

private def Session.open (session : Session) (base : Environment) (request : OpenRequest) (cancel : IO.CancelToken) :
    IO Bool := do
  session.search.set none
  let mut view : View := { file := ← session.files.obtain filesKept request.version (File.elaborate base request.source cancel) }
  let mut key := request.version
  for sketch in request.sketches do
    key := s!"{key} {sketch.hole} {sketch.layout.start} {sketch.layout.text.quote}"
    view ← session.sketched.obtain sketchesKept key (view.below sketch cancel)
  if let some hole := request.negated? then
    view := { file.holes := #[← (← view.file.holeAt hole).negated] }
  session.view.set view
  return true

private def Session.file (session : Session) : IO File := return (← session.view.get).file

private def Session.searchAt (session : Session) (hole : Nat) : IO Search := do
  if let some (current, search) ← session.search.get then
    if current == hole then return search
  let search ← Search.start (← (← (← session.file).holeAt hole).searchSites)
  session.search.set (some (hole, search))
  return search

/-- Makes the handler of one process, which has imported `base`. -/
def serve (base : Environment) : IO Handler := do
  let session : Session := {
    files := ← IO.mkRef [], sketched := ← IO.mkRef [], view := ← IO.mkRef { file := {} }, search := ← IO.mkRef none }
  let holeAt (start : Nat) : IO Placed := do (← session.file).holeAt start
  return fun op body cancel =>
    match op with
    | "open" => respond body (session.open base · cancel)
    | "holes" => respond body fun (request : HolesRequest) => do
      let file ← session.file
      let project := Std.HashSet.ofArray request.project
      return { holes := ← file.holes.mapM (·.report project.contains), errors := ← file.errors.mapM describeMessage : HolesReply }
    | "search" => do (← session.searchAt (← IO.ofExcept (body.getObjValAs? Nat "hole"))).answer body cancel
    | "place" => respond body fun (request : PlaceRequest) => do (← holeAt request.hole).place request cancel
    | "refute" => respond body fun (request : PlaceRequest) => do (← holeAt request.hole).refute request cancel
    | "sketch" => respond body fun (request : PlaceRequest) => do (← session.view.get).split request cancel
    | "mend" => respond body fun (question : Question) => do (← holeAt question.hole).mend question.text cancel
    | "about" => respond body fun (question : Question) => do (← holeAt question.hole).about
    | "glossary" => respond body fun (question : Question) => do (← holeAt question.hole).glossary
    | "lemma" => respond body fun (question : Question) => do (← holeAt question.hole).finishedLemma? question.text.toName
    | "restate" => respond body fun (question : Question) => do (← holeAt question.hole).restate? question.text.toName cancel
    | _ => fail s!"unknown request {op}"

end Qedmesh.Goals
