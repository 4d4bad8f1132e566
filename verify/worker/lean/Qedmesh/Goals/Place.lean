import Qedmesh.Goals.Hooks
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
  /-- Set if the kernel's work may be left to the judge. -/
  sparing : Bool
  deriving FromJson

/-- The reply to `place`. It has either an objection or a certificate. -/
structure Placement where
  objection? : Option String := none
  /-- Whether the objection is only a limit, of Lean's or of ours. -/
  limited : Bool := false
  certificate? : Option Certificate := none
  /-- Whether the kernel's work was left to the judge. -/
  spared : Bool := false
  /-- The index of the layout that fits. -/
  layout : Nat := 0
  /-- That layout's text, with its long lines broken. -/
  written : String := ""
  /-- What could be better in the proof itself. -/
  remarks : Array Remark := #[]
  /-- The first warning, if the project makes errors of them. -/
  fatalWarning? : Option String := none
  /-- The variables that Lean now reports as unused. -/
  unused : Array String := #[]
  /-- The open theorems that the certificate takes as given. -/
  lemmas : Array OpenTheorem := #[]
  /-- What is suspect about the theorem. -/
  notes : Array String := #[]
  /-- What the proof teaches. -/
  steps : Json := .null
  deriving ToJson

/-- Ends early with an objection. -/
abbrev PlaceM := ExceptT Placement IO

def PlaceM.answer (action : PlaceM Placement) : IO Placement := do
  match ← action.run with
  | .ok placement | .error placement => return placement

/-- A command with the proof written in. -/
structure Fitted where
  state : Frontend.State
  parsed : Frontend.Parsed
  span : Span

/-- Parses the command with the layout in it, if it still ends where it did. -/
def Placed.splice? (placed : Placed) (layout : Layout) : Option Fitted := do
  let { hole, step } := placed
  let span : Span := { start := layout.start, stop := layout.start + layout.text.utf8ByteSize }
  let state := step.before.withText (Span.replace { span with stop := hole.stop } step.before.input.fileMap.source layout.text)
  let parsed := state.parse
  guard (!parsed.messages.hasErrors && parsed.parser.pos.byteIdx + hole.stop == step.after.parser.pos.byteIdx + span.stop)
  return { state, parsed, span }

/-- A layout fits if all else parses as it did. -/
def Placed.fit? (placed : Placed) (layout : Layout) : Option Fitted := do
  let { hole, step } := placed
  let { state, parsed, span } ← placed.splice? layout
  guard (sameOutside step.stx { start := hole.start, stop := hole.stop } parsed.stx span)
  guard (hole.kind == .tactic || ((filling span parsed.stx).toList.map (·.getRange?)).eraseDups.length == 1)
  return { state, parsed, span }

def object (reason : String) : PlaceM α := throw { objection? := reason }

/-- Objects to a part of a proof that is not inert. -/
def checkInert (env : Environment) (part : Syntax) : PlaceM Unit := do
  if Inert.isInertProof env part then return
  if let .error { reason, undecided } := Inert.check env part [``Parser.Term.attributes] then throw { objection? := reason, limited := undecided }
  throw { objection? := "`let rec` declares a name that the rest of the project would see: use `have` and `induction`", limited := true }

/-- Certifies a claim that lives in `env`, and may refer to goals with the statements `given`. -/
def Site.certify (site : Site) (goal : Certificate) (claim : Closed) (env : Environment) (given : List Expr := []) :
    PlaceM Placement := do
  if claim.proof.hasExprMVar then object "the proof leaves a metavariable"
  let (levels, statement, proof) := normalizeLevels claim.statement claim.proof
  let leanedOn ← liftM (m := IO) (site.run (withEnv env (openTheorems proof)))
  let givens : Certificate.Givens := {
    statements := given
    theorems := (leanedOn.toList.filter (env.getModuleIdxFor? · |>.isNone)).map fun name => (name, userName name) }
  return {
    certificate? := some (← Certificate.ofProof env goal levels statement proof givens)
    lemmas := leanedOn.map (.named env) }

/-- The first layout that fits, and its index. Nothing that is not inert gets past this. -/
def Placed.fit (placed : Placed) (source : String) (layouts : Array Layout) : PlaceM (Fitted × Nat) := do
  let some site := placed.hole.sites[0]? | object "no proof can go here"
  let some (fitted, layout) := layouts.zipIdx.findSome? fun (layout, index) => (placed.fit? layout).map (·, index)
    | match parseTactics site.context source with
      | .error error => object s!"the source is not a tactic block: {error}"
      | .ok _ => object "the source does not stay inside its hole"
  (filling fitted.span fitted.parsed.stx).forM (checkInert fitted.state.env)
  return (fitted, layout)

/-- What a proof made in its place. -/
structure Solution where
  step : Frontend.Step
  site : Site
  claim : Closed
  env : Environment

