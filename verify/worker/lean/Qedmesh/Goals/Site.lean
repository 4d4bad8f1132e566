import Lean

/-! A goal where it stands, and the closed statement that it amounts to. -/

namespace Qedmesh.Goals
open Lean Meta Elab

/-- One goal that a hole stands for. `<;> sorry` has several. -/
structure Site where
  context : ContextInfo
  goal : MVarId

def Site.run (site : Site) (action : MetaM α) : IO α :=
  site.context.runMetaM {} (site.goal.withContext action)

/-- The name that a user would write: not private, and without the parts that Lean adds. -/
partial def userName (name : Name) : Name :=
  match privateToUserName name.eraseMacroScopes with
  | name@(.str parent last) => if last.startsWith "_" || last.startsWith "match_" && (last.drop 6).isNat then userName parent else name
  | name => name

/-- The locals that a goal is closed over. The declaration being defined is among them only if
the goal mentions it, since assuming a theorem would prove it. -/
def relevantLocals (goal : MVarId) : MetaM (Array Expr) := goal.withContext do
  let mut mentioned := collectFVars {} (← instantiateMVars (← goal.getType))
  let mut locals := #[]
  for decl in (← getLCtx).decls.toArray.reduceOption.reverse do
    if decl.isAuxDecl && !mentioned.fvarSet.contains decl.fvarId then continue
    locals := locals.push decl.toExpr
    for part in decl.type :: decl.value?.toList do
      mentioned := collectFVars mentioned (← instantiateMVars part)
  return locals.reverse

/-- The goal, closed over its context. -/
def closeGoal (goal : MVarId) : MetaM Expr := goal.withContext do
  instantiateMVars (← mkForallFVars (← relevantLocals goal) (← goal.getType))

/-- Names the universes of `statement` by their first use, in it and in `proof` alike, so that
neither the author's names nor Lean's metavariables matter. Those of `proof` alone become zero. -/
def normalizeLevels (statement proof : Expr) : List Name × Expr × Expr :=
  let levels := (collectLevelParams {} statement).params.map Level.param
    ++ (collectLevelMVars {} statement).result.map Level.mvar
  let name (index : Nat) : Name := Name.appendIndexAfter `u index
  -- Each call of `replaceLevel` sets up a large cache.
  let rename (e : Expr) := if !e.hasLevelParam && !e.hasLevelMVar then e else e.replaceLevel fun level =>
    if level.isParam || level.isMVar then
      some ((levels.idxOf? level).elim .zero (.param ∘ name))
    else none
  ((List.range levels.size).map name, rename statement, rename proof)

/-- `e` without its proofs, annotations and the positions of its `sorry`s: all that filling a
hole, or moving one, must leave alone. -/
def skeleton (e : Expr) : MetaM Expr := do
  let bare ← Core.transform e (post := fun e => pure (.done e.consumeMData))
  Meta.transform bare (pre := fun e => do
    if e.isSorry || (← try isProof e catch _ => pure false) then return .done (mkConst `_erased)
    return .continue)

def fingerprint (statement : Expr) : MetaM UInt32 :=
  return (← skeleton (normalizeLevels statement statement).2.1).hash.toUInt32

/-- A closed statement, with its proof if it has one. -/
structure Closed where
  statement : Expr
  proof : Expr := mkConst ``True.intro
  fingerprint : UInt32

/-- Joins the distinct claims of one hole. -/
def Closed.join (claims : Array Closed) : Closed :=
  let distinct := claims.toList.eraseDupsBy (·.fingerprint == ·.fingerprint)
  match distinct with
  | [] => { statement := mkConst ``True, fingerprint := 0 }
  | first :: rest => rest.foldl (init := first) fun all next => {
      statement := mkAnd all.statement next.statement
      proof := mkApp4 (mkConst ``And.intro) all.statement next.statement all.proof next.proof
      fingerprint := (mixHash all.fingerprint.toUInt64 next.fingerprint.toUInt64).toUInt32 }

/-- The first constant in `e` that rests on `sorry`. -/
def firstTainted? (e : Expr) (except : List Name := []) : CoreM (Option Name) :=
  e.getUsedConstants.findM? fun name => do
    if name == ``sorryAx || except.contains name then return false
    return (← collectAxioms name).contains ``sorryAx

/-- Follows a tainted constant down to one that holds a `sorry` itself. -/
partial def taintOrigin (name : Name) (above : List Name := []) : CoreM Name := do
  let some info := (← getEnv).find? name | return name
  let constructors := if let .inductInfo type := info then type.ctors.map mkConst else []
  let parts := info.type :: (info.value? (allowOpaque := true)).toList ++ constructors
  if parts.any (·.hasSorry) then return name
  match ← parts.findSomeM? (firstTainted? · (name :: above)) with
  | some deeper => taintOrigin deeper (name :: above)
  | none => return name

end Qedmesh.Goals
