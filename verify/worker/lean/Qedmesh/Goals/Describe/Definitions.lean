import Qedmesh.Goals.Symbols
import Qedmesh.Goals.Uses

/-! The definitions that a goal rests on, and the lemmas that state their recursions. -/

namespace Qedmesh.Goals
open Lean Meta

structure Lemma where
  name : String
  conditional : Bool
  deriving ToJson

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

/-- The operations in `terms` that go through an instance from outside Lean's library, with that instance. -/
def ownOperations (env : Environment) (terms : Array Expr) : Array (Name × Name) :=
  terms.filterMap fun term => do
    let operation ← term.getAppFn.constName?
    let info ← env.getProjectionFnInfo? operation
    guard info.fromClass
    let provider ← (← term.getAppArgs[info.numParams]?).getUsedConstants.find? fun name =>
      !isStock env name && isInstanceCore env name && !env.isProjectionFn name
    return (operation, provider)

/-- The theorems of the form `f … = …`, by `f`. -/
abbrev Equations := NameMap (Array Name)

private def Equations.add (equations : Equations) (name : Name) (info : ConstantInfo) : Equations :=
  match info.type.getForallBody.eq?.bind (·.2.1.getAppFn.constName?) with
  | some head => if name.isInternalDetail then equations else equations.insert head ((equations.getD head #[]).push name)
  | none => equations

/-- A process has one set of imports, so this is worked out once. -/
initialize importedEquations : IO.Ref (Option Equations) ← IO.mkRef none

private def equationsInScope : MetaM Equations := do
  let env ← getEnv
  let imported ← (← importedEquations.get).getDM do
    let modules := (env.header.moduleNames.zip env.header.moduleData).filter (![`Init, `Std, `Lean].contains ·.1.getRoot)
    return modules.foldl (init := {}) fun equations (_, data) =>
      data.constants.foldl (fun equations info => Equations.add equations info.name info) equations
  importedEquations.set imported
  return env.toKernelEnv.constants.foldStage2 Equations.add imported

/-- Whether `e` is built by a constructor, counting `0` and `n + 1`. -/
private def isPattern (e : Expr) : MetaM Bool := do
  if e.isAppOfArity ``HAdd.hAdd 6 then return e.appArg!.nat?.isSome
  return e.nat?.isSome || (← isConstructorApp e)

/-- Whether `e` is a call that matches on one of its arguments, or on one of theirs. -/
private def matchesOnArgument (e : Expr) : MetaM Bool :=
  e.getAppArgs.anyM fun argument => isPattern argument <||> argument.getAppArgs.anyM isPattern

/-- Whether `name` states a recursion for `function`. -/
private def isStep (function name : Name) : MetaM Bool := do
  let some (_, lhs, rhs) := ((← getEnv).find? name).bind (·.type.getForallBody.eq?) | return false
  pure (rhs.find? (·.isConstOf function)).isSome <&&> matchesOnArgument lhs

/-- `name`, if it is a recursion lemma that rewrites a part of `target`. -/
private def lemma? (target : Expr) (present : NameSet) (name : Name) : MetaM (Option Lemma) := withNewMCtxDepth do
  let env ← getEnv
  let some info := env.find? name | return none
  let some (_, lhs, _) := info.type.getForallBody.eq? | return none
  let absent (constant : Name) := !present.contains constant && !isInstanceCore env constant
  if lhs.getUsedConstants.any absent || isReservedName env name || Linter.isDeprecated env name then return none
  let (arguments, _, equation) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
  let some (_, lhs, _) := equation.eq? | return none
  unless ← matchesOnArgument lhs do return none
  unless (← withTransparency .instances (kabstract target lhs)).hasLooseBVars do return none
  let conditional ← arguments.anyM isProof
  return (← written? name).map ({ name := ·, conditional })

/-- The definitions from outside Lean's library among `symbols`, under them, and behind `instances`. -/
def ownDefinitions (target : Expr) (symbols instances : Array Name) : MetaM (Array Definition) := do
  let env ← getEnv
  let isOwn (name : Name) : MetaM Bool := pure (!isStock env name) <&&> isUnfoldable name
  let direct ← symbols.filterM isOwn
  let inner ← ((direct ++ instances).flatMap (bodySymbols env)).filterM isOwn
  let all := (direct ++ inner).toList.eraseDups.toArray.take maxDefinitions
  if all.isEmpty then return #[]
  let equations ← equationsInScope
  let present := target.getUsedConstantsAsSet
  all.filterMapM fun name => do
    let some shown ← written? name | return none
    -- The shortest names are those of the basic lemmas.
    let candidates := (equations.getD name #[]).qsort fun a b =>
      (compareOn (·.getString!.length) a b |>.then (a.cmp b)).isLT
    let lemmas ← if present.contains name then candidates.filterMapM (lemma? target present) else pure #[]
    let recursive ← isRecursiveDefinition name
    return some {
      name := shown
      direct := direct.contains name
      recursive
      abstract := ← pure !recursive <&&> candidates.anyM (isStep name)
      lemmas := lemmas.take maxLemmas }

/-- The definitions from Lean's library among `symbols`, for a goal in the named declaration. -/
def stockDefinitions (symbols : Array Name) (declaration : Name) : MetaM (Array Definition) := do
  let env ← getEnv
  let names ← (symbols.filter (isStock env)).filterM isUnfoldable
  (names.take maxDefinitions).filterMapM fun name => do
    let recursive ← isRecursiveDefinition name
    return (← written? name).map ({ name := ·, direct := true, recursive, subject := (wordsOf declaration).contains name.getString! })

end Qedmesh.Goals
