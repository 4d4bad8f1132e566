import Qedmesh.Compat
import Qedmesh.Export

/-! What a goal means, in a form that no unrelated edit changes. -/

open Lean Meta

namespace Qedmesh.Digest

/-- Replaces each proof and each `sorry` with a mark. A `sorry` holds its line number. -/
private def eraseProofs (env : Environment) (term : Expr) : IO Expr := do
  let erase : MetaM Expr := transform term (skipConstInApp := true) (pre := fun e => do
    if e.isAppOf ``sorryAx || (← try isProof e catch _ => pure false) then return .done (.const `_erased [])
    return .continue)
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000 }
  return (← erase.run'.toIO context { env := env.setExporting false }).1

/-- Imported declarations without their proofs. A process imports once, so they never change. -/
initialize erasedImports : IO.Ref (NameMap Declaration) ← IO.mkRef {}

private def eraseIn (env : Environment) (declaration : Declaration) : IO Declaration := do
  let name := declaration.getNames.headD .anonymous
  if let some erased := (← erasedImports.get).find? name then return erased
  let erased := match ← mapDeclarationM id (eraseProofs env) declaration with
    | .defnDecl v => .defnDecl { v with hints := .opaque } -- its height can depend on its proofs
    | other => other
  if (env.getModuleIdxFor? name).isSome then erasedImports.modify (·.insert name erased)
  return erased

/-- Whether a constant is the project's own. -/
def isCovered (env : Environment) (isProject : Name → Bool) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).all fun index => isProject env.header.modules[index.toNat]!.module

/-- The project's definitions that a statement rests on. -/
def definitions (env : Environment) (isProject : Name → Bool) (type : Expr) : IO (List Name) := do
  let isWanted (name : Name) := isCovered env isProject name && !wasOriginallyTheorem env name
  return (← declarationsUnder env.toKernelEnv isWanted [type]).toList.filterMap (·.getNames.head?)

/-- Whether two runs of a command from `before` have declared the same, but for proofs. -/
def sameButForProofs (before one other : Environment) : IO Bool := do
  let declared (env : Environment) : IO (Array Declaration) := do
    let own := (ownConstants env).filter fun info => !info.isTheorem && !before.toKernelEnv.constants.contains info.name
    (own.qsort (·.name.lt ·.name)).mapM fun info => eraseIn env <| match info with
      | .defnInfo definition => .defnDecl definition -- also one that is only compiled
      | _ => declarationOf env.toKernelEnv info
  return (← declared one) == (← declared other)

/-- A canonical text, for Go to hash, of a closed statement and the definitions under it, proofs left out. It covers
this file's definitions, and those of the modules that `isProject` picks; others count by name.
It also covers the name and the statement of each allowed axiom that a proof could use there. -/
def binding (env : Environment) (isProject : Name → Bool) (levelParams : List Name) (type : Expr) : IO String := do
  let axioms := (← Axioms.imported env) ++ (← Axioms.above env)
  let covered (name : Name) := axioms.contains name || isCovered env isProject name
  let statement ← eraseProofs env type
  let declarations ← declarationsUnder env.toKernelEnv covered (statement :: axioms.toList.map (mkConst ·)) (eraseIn env)
  -- A matcher is named after the first declaration in the file that needs it.
  let matchers := declarations.toList.flatMap (·.getNames) |>.filter (isMatcherCore env)
  let rename (name : Name) := (matchers.idxOf? name).elim name (.num `_matcher)
  let certificate ← Certificate.write (Contents.rename { declarations, claim := .canonical levelParams statement } rename)
  -- A module cannot see the private axioms under its imports' theorems, so there every name counts.
  let allowed := axioms ++ (← Axioms.named.get).filter fun _ => env.header.isModule
  return allowed.foldl (fun text name => s!"{text} {name}") certificate.toBase64

end Qedmesh.Digest
