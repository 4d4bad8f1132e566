import Qedmesh.Goals.Library.Apply
import Qedmesh.Goals.Library.Rank
import Qedmesh.Goals.Question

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
  within? : Option String
  application? : Option String
  leaves : Nat
  consequence? : Option String
  settled : Bool
  deriving ToJson

private def maxPicked : Nat := 200
private def maxUnmatched : Nat := 30
private def maxUnfolded : Nat := 12
private def maxPremises : Nat := 50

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

/-- The lemmas that may help with a goal in the named declaration, best first. -/
def Library.premises (library : Library) (goal : MVarId) (declaration : Name) : MetaM (Array Premise × Library) := goal.withContext do
  let env ← getEnv
  let statements ← statementsOf goal
  let target := statements[0]!
  let preferred := (← preferredLemmas).filter fun name => (env.find? name).any (isCitable env)
  let others := (library.indexes.rank env (Profile.of env statements) declaration maxPicked).filter (!preferred.contains ·.1)
  let ranked := preferred.map (·, (1 : Float)) ++ others
  let library ← ranked.foldlM (fun library (name, _) => library.enter name <|> pure library) library
  let fitting (terms : Array Expr) : MetaM (Array (Name × Part)) := withReducible (terms.flatMapM library.tree.getMatch)
  let whole ← fitting (#[target] ++ (flipped? target).toArray)
  let inside ← fitting (termsIn env #[target])
  let assumed ← (← getPropHyps).zip (statements.drop 1) |>.reverse.mapM fun (hypothesis, statement) =>
    return (toString (← hypothesis.getUserName), ← fitting (termsIn env #[statement]))
  let simpSet ← getSimpTheorems
  let mut premises := #[]
  for ((name, score), place) in ranked.zipIdx do
    let (applies, forward, backward) := (whole.contains (name, .conclusion), inside.contains (name, .left), inside.contains (name, .right))
    let within? := (assumed.find? (·.2.contains (name, .left))).map (·.1)
    let fits := forward || backward || within?.isSome
    unless applies || (premises.size < maxPremises && (place < maxUnmatched || fits)) do continue
    if Linter.isDeprecated env name then continue
    let some shown ← written? name | continue
    -- The tree does not see through definitions, so the best few are tried regardless.
    let applied? ← if applies || place < maxUnfolded then application? name shown target else pure none
    let derived? ← if assumed.isEmpty || place ≥ maxUnmatched then pure none else consequence? name shown
    premises := premises.push {
      name := shown, score, forward, backward, within?
      application? := applied?.map (·.1), leaves := applied?.elim 0 (·.2)
      consequence? := derived?.map (·.1), settled := derived?.any (·.2)
      equation := (sides? (← getConstInfo name).type.getForallBody.cleanupAnnotations).isSome
      simp := simpSet.isLemma (.decl name) }
  return (premises, library)

end Qedmesh.Goals
