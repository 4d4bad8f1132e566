import Qedmesh.Goals.Library
import Qedmesh.Goals.Question
import Qedmesh.Goals.Request

/-! Lists the lemmas that may help at a hole, for a person or an agent to read. -/

namespace Qedmesh.Goals
open Lean Meta

private structure SearchRequest where
  /-- In lower case. A lemma must have each in its name, or in the name of a symbol of its statement. -/
  words : Array String
  limit : Nat
  deriving FromJson

/-- Go's `project.Lemma` documents each field. -/
private structure Found where
  name : String
  statement : String
  use : String
  unproved : Bool
  deriving ToJson

private def hasWord (word : String) (name : Name) : Bool := name.anyS (·.toLower.contains word)

/-- The lemmas that have all the words, each with a score: how many are in its name, and how close it is to the goal. -/
private def Index.matching (index : Index) (words : Array String) (profile : Profile) : Array (Name × Float) :=
  let symbols : Array NameHashSet := words.map fun word =>
    index.mentions.fold (init := {}) fun found symbol _ => if hasWord word symbol then found.insert symbol else found
  index.facts.filterMap fun fact => do
    guard <| (words.zip symbols).all fun (word, symbols) => fact.symbols.any symbols.contains || hasWord word fact.name
    let named := (words.filter (hasWord · fact.name)).size.toFloat / words.size.toFloat
    let shared := fact.symbols.foldl (· + profile.getD · 0) 0
    return (fact.name, named + shared / (fact.symbols.size + 2).toFloat)

private def Premise.tactic (premise : Premise) : String :=
  if let some term := premise.application? then (if premise.leaves == 0 then "exact " else "refine ") ++ term
  else if premise.forward then s!"rw [{premise.name}]"
  else if let some hypothesis := premise.within? then s!"rw [{premise.name}] at {hypothesis}"
  else if premise.backward then s!"rw [← {premise.name}]"
  else ""

/-- The lemmas for a goal whose locals all have names. `setup` is the tactics that lead to it from the hole. -/
private def lemmasFor (goal : MVarId) (declaration : Name) (setup : String) (request : SearchRequest) : MetaM (Array Found) := goal.withContext do
  let env ← getEnv
  let library ← Library.load env
  let profile := Profile.of env (← statementsOf goal)
  let premises : Std.HashMap String Premise := .ofArray ((← library.premises goal declaration).1.map fun premise => (premise.name, premise))
  let mut scored := library.indexes.rank env profile declaration 200
  unless request.words.isEmpty do
    let ranks := Std.HashMap.ofArray scored
    scored := #[library.indexes.above, library.indexes.imported].flatMap (·.matching request.words profile)
      |>.map fun (name, score) => (name, score + ranks.getD name 0)
  let mut best : Array (Name × String × Float) := #[]
  for (name, score) in (scored.toList.mergeSort (·.2 ≥ ·.2)).take (200 + request.limit) do
    let some shown ← written? name | continue
    let bonus : Float := premises[shown]?.elim 0 fun premise =>
      if premise.application?.isSome && premise.leaves == 0 then 3 else if premise.tactic.isEmpty then 0 else 0.2
    unless Linter.isDeprecated env name do best := best.push (name, shown, score + bonus)
  ((best.toList.mergeSort (·.2.2 ≥ ·.2.2)).take request.limit).toArray.mapM fun (name, shown, _) => do
    let tactic := premises[shown]?.elim "" (·.tactic)
    return {
      name := shown
      statement := (← withLCtx {} {} (ppExpr (← getConstInfo name).type)).pretty (width := 100000)
      use := if tactic.isEmpty then "" else setup ++ tactic
      unproved := !isStock env name && (← collectAxioms name).contains ``sorryAx }

private def Placed.lemmas (placed : Placed) (request : SearchRequest) (cancel : IO.CancelToken) : IO (Array Found) := do
  let some site := (← placed.searchSites).head? | fail "the hole has no goal"
  let (found, _) ← site.within { heartbeats := 0, cancel } do
    let (introduced, goal) ← site.goal.intros
    let (goal, unnamed) ← nameLocals goal
    let setup := (if introduced.isEmpty then "" else "intros; ") ++ if unnamed.isEmpty then "" else s!"rename_i {" ".intercalate unnamed.toList}; "
    lemmasFor goal (site.context.parentDecl?.getD .anonymous) setup request
  IO.ofExcept found

initialize HoleHandler.register "lemmas" Placed.lemmas

end Qedmesh.Goals
