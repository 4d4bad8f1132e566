import Lean

/-! The parts of a statement that its author wrote, as opposed to those that Lean inferred. -/

namespace Qedmesh.Goals
open Lean

/-- Whether `name` proves something. A module sees its imports' theorems as axioms. -/
def isLemma (env : Environment) (info : ConstantInfo) : Bool :=
  (info matches .thmInfo _) || info.isAxiom && wasOriginallyTheorem env info.name

/-- Folds over the applications, constants and locals in `e`, outermost first. It passes over instances,
proofs by a lemma, and implicit arguments other than types. -/
@[specialize] partial def foldWritten (env : Environment) (visit : σ → Expr → σ) (state : σ) (e : Expr) : σ :=
  match e with
  | .forallE _ domain body _ => foldWritten env visit (foldWritten env visit state domain) body
  | .lam _ _ body _ | .mdata _ body | .proj _ _ body => foldWritten env visit state body
  | .letE _ _ value body _ => foldWritten env visit (foldWritten env visit state value) body
  | .const .. | .fvar _ => visit state e
  | .app .. => e.withApp fun function arguments => Id.run do
    let some info := function.constName?.bind (env.find? · (skipRealize := true))
      | return arguments.foldl (foldWritten env visit) (foldWritten env visit (visit state e) function)
    if isLemma env info then return state
    let mut (state, type) := (visit state e, info.type)
    for argument in arguments do
      if let .forallE _ domain body kind := type then
        type := body
        unless kind.isExplicit || domain.cleanupAnnotations.isSort do continue
      state := foldWritten env visit state argument
    return state
  | _ => state

/-- Adds the constants that are written in `e` to `found`. -/
def symbolsIn (env : Environment) (e : Expr) (found : Array Name := #[]) : Array Name :=
  foldWritten env (state := found) (e := e) fun found part =>
    match part.getAppFn with
    | .const name _ => if found.contains name then found else found.push name
    | _ => found

/-- The distinct terms written in `statements` that stand under no binder, outermost first. -/
def termsIn (env : Environment) (statements : Array Expr) : Array Expr :=
  statements.foldl (init := #[]) <| foldWritten env fun found part =>
    if found.size ≥ maxTerms || part.hasLooseBVars || found.contains part then found else found.push part
where
  maxTerms := 200

/-- The target, and then the hypotheses. -/
def statementsOf (goal : MVarId) : MetaM (Array Expr) := do
  (#[← goal.getType] ++ (← (← Meta.getPropHyps).mapM (·.getType))).mapM fun type =>
    return (← instantiateMVars type).cleanupAnnotations

/-- The words in the last part of a name that its author chose. -/
def wordsOf : Name → List String
  | name@(.str parent last) => if (Name.mkSimple last).isInternalDetail && !name.isAtomic then wordsOf parent else last.splitOn "_"
  | _ => []

/-- Where a constant is declared. -/
inductive Origin where
  | lean
  | mathlib
  /-- Any other package that the project requires. -/
  | package
  | project
  deriving BEq

/-- Mathlib counts as a library even in its own files. If Lake names no package for the file, all the rest is the project's. -/
def moduleOrigin (env : Environment) (index : ModuleIdx) : Origin :=
  let root := env.header.modules[index.toNat]!.module.getRoot
  if [`Init, `Std, `Lean].contains root then .lean
  else if root == `Mathlib then .mathlib
  else match env.getModulePackage?, env.getModulePackageByIdx? index with
    | some own, some other => if own == other then .project else .package
    | _, _ => .project

def originOf (env : Environment) (name : Name) : Origin := (env.getModuleIdxFor? name).elim .project (moduleOrigin env)

/-- Whether a library declares `name`. Libraries come with the `simp` and `grind` lemmas that their definitions need. -/
def isStock (env : Environment) (name : Name) : Bool := originOf env name != .project

/-- A definition as its author wrote it, with plain recursive calls. -/
def definitionOf (env : Environment) (info : DefinitionVal) : Expr :=
  ((Elab.Structural.eqnInfoExt.find? env info.name).map (·.value) <|> (Elab.WF.eqnInfoExt.find? env info.name).map (·.value)).getD info.value

/-- A name as source must spell it, with guillemets around a keyword. -/
def spelled (env : Environment) (name : Name) : String :=
  name.toStringWithToken (escape := true) fun word => ((Parser.getTokenTable env).find? word).isSome

def spell (name : Name) : MetaM String := return spelled (← getEnv) name

/-- The shortest way to write a constant here. -/
def spellShortest (name : Name) : MetaM String := unresolveNameGlobalAvoidingLocals name >>= spell

/-- The locals that a goal shows. -/
def shownLocals (context : LocalContext) : Array LocalDecl := context.decls.toArray.reduceOption.filter (!·.isImplementationDetail)

/-- Whether source can refer to a local by its name. -/
def isNameable (context : LocalContext) (decl : LocalDecl) : Bool :=
  !decl.userName.hasMacroScopes && (context.findFromUserName? decl.userName).any (·.fvarId == decl.fvarId)

end Qedmesh.Goals
