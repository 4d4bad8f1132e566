import Qedmesh.Goals.Describe.Recursions

/-! The definitions that a goal rests on: the project's, which a proof may well unfold, and the libraries'. -/

namespace Qedmesh.Goals
open Lean Meta

structure Definition where
  name : String
  direct : Bool
  recursive : Bool
  abstract : Bool := false
  subject : Bool := false
  lemmas : Array Lemma := #[]
  deriving ToJson

private def maxDefinitions : Nat := 10
private def maxLemmas : Nat := 6

/-- Whether `simp [name]` would unfold something that a person defined. -/
def isUnfoldable (name : Name) : MetaM Bool := do
  let env ← getEnv
  unless env.find? name matches some (.defnInfo _) do return false
  return !(userName name != privateToUserName name || env.isProjectionFn name || isAuxRecursor env name
    || isNoConfusion env name || (← isInstance name) || (← isMatcher name)
    || [``Not, ``Ne, ``ite, ``dite, ``GT.gt, ``GE.ge, ``autoParam, ``optParam, ``Unit].contains name)

/-- The constants written in a definition's body. Recursion keeps that in a helper. -/
def bodySymbols (env : Environment) (name : Name) : Array Name :=
  let symbols (name : Name) := ((env.find? name).bind (·.value?)).elim #[] (symbolsIn env ·)
  let own := symbols name
  own ++ (own.filter fun helper => helper.getPrefix == name && helper.isInternalDetail).flatMap symbols

/-- The operations in `terms` that go through an instance of that origin, with the instance. -/
def ownOperations (env : Environment) (terms : Array Expr) (origin : Origin := .project) : Array (Name × Name) :=
  terms.filterMap fun term => do
    let operation ← term.getAppFn.constName?
    let info ← env.getProjectionFnInfo? operation
    guard info.fromClass
    let provider ← (← term.getAppArgs[info.numParams]?).getUsedConstants.find? fun name =>
      originOf env name == origin && isInstanceCore env name && !env.isProjectionFn name
    return (operation, provider)

/-- The definitions of one origin among `symbols`, under them, and behind `instances`. -/
private def definitionsFrom (origin : Origin) (symbols instances : Array Name) : MetaM (Array Name) := do
  let env ← getEnv
  let isWanted (name : Name) : MetaM Bool := pure (originOf env name == origin) <&&> isUnfoldable name
  let direct ← symbols.filterM isWanted
  let inner ← ((direct ++ instances).flatMap (bodySymbols env)).filterM isWanted
  return (direct ++ inner).toList.eraseDups.toArray.take maxDefinitions

/-- Describes definitions with their recursion lemmas. -/
private def withLemmas (target : Expr) (symbols names : Array Name) : MetaM (Array Definition) := do
  let env ← getEnv
  let candidates : NameMap (Array Name) ← names.foldlM (fun all name => return all.insert name (← recursionLemmas name)) {}
  let steps ← stepsIn target candidates
  names.filterMapM fun name => do
    let recursive ← isRecursiveDefinition name
    return (← written? name).map ({
      name := ·
      direct := symbols.contains name
      recursive
      abstract := !recursive && (candidates.getD name #[]).any (isStep env name)
      lemmas := (steps.getD name #[]).take maxLemmas })

/-- The project's definitions among `symbols`, under them, and behind `instances`. -/
def ownDefinitions (target : Expr) (symbols instances : Array Name) : MetaM (Array Definition) := do
  withLemmas target symbols (← definitionsFrom .project symbols instances)

/-- The functions among `symbols` that a required package defines by a recursion, or states one for. -/
def libraryRecursionsIn (target : Expr) (symbols : Array Name) : MetaM (Array Definition) := do
  let env ← getEnv
  let names := symbols.filter fun name => originOf env name matches .mathlib | .package && !env.isProjectionFn name
  return (← withLemmas target symbols (names.take (2 * maxDefinitions))).filter fun found => found.recursive || found.abstract

/-- The libraries' definitions that a goal in the named declaration may unfold as a last resort. Of Mathlib's, those are
only the recursive ones: the others are known by their lemmas, and their bodies lead nowhere. -/
def stockDefinitions (symbols : Array Name) (terms : Array Expr) (declaration : Name) : MetaM (Array Definition) := do
  let env ← getEnv
  let written ← symbols.filterM fun name => match originOf env name with
    | .lean => isUnfoldable name
    | .mathlib => isUnfoldable name <&&> isRecursiveDefinition name
    | _ => pure false
  let (operations, instances) := (ownOperations env terms .package).unzip
  let packaged ← definitionsFrom .package symbols instances
  (packaged ++ operations ++ written.take maxDefinitions).toList.eraseDups.toArray.filterMapM fun name => do
    let recursive ← isRecursiveDefinition name
    let direct := symbols.contains name && !operations.contains name
    return (← written? name).map ({ name := ·, direct, recursive, subject := direct && (wordsOf declaration).contains name.getString! })

end Qedmesh.Goals
