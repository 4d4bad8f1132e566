import Qedmesh.Compat
import Qedmesh.Goals.Symbols
import Qedmesh.Goals.Uses

/-! The lemmas that state a function's recursion, such as `Finset.sum_range_succ`. -/

namespace Qedmesh.Goals
open Lean Meta

structure Lemma where
  name : String
  conditional : Bool
  deriving ToJson

/-- The sides of the equation that a theorem concludes. Its variables are loose in them. -/
private def sides? (env : Environment) (name : Name) : Option (Expr × Expr) :=
  ((env.find? name).bind (·.type.getForallBody.eq?)).map (·.2)

/-- The shortest names are those of the basic lemmas. -/
private def shortestFirst (names : Array Name) : Array Name :=
  names.qsort fun a b => (compareOn (·.getString!.length) a b |>.then (a.cmp b)).isLT

/-- The theorems of the form `f … = …`, by `f`. -/
private abbrev Equations := NameMap (Array Name)

private def Equations.add (equations : Equations) (info : ConstantInfo) : Equations :=
  match info.type.getForallBody.eq?.bind (·.2.1.getAppFn.constName?) with
  | some head => if (privateToUserName info.name).isInternalDetail then equations else equations.insert head ((equations.getD head #[]).push info.name)
  | none => equations

/-- A process has one set of imports, so this is worked out once. -/
private initialize importedEquations : IO.Ref (Option Equations) ← IO.mkRef none

private def projectEquations : MetaM Equations := do
  let env ← getEnv
  let imported ← (← importedEquations.get).getDM do
    return env.header.moduleData.zipIdx.foldl (init := {}) fun equations (data, index) =>
      if moduleOrigin env index != .project then equations
      else data.constants.foldl Equations.add equations
  importedEquations.set imported
  return (ownConstants env).foldl Equations.add imported

/-- Whether `e` is built by a constructor, counting `0` and `n + 1`. -/
private def isPattern (e : Expr) : MetaM Bool := do
  if e.isAppOfArity ``HAdd.hAdd 6 then return e.appArg!.nat?.isSome
  return e.nat?.isSome || (← isConstructorApp e)

/-- Whether `e` is a call that matches on one of its arguments, or on one of theirs. -/
private def matchesOnArgument (e : Expr) : MetaM Bool :=
  e.getAppArgs.anyM fun argument => isPattern argument <||> argument.getAppArgs.anyM isPattern

private def explicitArguments (env : Environment) (call : Expr) : Array Expr := Id.run do
  let some info := call.getAppFn.constName?.bind env.find? | return call.getAppArgs
  let mut (explicit, type) := (#[], info.type)
  for argument in call.getAppArgs do
    let .forallE _ _ body kind := type | explicit := explicit.push argument; continue
    type := body
    if kind.isExplicit then explicit := explicit.push argument
  return explicit

/-- Whether `e` is a natural numeral, `n + 1`, or a constructor that is applied to variables. -/
private def isPlainPattern (env : Environment) (e : Expr) : Bool :=
  match e.getAppFnArgs with
  | (``OfNat.ofNat, #[type, _, _]) => type.isConstOf ``Nat
  | (``HAdd.hAdd, #[type, _, _, _, n, offset]) => type.isConstOf ``Nat && n.isBVar && offset.nat?.isSome
  | (name, _) => env.find? name matches some (.ctorInfo _) && !isStructure env name.getPrefix && (explicitArguments env e).all (·.isBVar)

/-- Whether `call` holds a pattern and otherwise only variables, as `∑ i ∈ range (n + 1), f i` does and `sin (2 * x)` does not. -/
private def isPlainCall (env : Environment) (call : Expr) : Bool :=
  let parts := (explicitArguments env call).flatMap fun argument =>
    let isCall := argument.getAppFn.constName?.any (!env.isProjectionFn ·) && !isPlainPattern env argument
    if isCall then explicitArguments env argument else #[argument]
  parts.any (isPlainPattern env) && parts.all fun part => part.eta.isBVar || isPlainPattern env part

/-- The names that Mathlib and the other packages declare, by namespace. -/
private initialize libraryNames : IO.Ref (Option (Std.HashMap Name (Array Name))) ← IO.mkRef none

private def namesIn (parent : Name) : MetaM (Array Name) := do
  let env ← getEnv
  let all ← (← libraryNames.get).getDM do
    return env.header.moduleData.zipIdx.foldl (init := {}) fun all (data, index) =>
      if moduleOrigin env index matches .lean | .project then all
      else data.constNames.foldl (init := all) fun all name => all.alter name.getPrefix fun known => some ((known.getD #[]).push name)
  libraryNames.set all
  return all.getD parent #[]

/-- For each function of a library that was asked about, its recursion lemmas. -/
private initialize libraryRecursions : IO.Ref (NameMap (Array Name)) ← IO.mkRef {}

/-- Mathlib has too many statements to read, so this goes by name: the lemmas of `Nat.fib` start with `Nat.fib_`. -/
private def libraryLemmas (function : Name) : MetaM (Array Name) := do
  if let some known := (← libraryRecursions.get).find? function then return known
  let env ← getEnv
  let .str parent stem := function | return #[]
  let start := stem ++ "_"
  let named := (← namesIn parent).filter fun
    | .str _ last => last.startsWith start
    | _ => false
  let found := shortestFirst <| named.filter fun name =>
    (sides? env name).any fun (left, _) => left.isAppOf function && isPlainCall env left
  libraryRecursions.modify (·.insert function found)
  return found

/-- The theorems that say what `function` is at a pattern, the basic ones first. -/
def recursionLemmas (function : Name) : MetaM (Array Name) := do
  let env ← getEnv
  if isStock env function then return ← libraryLemmas function
  (shortestFirst ((← projectEquations).getD function #[])).filterM fun name =>
    (sides? env name).elim (pure false) (matchesOnArgument ·.1)

/-- Whether the lemma leads from `function` to another call of it. -/
def isStep (env : Environment) (function lemma : Name) : Bool :=
  (sides? env lemma).any fun (_, right) => (right.find? (·.isConstOf function)).isSome

/-- `name`, if it rewrites `call`. -/
private def fitting? (call : Expr) (name : Name) : MetaM (Option Lemma) := withNewMCtxDepth do
  let env ← getEnv
  if isReservedName env name || Linter.isDeprecated env name then return none
  let (arguments, _, equation) ← forallMetaTelescope (← inferType (← mkConstWithFreshMVarLevels name))
  let some (_, left, _) := equation.eq? | return none
  unless ← withTransparency .instances (isDefEq left call) do return none
  let conditional ← arguments.anyM isProof
  return (← written? name).map ({ name := ·, conditional })

/-- Picks, for each function, those of its `candidates` that take a call in `target` a step down. A call gets only one
unconditional lemma, and none if an outer call's lemma matches on it: `range_add_one` would spoil `sum_range_succ`. -/
def stepsIn (target : Expr) (candidates : NameMap (Array Name)) : MetaM (NameMap (Array Lemma)) := do
  let env ← getEnv
  let present := target.getUsedConstantsAsSet
  let mut steps : NameMap (Array Lemma) := {}
  let mut matched : Array Expr := #[]
  for call in termsIn env #[target] do
    let some function := call.getAppFn.constName? | continue
    if matched.contains call then continue
    for name in candidates.getD function #[] do
      let some (left, _) := sides? env name | continue
      let symbols := left.getUsedConstants
      -- A project's lemmas are many and of any form, so only those in the goal's own words are tried.
      if !isStock env function && symbols.any fun symbol => !present.contains symbol && !isInstanceCore env symbol then continue
      let some step ← fitting? call name | continue
      let known := steps.getD function #[]
      unless known.any (·.name == step.name) do steps := steps.insert function (known.push step)
      matched := matched ++ call.getAppArgs.filter (·.getAppFn.constName?.any symbols.contains)
      unless step.conditional do break
  return steps

end Qedmesh.Goals
