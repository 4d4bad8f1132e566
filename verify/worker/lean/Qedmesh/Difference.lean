import Qedmesh.Certificate

/-! Says in one line where two statements differ, without an elaborator and however large they are. -/

open Lean Qedmesh.Certificate

namespace Qedmesh

/-- A certificate's name as the user wrote it. -/
def displayName (name : Name) : String :=
  let written := (name.replacePrefix goalRoot .anonymous).replacePrefix proofRoot .anonymous
  ((privateToUserName? written).getD written).toString.take 200 |>.copy

private def numeral (n : Nat) : String := if n.log2 < 256 then toString n else "⋯"

/-- The top `depth` levels of a term. -/
private def outline (depth : Nat) (e : Expr) (nested := false) : String :=
  let group (text : String) := if nested then s!"({text})" else text
  match e, depth with
  | .const name _, _ => displayName name ++ if proofRoot.isPrefixOf name then " [its own]" else ""
  | .bvar index, _ => s!"#{index}"
  | .sort level, _ => group s!"Sort {level.toNat.elim "_" toString}"
  | .lit (.natVal n), _ => numeral n
  | .lit (.strVal text), _ => (text.take 40).copy.quote
  | .app .., depth + 1 =>
    match e.nat?, e.getAppFn :: e.getAppArgs.toList with
    | some n, _ => numeral n
    | none, parts => group (" ".intercalate ((parts.take 8).map (outline depth · true)) ++ if parts.length > 8 then " ⋯" else "")
  | .lam _ _ body _, depth + 1 => group s!"fun _ => {outline depth body}"
  | .forallE _ type body _, depth + 1 => group s!"{outline depth type true} → {outline depth body}"
  | .proj _ index value, depth + 1 => s!"{outline depth value true}.{index + 1}"
  | _, _ => "⋯"

/-- The first place where two unequal terms part. -/
private partial def firstDifference (a b : Expr) : Expr × Expr :=
  let parts := match a, b with
    | .lam _ s x _, .lam _ t y _ | .forallE _ s x _, .forallE _ t y _ => [(s, t), (x, y)]
    | .app .., .app .. =>
      if a.getAppFn == b.getAppFn && a.nat?.isNone then (a.getAppArgs.zip b.getAppArgs).toList else []
    | _, _ => []
  match parts.find? fun (x, y) => x != y with
  | some (x, y) => firstDifference x y
  | none => (a, b)

def difference (goal proof : Expr) : String :=
  let (expected, found) := firstDifference goal proof
  let (expected, found) := (outline 2 expected, outline 2 found)
  if expected == found then s!"they differ in the universes or the details of `{expected}`"
  else s!"where the goal has `{expected}`, the proof has `{found}`"

end Qedmesh
