import Qedmesh.Goals.Declared
import Qedmesh.Goals.Draft
import Qedmesh.Goals.Hooks
import Qedmesh.Goals.Mend
import Qedmesh.Goals.Mended
import Qedmesh.Goals.Request
import Qedmesh.Goals.Restatement
import Qedmesh.Goals.Resume
import Qedmesh.Goals.Search
import Qedmesh.Goals.Sketch

/-!
The requests that find holes, try tactics on them, and place proofs in them.

`holes` lists a file's. `open` makes a view of a file the current one, and the others refer to it.
A hole is named by the byte at which it starts, and a state below it by the steps that lead there.
-/

open Lean

namespace Qedmesh.Goals

structure OpenRequest where
  /-- Stands for all of the source. -/
  version : String
  /-- Sent only after the process has answered that it lacks this version. -/
  source? : Option Source
  /-- Where the file's last hole starts. -/
  last : Nat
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
  version : String
  source : Source
  /-- The imported modules that belong to the repository. -/
  project : Array Name
  build? : Option Build
  /-- Whether a proof that fails is to be a hole. -/
  broken : Bool
  deriving FromJson

structure UnfinishedRequest where
  hole : Nat
  /-- As in `HolesRequest`. -/
  project : Array Name
  deriving FromJson

structure HolesReply where
  holes : Array Report
  errors : Array String := #[]
  breakages : Array Breakage := #[]
  skimmed : Bool := false
  deriving ToJson

/-- How much of a cache a value takes, in hundredths. -/
private abbrev Share := Nat

/-- A process keeps 4 long files or up to 50 short ones, some 150 kB of source. -/
private def fileShare (source : Source) : Share := (source.text.utf8ByteSize / 1500).max 2 |>.min 25
private def sketchShare : Share := 6

/-- The most recently used first. -/
private abbrev Cache (α : Type) := IO.Ref (List (String × Share × α))

private def Cache.keep (cache : Cache α) (key : String) (share : Share) (value : α) : IO α := do
  let rec fitting (room : Share) : List (String × Share × α) → List (String × Share × α)
    | entry@(_, share, _) :: rest => if share ≤ room then entry :: fitting (room - share) rest else []
    | [] => []
  cache.modify fun entries => fitting 100 ((key, share, value) :: entries.filter (·.1 != key))
  return value

private def Cache.find? (cache : Cache α) (key : String) : IO (Option α) := do
  ((← cache.get).lookup key).mapM fun (share, value) => cache.keep key share value

private structure SearchRoot where
  hole : Nat
  /-- Which of the hole's goals to search alone. -/
  case? : Option Nat
  deriving FromJson, BEq

private structure Session where
  files : Cache File
  /-- The latest reading of each file, by its path. -/
  readings : Cache Reading
  sketched : Cache View
  view : IO.Ref View
  /-- The search below one hole of the current view, or below one of its goals. -/
  search : IO.Ref (Option (SearchRoot × Search))

