import Qedmesh.Goals.Site

/-! Says what a goal offers to a search: its variables, its definitions and their lemmas. -/

namespace Qedmesh.Goals
open Lean Meta

structure Field where
  name : String
  smaller : Bool
  hypothesis : Bool
  deriving ToJson

structure Alternative where
  name : String
  fields : Array Field
  deriving ToJson

structure Variable where
  name : String
  type : String
  induction : Array Alternative
  cases : Array Alternative
  deriving ToJson

structure Lemma where
  name : String
  conditional : Bool
  deriving ToJson

structure Definition where
  name : String
  direct : Bool
  recursive : Bool
  abstract : Bool
  lemmas : Array Lemma
  deriving ToJson

structure Description where
  head : String
  binders : Array String
  names : Array String
  «variables» : Array Variable
  definitions : Array Definition
  moduli : Array Nat
  library : Nat
  deriving ToJson

private def maxDefinitions := 8
private def maxLemmas := 6

private def binderName (binder : Expr) : MetaM String := do
  let name ← binder.fvarId!.getUserName
  if name.hasMacroScopes || name.isInternal then return if ← isProof binder then "h" else "x"
  return toString name

/-- The arms of the eliminator that `induction` or `cases` would take. -/
private def alternatives (x : Expr) (type : InductiveVal) (induction : Bool) : MetaM (Array Alternative) := do
  let standard := if induction then mkRecName type.name else mkCasesOnName type.name
  let info ← getElimInfo ((← getCustomEliminator? #[x] induction).getD standard)
  forallTelescopeReducing info.elimType fun arguments _ => info.altsInfo.filterMapM fun alternative => do
    let some arm ← arguments.findM? fun argument => return (← argument.fvarId!.getUserName) == alternative.name
      | return none
    forallTelescope (← inferType arm) fun fields _ => do
      let explicit ← fields.filterM fun field => return (← field.fvarId!.getBinderInfo).isExplicit
      let fields ← explicit.mapM fun field => do
        let result := (← inferType field).getForallBody
        return {
          name := ← binderName field
          smaller := result.isAppOf type.name
          hypothesis := result.getAppFn == arguments[info.motivePos]! : Field }
      return some { name := toString alternative.name, fields }

private def variable? (decl : LocalDecl) : MetaM (Option Variable) := do
  let some name := (← whnfR decl.type).getAppFn.constName? | return none
  let some (.inductInfo type) := (← getEnv).find? name | return none
  if decl.userName.hasMacroScopes || decl.isLet || isClass (← getEnv) name then return none
  let isProof ← isProp decl.type
  if isProof && !type.isRec then return none
  return some {
    name := toString decl.userName
    type := toString name
    induction := ← if type.isRec && type.all.length == 1 && !type.isNested then alternatives decl.toExpr type true else pure #[]
    cases := ← alternatives decl.toExpr type false }

/-- Lean's own library comes with the `simp` and `grind` lemmas that its definitions need. -/
private def isCore (module : Name) : Bool := [`Init, `Std, `Lean].contains module.getRoot

private def isOwnDefinition (name : Name) : MetaM Bool := do
  let env ← getEnv
  if (env.getModuleIdxFor? name).any (isCore env.header.moduleNames[·.toNat]!) then return false
  unless env.find? name matches some (.defnInfo _) do return false
  return !(userName name != privateToUserName name || env.isProjectionFn name || isAuxRecursor env name
    || isNoConfusion env name || (← isInstance name) || (← isMatcher name))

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
    let modules := (env.header.moduleNames.zip env.header.moduleData).filter (!isCore ·.1)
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

/-- `name`, if it is a proved recursion lemma that rewrites a part of `target`. -/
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
  if (← collectAxioms name).contains ``sorryAx then return none
  return some { name := toString (← unresolveNameGlobal name), conditional := ← arguments.anyM isProof }

private def definitions (target : Expr) (mentioned : Array Name) : MetaM (Array Definition) := do
  let direct ← mentioned.filterM isOwnDefinition
  if direct.isEmpty then return #[]
  let mut all := direct
  for name in direct do
    let used := (← getConstInfo name).value!.getUsedConstants
    -- Structural recursion keeps the body in a helper.
    let helpers ← (used.filter fun helper => helper != name && helper.getPrefix == name).mapM getConstInfo
    for inner in used ++ helpers.flatMap (·.value?.elim #[] (·.getUsedConstants)) do
      if !all.contains inner && (← isOwnDefinition inner) then all := all.push inner
  let equations ← equationsInScope
  (all.take maxDefinitions).mapM fun name => do
    -- The shortest names are those of the basic lemmas.
    let candidates := (equations.getD name #[]).qsort fun a b =>
      (compareOn (·.getString!.length) a b |>.then (a.cmp b)).isLT
    let lemmas ← candidates.filterMapM (lemma? target target.getUsedConstantsAsSet)
    let recursive ← isRecursiveDefinition name
    return {
      name := toString (← unresolveNameGlobalAvoidingLocals name)
      direct := direct.contains name
      recursive
      abstract := ← pure !recursive <&&> candidates.anyM (isStep name)
      lemmas := lemmas.take maxLemmas }

private def moduli (target : Expr) : MetaM (Array Nat) := do
  let found ← IO.mkRef #[]
  target.forEach fun e => do
    let modulus := if e.isAppOfArity ``HMod.hMod 6 then e.appArg!.nat?
      else if e.isAppOfArity ``Dvd.dvd 4 then e.appFn!.appArg!.nat? else none
    if let some m := modulus then
      found.modify fun found => if found.contains m || m ≥ UInt32.size then found else found.push m
  found.get

def describe (goal : MVarId) : MetaM Description := goal.withContext do
  let target := (← instantiateMVars (← goal.getType)).cleanupAnnotations
  let context ← getLCtx
  let locals := context.decls.toArray.reduceOption.filter fun decl =>
    !decl.isImplementationDetail && (context.findFromUserName? decl.userName).any (·.fvarId == decl.fvarId)
  let hypotheses ← (← getPropHyps).mapM fun id => do instantiateMVars (← id.getType)
  let inTarget := locals.filter (target.containsFVar ·.fvarId)
  -- A derivation is worth an induction even though the target cannot mention it.
  let derivations ← locals.filterM (isProp ·.type)
  return {
    head := toString (target.getAppFn.constName?.getD .anonymous)
    binders := ← forallTelescope target fun binders _ => binders.mapM binderName
    names := locals.map (toString ·.userName)
    «variables» := ← (inTarget ++ derivations).filterMapM variable?
    definitions := ← definitions target ((#[target] ++ hypotheses).flatMap (·.getUsedConstants)).toList.eraseDups.toArray
    moduli := ← moduli target
    library := (← getEnv).header.moduleData.foldl (· + ·.constNames.size) 0 }

end Qedmesh.Goals
