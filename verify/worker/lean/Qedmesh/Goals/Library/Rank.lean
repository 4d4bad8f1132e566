import Qedmesh.Goals.Describe.Definitions
import Qedmesh.Goals.Library.Index

/-! Ranks lemmas for a goal: by the rare symbols that they share with it, by the words that their names
share with its declaration's, by how closely they stand above it, and by their use in the proofs of similar theorems there. -/

namespace Qedmesh.Goals
open Lean Meta

structure Indexes where
  imported : Index
  above : Index

/-- How much each symbol says about a goal, from 0 to 1. -/
abbrev Profile := Std.HashMap Name Float

private def maxVisited : Nat := 6000
private def maxCandidates : Nat := 800
private def maxNeighbours : Nat := 6
/-- About the score of a lemma that shares two rare symbols with the goal, and has no others. -/
private def convincing : Float := 12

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

/-- The imported facts that share the most of the goal's rarest symbols, for their length, and all those above. -/
private def Indexes.candidates (indexes : Indexes) (profile : Profile) : Array Fact := Id.run do
  let mut shared : Std.HashMap Nat Float := {}
  let mut visited := 0
  for (symbol, weight) in profile.toArray.qsort (fun a b => indexes.count a.1 < indexes.count b.1) do
    let mentions := indexes.imported.mentions.getD symbol #[]
    visited := visited + mentions.size
    if visited > maxVisited && shared.size > maxCandidates / 4 then break
    let worth := weight * indexes.rarity symbol
    shared := mentions.foldl (·.alter · fun known => some (known.getD 0 + worth)) shared
  let rough := shared.toArray.map fun (position, worth) =>
    let fact := indexes.imported.facts[position]!
    (fact, worth / (fact.symbols.size + 3).toFloat)
  let sorted := rough.toList.mergeSort (·.2 ≥ ·.2)
  return ((sorted.take maxCandidates).map (·.1)).toArray ++ indexes.above.facts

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

/-- The share of their words that two names have in common. -/
private def kinship (words : List String) (name : Name) : Float :=
  let others := wordsOf name
  let shared := (words.filter others.contains).length.toFloat
  shared / (max words.length others.length |>.max 1).toFloat

/-- The theorems above that are most like the goal, each with how much, from 0 to 1. -/
private def Indexes.neighbours (indexes : Indexes) (profile : Profile) (words : List String) : Array (Fact × Float) :=
  let whole := (indexes.overlap profile profile.keysArray).1
  let alike := indexes.above.facts.map fun fact =>
    let (shared, foreign) := indexes.overlap profile fact.symbols
    (fact, 0.75 * shared / (whole + 0.5 * foreign + 0.01) + 0.25 * kinship words fact.name)
  (alike.qsort (·.2 > ·.2)).take maxNeighbours

/-- How much the proofs of the goal's neighbours speak for each lemma, from 0 to 1. -/
private def Indexes.votes (indexes : Indexes) (env : Environment) (profile : Profile) (words : List String) :
    Std.HashMap Name Float := Id.run do
  let mut votes := {}
  for ({ name := neighbour, .. }, likeness) in indexes.neighbours profile words do
    let some proof := (env.find? neighbour).bind (·.value? (allowOpaque := true)) | continue
    let isPart (name : Name) := (privateToUserName neighbour).isPrefixOf (privateToUserName name)
    for used in constantsThrough env isPart proof do
      votes := votes.alter (author env used) fun vote => some (1 - (1 - vote.getD 0) * (1 - likeness))
  return votes

/-- How much more each of the last lemmas above counts. An author tends to state a lemma just before its use. -/
private def Indexes.recency (indexes : Indexes) (env : Environment) : Std.HashMap Name Float :=
  let placed := indexes.above.facts.filterMap fun fact => (declRangeExt.find? env fact.name).map (fact.name, ·.range.pos.line)
  .ofArray <| (placed.qsort (·.2 > ·.2)).zipIdx.map fun ((name, _), place) => (name, 1 + 1.5 / (1 + place.toFloat / 2))

/-- The best `count` lemmas for a goal, each with a score from 0 to 1. -/
def Indexes.rank (indexes : Indexes) (env : Environment) (profile : Profile) (declaration : Name) (count : Nat) :
    Array (Name × Float) := Id.run do
  let words := wordsOf declaration
  let votes := indexes.votes env profile words
  let recency := indexes.recency env
  let mut scores : Std.HashMap Name Float := {}
  for fact in indexes.candidates profile do
    let nearness := if !env.isImportedConst fact.name then 1.3 * recency.getD fact.name 1 else if isStock env fact.name then 1 else 1.2
    scores := scores.insert fact.name (nearness * indexes.relevance profile fact)
  let best := scores.fold (fun best _ score => max best score) 0.01
  scores := scores.filterMap fun name score => if score < best / 100 then none else some (score * (1 + 1.5 * kinship words name ^ 2))
  for (name, vote) in votes do
    let some fact := ((env.find? name).filter (isCitable env)).map (Fact.of env) | continue
    -- Every proof by `simp` uses the same few lemmas of logic.
    if fact.symbols.any (indexes.rarity · > 4) && fact.symbols.any (fun symbol => indexes.rarity symbol > 2 && profile.contains symbol) then
      scores := scores.insert name (scores.getD name 0 * (1 + vote) + 0.5 * vote * best)
  let ranked := (scores.toArray.filter (·.2 > best / 50)).qsort fun a b => a.2 > b.2 || a.2 == b.2 && a.1.quickLt b.1
  return (ranked.take count).map fun (name, score) => (name, score / max ranked[0]!.2 convincing)

end Qedmesh.Goals
