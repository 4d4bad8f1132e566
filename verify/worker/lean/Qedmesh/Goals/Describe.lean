import Qedmesh.Goals.Describe.Definitions
import Qedmesh.Goals.Describe.Variables

/-! Says what a goal offers to a search. Go's `prover.State` documents each field. -/

namespace Qedmesh.Goals
open Lean Meta

structure Hypothesis where
  name : String
  head : String
  quantified : Bool
  inductive? : Option Nat
  substitutes : Bool
  branches : Bool
  deriving ToJson

structure Description where
  head : String
  carrier : String
  binders : Array String
  arguments : Array String
  names : Array String
  unnamed : Array String
  «variables» : Array Variable
  hypotheses : Array Hypothesis
  definitions : Array Definition
  stock : Array Definition
  recursions : Array Definition
  operations : Array String
  symbols : Array String
  laws : Array String
  predicates : Array String
  operator : String
  constructors : Nat
  arithmetic : Bool
  ground : Bool
  branches : Bool
  extensional : Bool
  mathlib : Bool
  deriving ToJson

private def headOf (e : Expr) : String := (e.getAppFn.constName?.map toString).getD ""

/-- The type of the terms that a relation is between. -/
private def carrier? (relation : Expr) : Option Expr := do
  let relation := relation.not?.getD relation
  guard ([``Eq, ``Ne, ``LE.le, ``LT.lt, ``GE.ge, ``GT.gt, ``Dvd.dvd].any relation.isAppOf)
  relation.getAppArgs[0]?

/-- Whether `split` may find something to do. -/
private def branches (env : Environment) (e : Expr) : Bool :=
  (e.find? fun part => !part.hasLooseBVars && (part.isIte || part.isDIte || part.isAppOf ``cond || isMatcherAppCore env part)).isSome

/-- How many constructors a proposition has, if it unfolds to an inductive one. -/
private def constructors? (statement : Expr) : MetaM (Option Nat) := do
  let unfolded ← if (carrier? statement).isSome then pure statement else whnfD statement
  let some (.inductInfo type) := unfolded.getAppFn.constName?.bind (← getEnv).find? | return none
  return type.ctors.length

private def hypothesis (decl : LocalDecl) : MetaM Hypothesis := do
  let statement := (← instantiateMVars decl.type).cleanupAnnotations
  let substitutes := statement.eq?.any fun (_, left, right) =>
    (left.isFVar && !right.containsFVar left.fvarId!) || (right.isFVar && !left.containsFVar right.fvarId!)
  return {
    name := ← spell decl.userName
    head := headOf statement.getForallBody.cleanupAnnotations
    quantified := statement.isForall
    inductive? := ← if (carrier? statement).isSome then pure none else constructors? statement
    substitutes
    branches := branches (← getEnv) statement }

/-- The laws that the instances among the locals come with, if their classes are not those of Lean or Mathlib. -/
private def laws : MetaM (Array String) := do
  let env ← getEnv
  let classes := ((← getLocalInstances).map (·.className)).filter fun name => originOf env name matches .project | .package && isStructure env name
  let fields := classes.flatMap fun name =>
    (getStructureFieldsFlattened env name false).filterMap fun field => (findField? env name field).bind (getProjFnForField? env · field)
  (← fields.toList.eraseDups.toArray.filterM fun field => do isProp (← getConstInfo field).type).filterMapM written?

/-- The function that both sides of a relation apply, if it is the same. -/
private def sharedOperator (relation : Expr) : String :=
  if relation.getAppNumArgs ≥ 2 && headOf relation.appArg! == headOf relation.appFn!.appArg! then headOf relation.appArg! else ""

/-- Describes a goal in the named declaration, whose locals all have names. -/
def describe (goal : MVarId) (unnamed : Array String) (declaration : Name) : MetaM Description := goal.withContext do
  let env ← getEnv
  let statements ← statementsOf goal
  let target := statements[0]!
  let terms := termsIn env statements
  let symbols := statements.foldl (fun found statement => symbolsIn env statement found) #[]
  let operations := ownOperations env terms
  let locals := shownLocals (← getLCtx)
  let carrier ← (carrier? target).mapM whnfR
  let extensional ← carrier.elim (pure false) fun type =>
    pure (target.isAppOf ``Eq) <&&> (!·.isEmpty) <$> Ext.getExtTheorems type
  -- A negation or a predicate may unfold to an implication.
  let opened ← if target.isForall || (carrier.isSome && target.isAppOf ``Eq) then pure target else whnfD target
  return {
    head := headOf target
    carrier := carrier.elim "" headOf
    binders := ← forallTelescope opened fun binders _ => binders.mapM binderName
    arguments := ← carrier.elim (pure #[]) (forallTelescope · fun binders _ => binders.mapM binderName)
    names := ← locals.mapM (spell ·.userName)
    unnamed
    «variables» := ← variablesOf locals statements terms
    hypotheses := ← (← locals.filterM fun decl => isProp decl.type <&&> (·.isNone) <$> isClass? decl.type).mapM hypothesis
    definitions := ← ownDefinitions target symbols (operations.map (·.2))
    stock := ← stockDefinitions symbols terms declaration
    recursions := ← libraryRecursionsIn target symbols
    operations := (← operations.filterMapM (written? ·.1)).toList.eraseDups.toArray
    symbols := (symbols.filter (isStock env)).map toString
    laws := ← laws
    predicates := ← (← symbols.filterM fun name => pure (!isStock env name && !isClass env name) <&&> isInductivePredicate name).filterMapM written?
    operator := sharedOperator target
    constructors := ← if carrier.isSome then pure 0 else (·.getD 0) <$> constructors? target
    arithmetic := statements.any fun statement => Option.isSome <| statement.find? fun part =>
      (carrier? part).any fun type => [``Nat, ``Int, ``Fin].any type.isAppOf
    ground := !target.hasFVar
    branches := branches env target
    extensional
    mathlib := env.header.modules.any (·.module.getRoot == `Mathlib) }

end Qedmesh.Goals