/-- Elaborates the command with the proof in it. -/
def Placed.solve (placed : Placed) (fitted : Fitted) (cancel : IO.CancelToken) (spared := false) : PlaceM Solution := do
  let { state, parsed, span } := fitted
  let some site := placed.hole.sites[0]? | object "no proof can go here"
  let solved ← IO.mkRef #[]
  let watched : Frontend.State := { state with command.env := watching state.env solved }
  let stx := if placed.hole.kind == .term then watchTerm span parsed.stx else watch span parsed.stx
  let step ← watched.run { parsed with stx } cancel (info := true) spared
  if let some error := step.messages.find? isError then
    throw { objection? := ← describeMessage error, limited := ← step.hitLimit }
  if let some name ← liftM (m := IO) (site.run (changedSignature? state.env placed.step.after.env step.after.env)) then
    object s!"the proof changes the signature of {userName name}"
  let solved ← solved.get
  let made ← ((keptRuns step.trees solved.size).filterMap (solved[·]?)).mapM (·.claim step.after.env)
  let claims ← made.mapM fun (claim, _) => return (← placed.hole.sites.findSomeM? (·.generalize? claim)).getD claim
  let claim := Closed.join claims
  let some (_, last) := made.back? | object "the proof does not close the goal"
  -- The run that came last has the lemmas of all.
  let hasAll (env : Environment) := claim.proof.getUsedConstants.all env.toKernelEnv.constants.contains
  return { step, site, claim, env := if made.size == 1 then last else ((made.reverse.map (·.2)).find? hasAll).getD last }

/-- What is suspect about the theorem or example that the hole is in. Notes are no reason to fail. -/
private def Placed.notes (placed : Placed) (solution : Solution) (source : String) (cancel : IO.CancelToken) : IO (Array String) := do
  let { step, site, claim, env } := solution
  let notes := (← hooks.get).notes
  let found := match site.context.parentDecl?.bind step.after.env.toKernelEnv.find? with
    | some (.thmInfo { type, value, .. }) =>
      notes { site with context.env := step.after.env.setExporting false } site.context.env { claim with statement := type, proof := value } source cancel
    | _ => if placed.hole.isWholeProof placed.step.stx then notes { site with context.env := env } site.context.env claim source cancel else pure #[]
  return (← found.toBaseIO).toOption.getD #[]

/-- The same proof in lines that are short enough, and its new text. Only its spacing differs. -/
def Placed.wrapped (placed : Placed) (layout : Layout) (fitted : Fitted) (hooks : Hooks) : Fitted × String :=
  let fit? (text : String) := (placed.fit? { layout with text }).filter (·.parsed.stx.structEq fitted.parsed.stx)
  let width : Nat := fitted.state.command.scopes.head!.opts.get `linter.style.longLine.maxLineLength 100
  let file := fitted.state.input.fileMap
  let start := file.toPosition ⟨fitted.span.start⟩
  let before := String.Pos.Raw.extract file.source (file.ofPosition { start with column := 0 }) ⟨fitted.span.start⟩
  let after := String.Pos.Raw.extract file.source ⟨fitted.span.stop⟩ (file.ofPosition ⟨(file.toPosition ⟨fitted.span.stop⟩).line + 1, 0⟩)
  let text := hooks.wrap width before layout.text (after.replace "\n" "") (fit? · |>.isSome)
  (if text == layout.text then fitted else (fit? text).getD fitted, text)

def Placed.place (placed : Placed) (request : PlaceRequest) (cancel : IO.CancelToken) : IO Placement := PlaceM.answer do
  let (fitted, layout) ← placed.fit request.source request.layouts
  let some chosen := request.layouts[layout]? | object "no layout fits"
  let (fitted@{ state, span, .. }, written) := placed.wrapped chosen fitted (← hooks.get)
  -- As an error, a warning would stop the linters, and leave nothing to mend.
  let scopes := state.command.scopes.modifyHead fun scope => { scope with opts := warningAsError.set scope.opts false }
  let spared := request.sparing && state.canSpareKernel fitted.parsed && placed.hole.isWholeProof placed.step.stx
  let solution@{ step, site, claim, env } ← placed.solve { fitted with state.command.scopes := scopes } cancel spared
  let offset (position : Position) := state.input.fileMap.ofPosition position
  let warnings := step.messages.filter fun message => message.severity == .warning && !tellsOfSorry message
  let others := warnings.filter fun warning => !span.contains (offset warning.pos)
  let fatal := warningAsError.get state.command.scopes.head!.opts
  -- Mathlib's flexible linter can be misled by how a proof is watched, so any other warning says more.
  let (doubtful, certain) := warnings.partition (·.data.hasTag (· == `linter.flexible))
  return { ← site.certify request.goal claim env with
    spared, layout, written
    notes := ← placed.notes solution request.source cancel
    steps := (← hooks.get).steps step span
    remarks := ← (← hooks.get).remarks step span cancel
    fatalWarning? := ← ((certain ++ doubtful)[0]?.filter fun _ => fatal).mapM (describeMessage ·)
    unused := (others.filter (·.data.isUnusedVariableWarning)).map fun warning =>
      String.Pos.Raw.extract state.input.fileMap.source (offset warning.pos) (offset (warning.endPos.getD warning.pos)) }

end Qedmesh.Goals
