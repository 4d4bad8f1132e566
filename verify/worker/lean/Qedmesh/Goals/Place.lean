import Qedmesh.Export
import Qedmesh.Inert
import Qedmesh.Goals.File
import Qedmesh.Goals.Fit
import Qedmesh.Goals.Try

/-! Elaborates a proof in the place of a hole, and certifies what that yields. -/

namespace Qedmesh.Goals
open Lean Elab

/-- One way to write the proof: `text` replaces the bytes from `start` to the hole's end. -/
structure Layout where
  start : Nat
  text : String
  deriving FromJson

structure PlaceRequest where
  hole : Nat
  source : String
  /-- In order of preference. -/
  layouts : Array Layout
  goal : Certificate
  deriving FromJson

/-- The reply to `place`. It has either an objection or a certificate. -/
structure Placement where
  objection? : Option String := none
  /-- Whether the objection is only a limit, of Lean's or of ours. -/
  limited : Bool := false
  certificate? : Option Certificate := none
  /-- The index of the layout that fits. -/
  layout : Nat := 0
  /-- The warnings about the proof itself. -/
  warnings : Array String := #[]
  /-- The variables that Lean now reports as unused. -/
  unused : Array String := #[]
  deriving ToJson

/-- A command with the proof written in. -/
private structure Fitted where
  state : Frontend.State
  parsed : Frontend.Parsed
  span : Span

/-- Parses the command with the layout in it. It fits if all else parses as it did. -/
private def fit? (placed : Placed) (layout : Layout) : Option Fitted := do
  let { hole, step } := placed
  let old := step.before.input.fileMap.source
  let text := String.Pos.Raw.extract old 0 ⟨layout.start⟩ ++ layout.text ++ String.Pos.Raw.extract old ⟨hole.stop⟩ old.rawEndPos
  let span : Span := { start := layout.start, stop := layout.start + layout.text.utf8ByteSize }
  let state := step.before.withText text
  let parsed := state.parse
  guard !parsed.messages.hasErrors
  guard (parsed.parser.pos.byteIdx + hole.stop == step.after.parser.pos.byteIdx + span.stop)
  guard (sameOutside step.stx { start := hole.start, stop := hole.stop } parsed.stx span)
  guard (hole.kind == .tactic || (filling span parsed.stx).size == 1)
  return { state, parsed, span }

private def object (reason : String) : ExceptT Placement IO α := throw { objection? := reason }

/-- A proof must leave nothing behind that later commands can see, for that could change what they state. An
attribute would, and so would the name that `let rec` declares: `t.symm` then no longer means `Eq.symm t`. -/
private def checkInert (env : Environment) (part : Syntax) : ExceptT Placement IO Unit := do
  let attributes := [``Parser.Term.attributes]
  if (Inert.check env part (``Parser.Term.letRecDecl :: attributes)).isOk then return
  if let .error reason := Inert.check env part attributes then object reason
  throw { objection? := "`let rec` declares a name that the rest of the project would see: use `have` and `induction`", limited := true }

private def certify (request : PlaceRequest) (solved : Array Site) (final : Environment) :
    ExceptT Placement IO Certificate := do
  let claims ← solved.mapM (·.claim final)
  -- Each goal's environment extends the one before.
  let some (_, env) := claims.back? | object "the proof does not close the goal"
  let claim := Closed.join (claims.map (·.1))
  if claim.proof.hasExprMVar then object "the proof leaves a metavariable"
  let (levels, statement, proof) := normalizeLevels claim.statement claim.proof
  Certificate.ofProof env request.goal levels statement proof

private def placeOrObject (placed : Placed) (request : PlaceRequest) (cancel : IO.CancelToken) :
    ExceptT Placement IO Placement := do
  let some site := placed.hole.sites[0]? | object "no proof can go here"
  let some (fitted, layout) := request.layouts.zipIdx.findSome? fun (layout, index) => (fit? placed layout).map (·, index)
    | match parseTactics site.context request.source with
      | .error error => object s!"the source is not a tactic block: {error}"
      | .ok _ => object "the source does not stay inside its hole"
  let { state, parsed, span } := fitted
  (filling span parsed.stx).forM (checkInert state.env)

  let solved ← IO.mkRef #[]
  let watched : Frontend.State := { state with command.env := watching state.env solved }
  let step ← watched.run { parsed with stx := watch span parsed.stx } cancel (info := true)
  if let some error := step.messages.find? isError then
    throw { objection? := ← describeMessage error, limited := ← step.hitLimit }
  if let some name ← liftM (m := IO) (site.run (changedSignature? state.env placed.step.after.env step.after.env)) then
    object s!"the proof changes the signature of {userName name}"

  let offset (position : Position) := state.input.fileMap.ofPosition position
  let warnings := step.messages.filter (·.severity == .warning)
  let (own, others) := warnings.partition fun warning =>
    span.start ≤ (offset warning.pos).byteIdx && (offset warning.pos).byteIdx < span.stop
  return {
    certificate? := some (← certify request (← solved.get) step.after.env)
    layout
    warnings := ← own.mapM (describeMessage ·)
    unused := (others.filter (·.data.isUnusedVariableWarning)).map fun warning =>
      String.Pos.Raw.extract state.input.fileMap.source (offset warning.pos) (offset (warning.endPos.getD warning.pos)) }

def Placed.place (placed : Placed) (request : PlaceRequest) (cancel : IO.CancelToken) : IO Placement := do
  match ← (placeOrObject placed request cancel).run with
  | .ok placement | .error placement => return placement

end Qedmesh.Goals
