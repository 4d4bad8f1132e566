import Qedmesh.Goals.About
import Qedmesh.Goals.Place
import Qedmesh.Goals.Report

/-! A sketch is a proof with holes. They are its parts, and its certificate proves the goal from them. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- A file, or the one command of it that sketches have been written into. -/
structure View where
  file : File
  /-- What a part must not state: the skeletons of the goals that the sketches are of. -/
  ancestors : List Expr := []

/-- The ways to ask for a hole's goal again: as it stands, and whole beneath its own context. -/
private def Placed.restatements (placed : Placed) : IO (List Expr) :=
  placed.hole.sites.toList.flatMapM fun site => site.run do
    let statement ← closeGoal site.goal
    [statement, ← instantiateMVars (← mkForallFVars (← relevantLocals site.goal) statement)].mapM skeleton

/-- Whether `part` is `goal` with no more than some further hypotheses. -/
private partial def isPadded (part goal : Expr) : Bool :=
  part == goal || match part with
    | .forallE _ type body _ =>
      goal.isForall && type == goal.bindingDomain! && isPadded body goal.bindingBody!
        || !(goal.isForall && type == goal.bindingDomain!) && !body.hasLooseBVar 0 && isPadded (body.lowerLooseBVars 1 1) goal
    | _ => false

/-- Elaborates a command with a sketch in it, as Lean would, and keeps the sketch's holes. -/
private def View.withFitted (view : View) (placed : Placed) (fitted : Fitted) (cancel : IO.CancelToken) : IO View := do
  let (step, holes) ← runAndFind fitted.state fitted.parsed cancel
  return {
    file := { holes := holes.filter (fitted.span.covers ·.hole.stx), errors := step.messages.filter isError }
    ancestors := (← placed.restatements) ++ view.ancestors }

/-- A sketch that `View.split` has passed. -/
structure Written where
  hole : Nat
  layout : Layout
  deriving FromJson

def View.below (view : View) (sketch : Written) (cancel : IO.CancelToken) : IO View := do
  let placed ← view.file.holeAt sketch.hole
  let .ok (fitted, _) ← (placed.fit "" #[sketch.layout]).run | fail "the sketch no longer fits"
  view.withFitted placed fitted cancel

/-- An environment in which a `sorry` in the span proves its goal's closed statement, so that it can be cut out. -/
private def closingHoles (env : Environment) (span : Span) : Environment :=
  let elaborate : Term.TermElab := fun stx type? => do
    unless span.covers stx do throwUnsupportedSyntax
    let goal := (← mkFreshExprSyntheticOpaqueMVar (← Term.tryPostponeIfHasMVars type? "the hole's statement is not known")).mvarId!
    let arguments ← (← relevantLocals goal).filterM fun x => return !(← x.fvarId!.getDecl).isLet
    return mkAppN (← mkSorry (← closeGoal goal) (synthetic := false)) arguments
  withElaborator Term.termElabAttribute ``Parser.Term.sorry elaborate env

/-- For each of a part's goals, a proof of it from the part as a given. Go names the parts `_s1`, `_s2` and so on. -/
private def givenGoals (index : Nat) (claims : Array Closed) : List (UInt32 × Expr) :=
  let distinct := (claims.toList.map (·.fingerprint)).eraseDups
  let whole := givenProof (.mkSimple s!"_s{index + 1}") (Closed.join claims).statement
  distinct.zipIdx.map fun (fingerprint, position) =>
    let upToIt := (distinct.length - 1 - position).repeat (.proj ``And 0) whole
    (fingerprint, if position == 0 then upToIt else .proj ``And 1 upToIt)

/-- Replaces each hole in a sketch's term with the part that states it. -/
private def fromParts (parts : Array (Array Closed)) (proof : Expr) : MetaM Expr := do
  let givens := parts.toList.zipIdx.flatMap fun (claims, index) => givenGoals index claims
  Core.transform proof (post := fun e => do
    let_expr sorryAx statement _ := e.getBoundedAppFn (e.getAppNumArgs - 2) | return .done e
    if statement.hasLooseBVars then return .done e
    return .done ((givens.lookup (← fingerprint statement)).elim e (mkAppN · (e.getAppArgs.extract 2))))

structure PartReport where
  report : Report
  /-- Whether it states the sketch's own goal, or one above that. -/
  again : Bool
  /-- Whether it does so but for further hypotheses. -/
  padded : Bool
  deriving ToJson

structure Split extends Placement where
  parts : Array PartReport := #[]
  deriving ToJson

private def View.part (view : View) (placed : Placed) : IO PartReport := do
  let stated ← placed.hole.sites.mapM fun site => site.run do skeleton (← closeGoal site.goal)
  return {
    report := ← placed.report fun _ => false
    again := stated.any view.ancestors.contains
    padded := stated.all fun statement => view.ancestors.any (isPadded statement) }

private def View.splitOrObject (view : View) (request : PlaceRequest) (cancel : IO.CancelToken) : PlaceM Split := do
  let placed ← view.file.holeAt request.hole
  let (fitted, layout) ← placed.fit request.source request.layouts
  let below ← view.withFitted placed fitted cancel
  let parts ← below.file.holes.mapM (below.part ·)
  if let some error := below.file.errors[0]? then
    -- The second run meets the same error, and tells a limit from a fault.
    discard (placed.solve fitted cancel)
    object (← describeMessage error)
  for { report, .. } in parts do
    if report.certificate?.isNone then
      object s!"a hole of the sketch cannot be a goal: {report.unfillable?.getD "its statement rests on another hole"}"
  let claims ← below.file.holes.mapM (·.claims)
  let statements := claims.toList.map fun part => (Closed.join part).statement
  if statements.any (·.hasLevelMVar) then object "a hole of the sketch leaves a universe open"
  let cutting := { fitted with state.command.env := closingHoles fitted.state.env fitted.span }
  let { site, claim, env, .. } ← placed.solve cutting cancel
  let proof ← liftM (m := IO) (site.run (withEnv env (fromParts claims claim.proof)))
  return { ← site.certify request.goal { claim with proof } env statements with layout, parts }

def View.split (view : View) (request : PlaceRequest) (cancel : IO.CancelToken) : IO Split := do
  match ← (view.splitOrObject request cancel).run with
  | .ok split => return split
  | .error placement => return { placement with }

end Qedmesh.Goals
