import Qedmesh.Goals.Place
import Qedmesh.Goals.Report
import Qedmesh.Goals.Search

/-!
The requests that find holes, try tactics on them, and place proofs in them.

`open` makes a file the current one, and the others refer to it. A hole is named by the byte at
which it starts, and a state below it by the steps that lead there.
-/

open Lean

namespace Qedmesh.Goals

structure OpenRequest where
  /-- Stands for all of `source`. -/
  version : String
  source : Source
  deriving FromJson

structure HolesRequest where
  /-- The imported modules that belong to the repository. -/
  project : Array Name
  deriving FromJson

structure HolesReply where
  holes : Array Report
  errors : Array String
  deriving ToJson

/-- How many elaborated files a process keeps. -/
private def filesKept := 4

private structure Session where
  /-- By version, the current one first. -/
  files : IO.Ref (List (String × File))
  /-- The search below one hole of the current file. -/
  search : IO.Ref (Option (Nat × Search))

private def Session.open (session : Session) (base : Environment) (request : OpenRequest) (cancel : IO.CancelToken) :
    IO Bool := do
  let files ← session.files.get
  let file ← (files.lookup request.version).getDM (File.elaborate base request.source cancel)
  session.files.set (((request.version, file) :: files.filter (·.1 != request.version)).take filesKept)
  session.search.set none
  return true

private def Session.file (session : Session) : IO File := do
  let (_, file) :: _ ← session.files.get | fail "no file is open"
  return file

private def Session.searchAt (session : Session) (hole : Nat) : IO Search := do
  if let some (current, search) ← session.search.get then
    if current == hole then return search
  let search ← Search.start (← (← (← session.file).holeAt hole).searchSites)
  session.search.set (some (hole, search))
  return search

/-- Makes the handler of one process, which has imported `base`. -/
def serve (base : Environment) : IO Handler := do
  let session : Session := { files := ← IO.mkRef [], search := ← IO.mkRef none }
  return fun op body cancel =>
    match op with
    | "open" => respond body (session.open base · cancel)
    | "holes" => respond body fun (request : HolesRequest) => do
      let file ← session.file
      let project := Std.HashSet.ofArray request.project
      return { holes := ← file.holes.mapM (·.report project.contains), errors := ← file.errors.mapM describeMessage : HolesReply }
    | "search" => do (← session.searchAt (← IO.ofExcept (body.getObjValAs? Nat "hole"))).answer body cancel
    | "place" => respond body fun (request : PlaceRequest) => do
      (← (← session.file).holeAt request.hole).place request cancel
    | _ => fail s!"unknown request {op}"

end Qedmesh.Goals
