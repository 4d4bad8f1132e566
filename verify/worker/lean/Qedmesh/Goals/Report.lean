import Qedmesh.Digest
import Qedmesh.Goals.Lemmas

/-! What Go is told of a hole. -/

namespace Qedmesh.Goals
open Lean Meta

/-- The `sorry` that a statement rests on: in the statement itself, or in a declaration. -/
structure Taint where
  module : Name
  declaration? : Option Name := none
  start? : Option Nat := none
  deriving ToJson

structure Report where
  kind : HoleKind
  start : Nat
  stop : Nat
  /-- Where its command ends. -/
  commandStop : Nat
  /-- Empty for a command that declares no name. -/
  declaration : String
  whole : Bool
  crowded : Bool
  /-- How many goals it stands for. -/
  cases : Nat
  statement : String := ""
  fingerprint : Nat := 0
  digest : String := ""
  certificate? : Option Certificate := none
  taint? : Option Taint := none
  /-- Every open declaration under a tainted statement. -/
  needs : Array OpenTheorem := #[]
  unfillable? : Option String := none
  /-- Digests the declarations that bear on it. -/
  relevant : String := ""
  /-- The project's definitions under its statement. -/
  definitions : List OpenTheorem := []
  deriving ToJson

private def taint? (placed : Placed) (statement : Expr) : MetaM (Option Taint) := do
  let env ← getEnv
  if let some direct := statement.find? (·.isSorry) then
    let position? := (sorryOrigin? direct).map (·.range.pos)
    return some { module := env.mainModule, start? := position?.map (placed.step.before.input.fileMap.ofPosition · |>.byteIdx) }
  let some tainted ← firstTainted? statement | return none
  let origin ← taintOrigin tainted
  let { module, declaration } := OpenTheorem.named env origin
  return some { module, declaration? := declaration }

private def unfillable? (placed : Placed) (statement : Expr) : MetaM (Option String) := do
  if let some reason := placed.hole.hidden? then return reason
  if placed.hole.kind == .stop then return "`stop` hides the rest of the proof: replace it with `sorry`"
  if placed.step.messages.any isError then return "its declaration has an error"
  if statement.hasExprMVar then return "its statement holds a metavariable"
  unless ← isProp statement do return "it stands for data, not for a proof"
  return none

def Placed.report (placed : Placed) (isProject : Name → Bool) : IO Report := do
  let { hole, step } := placed
  let report : Report := {
    hole with
    start := hole.start, stop := hole.stop, commandStop := step.after.parser.pos.byteIdx
    declaration := if hole.declaration.isAnonymous then "" else toString hole.declaration
    whole := hole.isWholeProof step.stx, cases := hole.sites.size }
  let some first := hole.sites[0]? | return { report with
    whole := !mayHoldHole step.stx
    statement := (step.stx.getSubstring? false false).elim "" (·.toString)
    unfillable? := hole.hidden?.getD "`proof_wanted` has no place for a proof: make it a theorem with `sorry`" }
  -- Each goal has its own metavariables, so each is looked at in its own context.
  let claims ← hole.sites.mapM fun site => site.run do
    let statement ← closeGoal site.goal
    let claim : Closed := { statement, fingerprint := ← fingerprint statement }
    return (claim, ← unfillable? placed statement, (← ppExpr statement).pretty (width := 1000000))
  let claim := Closed.join (claims.map (·.1))
  let report := { report with
    statement := "; ".intercalate (claims.toList.map (·.2.2)).eraseDups
    fingerprint := claim.fingerprint.toNat
    unfillable? := claims.findSome? (·.2.1) }
  if report.unfillable?.isSome then return report
  let (levels, statement, _) := normalizeLevels claim.statement claim.proof
  let env := first.context.env
  let report := { report with
    digest := ← Digest.binding env isProject levels statement
    definitions := (← Digest.definitions env isProject statement).map (.named env)
    taint? := ← first.run (taint? placed statement) }
  if report.taint?.isSome then
    return { report with needs := (← first.run (openTheorems statement)).map (.named env) }
  if let refused@(_ :: _) ← Axioms.refused env statement.getUsedConstants then
    return { report with unfillable? := Axioms.explain "its statement" (← Axioms.named.get) refused }
  return { report with certificate? := some (← Certificate.ofGoal env levels statement) }

end Qedmesh.Goals
