import Qedmesh.Axioms
import Qedmesh.Frontend
import Qedmesh.Goals.Question
import Qedmesh.Goals.Symbols
import Qedmesh.Goals.Uses

/-! Keeps the states below one hole, tries tactics on them, and answers questions about them. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- A tactic, and which of the subgoals that it leaves to go on with. -/
structure Step where
  tactic : String
  subgoal : Nat
  deriving FromJson, BEq, Hashable

inductive Status where
  | closed | advanced | failed | limited | unknown
  deriving ToJson, BEq

structure Subgoal where
  fingerprint : Nat
  size : Nat
  tag : String
  deriving ToJson

/-- Go's `project.Outcome` documents each field. -/
structure Outcome where
  status : Status
  heartbeats : Nat := 0
  subgoals : Array Subgoal := #[]
  uses : Array String := #[]
  reliances : List Reliance := []
  needsAxioms : List String := []
  warns : Bool := false
  deriving ToJson

/-- A search below one hole. -/
structure Search where
  root : Site
  /-- The hole's other goals, which the very same tactic has to close. -/
  siblings : List Site
  reached : IO.Ref (Std.HashMap (Array Step) Site)
  taints : Taints
  /-- For each constant that was asked about, whether it rests on an axiom that is not allowed. -/
  refused : IO.Ref (NameMap Bool)
  answerers : List (String × Answerer)

def Search.start (sites : List Site) : IO Search := do
  let root :: siblings := sites | fail "the hole has no goal"
  return { root, siblings, reached := ← IO.mkRef {}, taints := ← IO.mkRef {}, refused := ← IO.mkRef {}, answerers := ← Answerers.all root }

/-- One proof serves two goals only if their locals have the same names too. -/
private def subgoalOf (goal : MVarId) : MetaM Subgoal := goal.withContext do
  let names := (← getLCtx).foldl (init := 7) fun all decl =>
    mixHash all (if decl.userName.hasMacroScopes then 0 else hash decl.userName)
  let env ← getEnv
  return {
    fingerprint := (mixHash (← closeGoal goal).hash names).toUInt32.toNat
    size := (← statementsOf goal).foldl (foldWritten env fun size _ => size + 1) 1
    tag := if let .str _ last := (← goal.getTag).eraseMacroScopes then spelled env (.mkSimple last) else "" }

/-- The constant as source would write it, if it rests on an axiom that is not allowed. -/
private def Search.needingAxiom? (search : Search) (name : Name) : MetaM (Option String) := do
  let env ← getEnv
  if originOf env name matches .lean | .mathlib then return none
  let needs ← ((← search.refused.get).find? name).getDM do return !(← Axioms.refused env #[name]).isEmpty
  search.refused.modify (·.insert name needs)
  unless needs do return none
  return (← written? (author env name)).getD (toString (userName name))

private def Search.evaluate (search : Search) (site : Site) (tactics : Syntax) : MetaM (Outcome × Array Site) := do
  let sites ← site.step tactics
  let env ← getEnv
  let known := search.root.context.env.contains
  let constants := constantsThrough env (!known ·) (← instantiateMVars (.mvar site.goal))
  if constants.contains ``sorryAx then failure
  let outcome : Outcome := {
    status := if sites.isEmpty then .closed else .advanced
    subgoals := ← sites.mapM (subgoalOf ·.goal)
    uses := if sites.isEmpty then constants.toArray.map fun name => toString (privateToUserName (author env name)) else #[]
    reliances := ← (constants.toList.filter known).flatMapM search.taints.reliances
    needsAxioms := ← (constants.toList.filter known).filterMapM search.needingAxiom?
    warns := (← Core.getMessageLog).toList.any (·.severity == .warning) }
  return (outcome, sites)

private def Search.attempt (search : Search) (site : Site) (text : String) (bounds : Bounds) : IO (Outcome × Array Site) := do
  let .ok tactics := parseTactics site.context text | return ({ status := .unknown }, #[])
  -- `grind` and `omega` have the kernel check their proofs, which doubles their time. The judge checks the one that is kept.
  let evaluate := withOptions (debug.skipKernelTC.set · (!Frontend.asksKernel text)) (search.evaluate site tactics)
  -- An error that got out would be printed, which often takes longer than the tactic did.
  match ← site.within bounds (tryCatchRuntimeEx (some <$> evaluate) fun _ => pure none) with
  | (.ok (some (outcome, sites)), heartbeats) => return ({ outcome with heartbeats }, sites)
  | (_, heartbeats) => return ({ status := if heartbeats ≥ bounds.heartbeats then .limited else .failed, heartbeats }, #[])

/-- The state at the end of `path`. Steps that this process has not seen are made again. -/
private partial def Search.reach (search : Search) (path : Array Step) (bounds : Bounds) : IO Site := do
  let some last := path.back? | return search.root
  if let some site := (← search.reached.get)[path]? then return site
  let (_, sites) ← search.attempt (← search.reach path.pop bounds) last.tactic bounds
  let some site := sites[last.subgoal]? | fail s!"`{last.tactic}` no longer leaves that subgoal"
  search.reached.modify (·.insert path site)
  return site

private def Search.try (search : Search) (path : Array Step) (site : Site) (tactic : String) (bounds : Bounds) : IO Outcome := do
  let (outcome, sites) ← search.attempt site tactic bounds
  for (site, subgoal) in sites.zipIdx do
    search.reached.modify (·.insert (path.push { tactic, subgoal }) site)
  unless outcome.status matches .closed | .advanced do return outcome
  search.siblings.foldlM (init := outcome) fun outcome sibling => do
    unless outcome.status == .closed do return { status := .failed }
    let (other, _) ← search.attempt sibling tactic bounds
    return if other.status == .closed then { outcome with reliances := outcome.reliances ++ other.reliances } else { status := .failed }

private structure Request where
  path : Array Step
  question : String
  tactic : String
  heartbeats : Nat
  /-- The lemmas to rank first. -/
  preferred? : Option (Array String)
  deriving FromJson

def Search.answer (search : Search) (body : Json) (cancel : IO.CancelToken) : IO Json := do
  let request : Request ← IO.ofExcept (fromJson? body)
  let bounds : Bounds := { request with cancel }
  let site ← search.reach request.path { bounds with heartbeats := maxHeartbeats.defValue }
  if request.question == "try" then return toJson (← search.try request.path site request.tactic bounds)
  let some answer := search.answerers.lookup request.question | fail s!"no part of this worker answers `{request.question}`"
  answer (site.preferring (request.preferred?.getD #[])) bounds

end Qedmesh.Goals