private def Session.read (session : Session) (base : Environment) (version : String) (source : Source) (last : Nat)
    (cancel : IO.CancelToken) (broken := false) : IO (File × Array Breakage) := do
  let reading ← ((← session.readings.find? source.path).getD {}).read base source last cancel (stopAtError := broken)
  discard (session.readings.keep source.path (fileShare source) reading)
  let (file, breakages) ← reading.stopped?.elim (pure (reading.file, #[])) (reading.file.elaborateBroken · cancel)
  return (← session.files.keep version (fileShare source) file, breakages)

/-- Makes the function that reports on one file's holes, in their order. -/
private def reporter (project : Array Name) : IO (Placed → IO Report) := do
  let isProject := (Std.HashSet.ofArray project).contains
  let digest ← (← hooks.get).digester isProject
  return fun placed => return { ← placed.report isProject with relevant := toString (← digest placed) }

/-- Skims a file that has been built. Any other is read to its end, for its errors, and kept for `open`. -/
private def Session.holes (session : Session) (base : Environment) (request : HolesRequest) (cancel : IO.CancelToken) :
    IO HolesReply := do
  let { version, source, project, build?, broken } := request
  if let some build := build? then
    if let some holes ← ((← hooks.get).skim base source build (← reporter project) cancel).run then return { holes, skimmed := true }
  let (file, breakages) ← session.read base version source source.text.utf8ByteSize cancel broken
  return { holes := ← file.holes.mapM (← reporter project), errors := ← file.errors.mapM describeMessage, breakages }

/-- Answers whether it could, which it cannot without a source that it lacks. -/
private def Session.open (session : Session) (base : Environment) (request : OpenRequest) (cancel : IO.CancelToken) :
    IO Bool := do
  session.search.set none
  if let some source := request.source? then discard (session.read base request.version source request.last cancel)
  let some file ← session.files.find? request.version | return false
  file.holes[0]?.forM (enterModule ·.step.before.env)
  let mut view : View := { file }
  let mut key := request.version
  for sketch in request.sketches do
    key := s!"{key} {sketch.hole} {sketch.layout.start} {sketch.layout.text.quote}"
    view ← (← session.sketched.find? key).getDM (view.below sketch cancel >>= session.sketched.keep key sketchShare)
  if let some hole := request.negated? then
    view := { file.holes := #[← (← view.file.holeAt hole).negated] }
  session.view.set view
  return true

private def Session.file (session : Session) : IO File := return (← session.view.get).file

/-- Elaborates a draft, and makes its holes the current view's. -/
private def Session.draft (session : Session) (request : DraftRequest) (cancel : IO.CancelToken) : IO Elaborated := do
  let (elaborated, holes) ← (← (← session.file).holeAt request.hole).draft request cancel
  session.view.set { file.holes := holes }
  return elaborated

private def Session.searchAt (session : Session) (root : SearchRoot) : IO Search := do
  if let some (current, search) ← session.search.get then
    if current == root then return search
  let sites ← (← (← session.file).holeAt root.hole).searchSites
  let search ← Search.start (root.case?.elim sites (sites[·]?.toList))
  session.search.set (some (root, search))
  return search

/-- Makes the handler of one process, which has imported `base`. -/
def serve (base : Environment) : IO Handler := do
  let session : Session := {
    files := ← IO.mkRef [], readings := ← IO.mkRef [], sketched := ← IO.mkRef [], view := ← IO.mkRef { file := {} }, search := ← IO.mkRef none }
  let holeAt (start : Nat) : IO Placed := do (← session.file).holeAt start
  return fun op body cancel =>
    match op with
    | "open" => respond body (session.open base · cancel)
    | "holes" => respond body (session.holes base · cancel)
    | "declared" => respond body (declared base · cancel)
    | "index" => respond body fun request => do (← hooks.get).index base request; return true
    | "search" => do (← session.searchAt (← IO.ofExcept (fromJson? body))).answer body cancel
    | "place" => respond body fun (request : PlaceRequest) => do (← holeAt request.hole).place request cancel
    | "refute" => respond body fun (request : PlaceRequest) => do (← holeAt request.hole).refute request cancel
    | "sketch" => respond body fun (request : PlaceRequest) => do (← session.view.get).split request cancel
    | "mend" => respond body fun (question : Question) => do (← holeAt question.hole).mend question.text cancel
    | "mended" => respond body fun (request : PlaceRequest) => do
      (← holeAt request.hole).placeMended request (← IO.ofExcept (body.getObjValAs? String "original")) cancel
    | "draft" => respond body (session.draft · cancel)
    | "similar" => respond body fun (question : Question) => do (← holeAt question.hole).similarNames question.text.toName
    | "about" => respond body fun (question : Question) => do (← holeAt question.hole).about
    | "glossary" => respond body fun (question : Question) => do (← hooks.get).glossary (← holeAt question.hole)
    | "unfinished" => respond body fun (request : UnfinishedRequest) => do
      (← hooks.get).unfinished (← holeAt request.hole) (Std.HashSet.ofArray request.project).contains
    | "lemma" => respond body fun (question : Question) => do (← holeAt question.hole).finishedLemma? question.text.toName
    | "restatements" => respond body fun (request : Restatement.Request) => do Restatement.answer (← holeAt request.hole) request cancel
    | "restate" => respond body fun (question : Question) => do (← holeAt question.hole).restate? question.text.toName cancel
    | _ => askPart holeAt op body cancel

end Qedmesh.Goals
