import Qedmesh.Goals.Library.Rank

/-! Library search. The symbol index picks lemmas, and a discrimination tree says which of them fit the goal
where. Only picked lemmas enter the tree, which therefore costs milliseconds, whatever is imported.
Go's `prover.premise` documents each field. -/

namespace Qedmesh.Goals
open Lean Meta

inductive Part where
  | conclusion | left | right
  deriving BEq

structure Library where
  indexes : Indexes
  tree : DiscrTree (Name × Part) := {}
  entered : NameHashSet := {}

structure Premise where
  name : String
  score : Float
  equation : Bool
  simp : Bool
  forward : Bool
  backward : Bool
  application : String := ""
  leaves : Nat := 0
  deriving ToJson

private def maxPicked := 300
private def maxUnmatched := 24
private def maxPremises := 64

def Library.load (env : Environment) : IO Library :=
  return { indexes := { imported := ← Index.imported env, above := Index.above env } }

private def Library.enter (library : Library) (name : Name) : MetaM Library := withNewMCtxDepth <| withReducible do
  if library.entered.contains name then return library
  let { indexes, tree, entered } := library
  let (_, _, conclusion) ← forallMetaTelescope (← getConstInfo name).type
  let conclusion := conclusion.cleanupAnnotations
  let parts := (conclusion, Part.conclusion) :: (sides? conclusion).elim [] fun (left, right) => [(left, .left), (right, .right)]
  let tree ← parts.foldlM (fun tree (e, part) => tree.insertIfSpecific e (name, part)) tree
  return { indexes, tree, entered := entered.insert name }

/-- A hypothesis that proves `condition`, fixing its unknowns. -/
private def assumed? (condition : Expr) : MetaM (Option FVarId) := do
  (← getPropHyps).reverse.findM? fun hypothesis => do
    withTransparency .instances (isDefEq (← inferType condition) (← hypothesis.getType)) <&&> isDefEq condition (.fvar hypothesis)

/-- Applies a lemma to `target`, and hypotheses to its conditions. It returns that term, with `?_` for each
condition that is left, and how many those are. -/
private def application? (name : Name) (shown : String) (target : Expr) : MetaM (Option (String × Nat)) :=
  withoutModifyingMCtx <| withNewMCtxDepth do
    let (arguments, kinds, conclusion) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
    unless ← withTransparency .instances (isDefEq conclusion target) do return none
    let mut words := #[shown]
    let mut left := #[]
    for argument in arguments, kind in kinds do
      unless kind.isExplicit do continue
      if (← argument.mvarId!.isAssigned) || !(← isProof argument) then words := words.push "_"
      else if let some hypothesis ← assumed? argument then words := words.push (toString (← hypothesis.getUserName))
      else (words, left) := (words.push "?_", left.push argument)
    for argument in arguments, kind in kinds do
      if kind.isInstImplicit && !(← argument.mvarId!.isAssigned) then
        let .some found ← trySynthInstance (← inferType argument) | return none
        unless ← isDefEq argument found do return none
    if ← left.anyM fun condition => return (← instantiateMVars (← inferType condition)).hasExprMVar then return none
    return some (" ".intercalate words.toList, left.size)

/-- The goal's target the other way round, if it is symmetric. -/
private def flipped? (target : Expr) : Option Expr := do
  let (left, right) ← sides? target
  return mkApp2 target.appFn!.appFn! right left

private def fit (name : Name) (shown : String) (target : Expr) : MetaM (String × Nat) := do
  if let some found ← application? name shown target then return found
  let some (term, leaves) ← (flipped? target).bindM (application? name shown) | return ("", 0)
  return (if term == shown then term ++ ".symm" else s!"({term}).symm", leaves)

/-- The lemmas that may help with a goal, best first. -/
def Library.premises (library : Library) (goal : MVarId) : MetaM (Array Premise × Library) := goal.withContext do
  let env ← getEnv
  let statements ← statementsOf goal
  let target := statements[0]!
  let ranked := library.indexes.rank env (Profile.of env statements) maxPicked
  let library ← ranked.foldlM (·.enter ·.1) library
  let fitting (terms : Array Expr) : MetaM (Array (Name × Part)) := withReducible (terms.flatMapM library.tree.getMatch)
  let whole ← fitting (#[target] ++ (flipped? target).toArray)
  let inside ← fitting (termsIn env #[target])
  let simpSet ← getSimpTheorems
  let mut premises := #[]
  for ((name, score), place) in ranked.zipIdx do
    let (applies, forward, backward) := (whole.contains (name, .conclusion), inside.contains (name, .left), inside.contains (name, .right))
    unless applies || (premises.size < maxPremises && (place < maxUnmatched || forward || backward)) do continue
    if Linter.isDeprecated env name then continue
    let some shown ← written? name | continue
    let (application, leaves) ← if applies then (·.getD ("", 0)) <$> observing? (fit name shown target) else pure ("", 0)
    premises := premises.push {
      name := shown, score, forward, backward, application, leaves
      equation := (sides? (← getConstInfo name).type.getForallBody.cleanupAnnotations).isSome
      simp := simpSet.isLemma (.decl name) }
  return (premises, library)

end Qedmesh.Goals
