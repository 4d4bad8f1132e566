import Qedmesh.Goals.Describe.Definitions
import Qedmesh.Goals.Library.Index

/-! Ranks lemmas for a goal: by the rare symbols that they share with it, and by their use in the proofs
of similar theorems above it. -/

namespace Qedmesh.Goals
open Lean Meta

structure Indexes where
  imported : Index
  above : Index

/-- How much each symbol says about a goal, from 0 to 1. -/
abbrev Profile := Std.HashMap Name Float

private def maxCandidates := 4000
private def maxNeighbours := 6

def Profile.of (env : Environment) (statements : Array Expr) : Profile := Id.run do
  let add (weight : Float) (profile : Profile) (symbols : Array Name) := symbols.foldl (·.insertIfNew · weight) profile
  let symbols := statements.map (symbolsIn env ·)
  let written := add 0.7 (add 1 {} symbols[0]!) symbols.flatten
  let own := symbols.flatten.filter (!isStock env ·) ++ (ownOperations env (termsIn env statements)).map (·.2)
  return add 0.35 written (own.flatMap (bodySymbols env))

private def Indexes.count (indexes : Indexes) (symbol : Name) : Nat :=
  (indexes.imported.mentions.getD symbol #[]).size + (indexes.above.mentions.getD symbol #[]).size

private def Indexes.rarity (indexes : Indexes) (symbol : Name) : Float :=
  Float.log ((indexes.imported.facts.size + indexes.above.facts.size + 4).toFloat / (indexes.count symbol + 3).toFloat)

/-- The imported facts that share one of the goal's rarest symbols, and all those above. -/
private def Indexes.candidates (indexes : Indexes) (profile : Profile) : Array Fact := Id.run do
  let mut found : Std.HashSet Nat := {}
  for symbol in profile.keysArray.qsort (fun a b => indexes.count a < indexes.count b) do
    let mentions := indexes.imported.mentions.getD symbol #[]
    if found.size + mentions.size > maxCandidates && found.size > maxCandidates / 20 then break
    found := found.insertMany mentions
  return found.toArray.map (indexes.imported.facts[·]!) ++ indexes.above.facts

/-- The weight of the symbols that a fact shares with the goal, and of those that it does not. -/
private def Indexes.overlap (indexes : Indexes) (profile : Profile) (symbols : Array Name) : Float × Float :=
  symbols.foldl (init := (0, 0)) fun (shared, foreign) symbol =>
    match profile[symbol]? with
    | some weight => (shared + weight * indexes.rarity symbol, foreign)
    | none => (shared, foreign + indexes.rarity symbol)

private def Indexes.relevance (indexes : Indexes) (profile : Profile) (fact : Fact) : Float :=
  let (shared, foreign) := indexes.overlap profile fact.symbols
  -- What a rewrite leads to is bound to be new.
  let fits := fact.leading > 0 && fact.symbols.all profile.contains (stop := fact.leading)
  let share := shared / (shared + (if fits then 0.3 else 1) * foreign + 0.01)
  shared * share * share

/-- How much the proofs of the most similar theorems above speak for each lemma, from 0 to 1. -/
private def Indexes.votes (indexes : Indexes) (env : Environment) (profile : Profile) : Std.HashMap Name Float := Id.run do
  let whole := (indexes.overlap profile profile.keysArray).1
  let alike := indexes.above.facts.map fun fact =>
    let (shared, foreign) := indexes.overlap profile fact.symbols
    (fact.name, shared / (whole + foreign + 0.01))
  let mut votes := {}
  for (neighbour, likeness) in (alike.qsort (·.2 > ·.2)).take maxNeighbours do
    let some proof := (env.find? neighbour).bind (·.value? (allowOpaque := true)) | continue
    let isPart (name : Name) := (privateToUserName neighbour).isPrefixOf (privateToUserName name)
    for used in constantsThrough env isPart proof do
      votes := votes.alter (author env used) fun vote => some (1 - (1 - vote.getD 0) * (1 - likeness))
  return votes

/-- The best `count` lemmas for a goal, each with a score from 0 to 1. -/
def Indexes.rank (indexes : Indexes) (env : Environment) (profile : Profile) (count : Nat) : Array (Name × Float) := Id.run do
  let votes := indexes.votes env profile
  let mut scores : Std.HashMap Name Float := {}
  for fact in indexes.candidates profile do
    let nearness := if !env.isImportedConst fact.name then 1.4 else if isStock env fact.name then 1 else 1.2
    scores := scores.insert fact.name (nearness * indexes.relevance profile fact)
  let best := scores.fold (fun best _ score => max best score) 0.01
  for (name, vote) in votes do
    let some fact := ((env.find? name).filter (isCitable env)).map (Fact.of env) | continue
    -- Every proof by `simp` uses the same few lemmas of logic.
    if fact.symbols.any (indexes.rarity · > 4) && fact.symbols.any (fun symbol => indexes.rarity symbol > 2 && profile.contains symbol) then
      scores := scores.insert name (scores.getD name 0 * (1 + vote) + 0.5 * vote * best)
  let ranked := (scores.toArray.filter (·.2 > best / 50)).qsort fun a b => a.2 > b.2 || a.2 == b.2 && a.1.quickLt b.1
  return (ranked.take count).map fun (name, score) => (name, min 1 (score / best))

end Qedmesh.Goals
