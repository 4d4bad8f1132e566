import Qedmesh.Goals.Site

/-!
A hole with several goals, of which one mentions the proof of another, as `decreasing_by` has for `f (f n)`.

That proof is the hole's own `sorry`. Any other proof would do as well, so the goal is stated for all of them.
-/

namespace Qedmesh.Goals
open Lean Meta

/-- Where the `sorry` that `e` applies was written. -/
def sorryOrigin? (e : Expr) : Option DeclarationLocation := (isLabeledSorry? e).bind (·.module?)

/-- The name of the hypotheses that stand for those proofs. They come first, and tactics do not see them. -/
private def earlier : Name := `__earlier

/-- The site with a hypothesis in the place of each `sorry` of the hole at the byte `start`. -/
def Site.withoutOwnSorries (site : Site) (start : Nat) : IO Site := site.run do
  let (module, position) := (← getMainModule, site.context.fileMap.toPosition ⟨start⟩)
  let isOwn (e : Expr) := e.getAppNumArgs == 3 && (sorryOrigin? e).any fun origin => origin.module == module && origin.range.pos == position
  let statement ← closeGoal site.goal
  if (statement.find? isOwn).isNone || statement.hasExprMVar then return site
  let locals ← relevantLocals site.goal
  withLCtx {} #[] do
    let opened ← Meta.transform statement (post := fun e => do
      return .done (← if isOwn e then mkFreshExprMVar (← inferType e) (userName := earlier) else pure e))
    let general ← abstractMVars opened (levels := false)
    lambdaBoundedTelescope general.expr general.mvars.size fun proofs body => do
      let hidden := proofs.foldl (init := ← getLCtx) fun context proof =>
        (context.setUserName proof.fvarId! earlier).setKind proof.fvarId! .implDetail
      let (_, goal) ← (← mkFreshExprMVarAt hidden #[] body .syntheticOpaque).mvarId!.introNP locals.size
      return { context := { site.context with mctx := ← getMCtx, ngen := ← getNGen }, goal }

private def countEarlier : Expr → Nat
  | .forallE name _ body _ => if name == earlier then countEarlier body + 1 else 0
  | _ => 0

/-- Gives the claim those hypotheses, if it is the site's goal with real proofs in their place. -/
def Site.generalize? (site : Site) (claim : Closed) : IO (Option Closed) := site.run do
  let statement ← closeGoal site.goal
  if countEarlier statement == 0 then return none
  forallBoundedTelescope statement (countEarlier statement) fun proofs body => do
    unless (← fingerprint body) == claim.fingerprint do return none
    return some {
      statement := ← mkForallFVars proofs claim.statement, proof := ← mkLambdaFVars proofs claim.proof
      fingerprint := ← fingerprint statement }

end Qedmesh.Goals
