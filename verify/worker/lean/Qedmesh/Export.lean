import Qedmesh.Axioms
import Qedmesh.Certificate.Read
import Qedmesh.Certificate.Write
import Qedmesh.Claims

/-! Makes certificates from an elaborated file. It refuses nothing: that is the judge's work. -/

open Lean

namespace Qedmesh

/-- A claim whose universes are numbered as they appear in the statement, so that their names and order mean
nothing. One that only the proof uses becomes zero. -/
def Claim.canonical (levelParams : List Name) (statement : Expr) (proof? : Option Expr := none) : Claim :=
  let stated := (collectLevelParams {} statement).params.toList
  let numbered := (List.range stated.length).map (Name.num `u ·)
  let unstated := levelParams.filter (!stated.contains ·)
  let rename (e : Expr) := e.instantiateLevelParams (stated ++ unstated) (numbered.map .param ++ unstated.map fun _ => .zero)
  { levelParams := numbered, statement := rename statement, proof? := proof?.map rename }

/-- Renames the constants in some declarations and their claim. -/
def Contents.rename (contents : Contents) (rename : Name → Name) : Contents where
  declarations := contents.declarations.map (renameDeclaration rename)
  claim := { contents.claim with
    statement := renameTerm rename contents.claim.statement
    proof? := contents.claim.proof?.map (renameTerm rename) }

namespace Certificate

/-- Whether a constant is this file's. Its name does not tell: equation lemmas appear under imported names. -/
private def isLocal (env : Environment) (name : Name) : Bool := (env.getModuleIdxFor? name).isNone

private def under (root : Name) (env : Environment) (name : Name) : Name :=
  if isLocal env name && !givenRoot.isPrefixOf name then root.appendCore name else name

private def goalContents (env : Environment) (claim : Claim) : IO Contents := do
  -- A proof may declare no axiom, so the goal brings those of its file that are allowed.
  let axioms := (← Axioms.above env).toList.map (mkConst ·)
  let declarations ← declarationsUnder env.toKernelEnv (isLocal env) (claim.statement :: claim.proof?.toList ++ axioms)
  return Contents.rename { declarations, claim } (under goalRoot env)

/-- The certificate of a closed proposition, with the declarations of this file that it rests on. -/
def ofGoal (env : Environment) (levelParams : List Name) (type : Expr) (proof? : Option Expr := none) : IO Certificate := do
  write (← goalContents env (.canonical levelParams type proof?))

/-- The names in `env` that a proof can leave to the goal, which declares the same under them. Theorems and
matchers are not among them: an unrelated edit renames those, and the kernel sees through a copy. -/
private def sharedWith (env : Environment) (goal : Array Declaration) : IO NameHashSet := do
  let kernel := env.toKernelEnv
  let mut same : NameHashSet := {}
  let mut shared : NameHashSet := {}
  for theirs in goal do
    let some name := theirs.getNames.head?.map (·.replacePrefix goalRoot .anonymous) | continue
    let some ours := (kernel.find? name).map (declarationOf kernel) | continue
    let names := namesOf kernel ours
    let rename (n : Name) := if names.contains n || same.contains n then goalRoot.appendCore n else n
    if renameDeclaration rename ours == theirs then
      same := names.foldl (·.insert ·) same
      unless ours matches .thmDecl _ || Meta.isMatcherCore env name do
        shared := names.foldl (·.insert ·) shared
  return shared

/-- The other goals that a proof rests on. -/
structure Givens where
  /-- The statements of those that the proof itself refers to, by `givenProof`. -/
  statements : List Expr := []
  /-- The open theorems of this file that it uses, each with the name under which it is given. -/
  theorems : List (Name × Name) := []
  /-- The theorems of this file whose proofs a judge has taken before, and is to recall. -/
  recalled : Name → Bool := fun _ => false

/-- The certificate of the closed term `value : type`, less what `goal` and the givens already declare. -/
def ofProof (env : Environment) (goal : Certificate) (levelParams : List Name) (type value : Expr) (givens : Givens := {}) :
    IO Certificate := do
  let statements := givens.statements ++ givens.theorems.filterMap fun (name, _) => (env.toKernelEnv.find? name).map (·.type)
  let others ← statements.toArray.flatMapM fun statement => (·.declarations) <$> goalContents env (.canonical [] statement)
  let shared ← sharedWith env ((← IO.ofExcept goal.read).declarations ++ others)
  let assume : Declaration → IO Declaration
    | .thmDecl v =>
      let value := if givens.recalled v.name then leftOut else v.value
      pure (.thmDecl { v with value := (givens.theorems.lookup v.name).elim value (givenProof · v.type) })
    | other => pure other
  let declarations ← declarationsUnder env.toKernelEnv (fun name => isLocal env name && !shared.contains name) [type, value] assume
  write <| Contents.rename { declarations, claim := .canonical levelParams type value } fun name =>
    under (if shared.contains name then goalRoot else proofRoot) env name

/-- The certificate of a declared theorem, or of a definition whose type is a proposition. -/
def ofTheorem (env : Environment) (goal : Certificate) (name : Name) (givens : Givens := {}) : IO Certificate := do
  let some constant := env.toKernelEnv.find? name | fail s!"{name} is not declared"
  let value := match constant with
    | .thmInfo v => v.value
    | _ => .const name (constant.levelParams.map .param)
  ofProof env goal constant.levelParams constant.type value givens

end Qedmesh.Certificate
