import Qedmesh.Goals.About
import Qedmesh.Goals.Symbols

/-! The imported definitions that a goal mentions, for a reader who sees only its file. -/

namespace Qedmesh.Goals
open Lean Meta

private def maxEntries : Nat := 12

/-- Whether a constant comes from another file, and from no library that every reader knows. -/
private def isUnfamiliar (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).any fun index =>
    ![`Init, `Std, `Lean, `Batteries, `Mathlib].contains env.header.modules[index.toNat]!.module.getRoot

private def signature (name : Name) : MetaM String := return toString (← PrettyPrinter.ppSignature name).fmt

/-- The entry for a definition or a type, and the terms that it shows. -/
private def entry? (name : Name) : MetaM (Option (String × Array Expr)) := do
  match ← getConstInfo name with
  | .defnInfo info =>
    if (← isMatcher name) || (← getEnv).isProjectionFn name || name.isInternalDetail then return none
    let body := definitionOf (← getEnv) info
    return some (s!"def {name} : {← ppExpr info.type} :=\n  {← ppExpr body}", #[info.type, body])
  | .inductInfo info =>
    let arms ← info.ctors.mapM fun ctor => return s!"\n  | {← signature ctor}"
    return some (s!"inductive {← signature name}{String.join arms}", ← info.ctors.toArray.mapM fun ctor => return (← getConstInfo ctor).type)
  | _ => return none

/-- The entries for what the goal mentions, then for what those mention, and so on. -/
def Placed.glossary (placed : Placed) : IO (Array String) := do
  let statement ← placed.statement
  (← placed.site).run do
    let env ← getEnv
    let mentioned (term : Expr) := term.getUsedConstants.filter (isUnfamiliar env)
    let mut (names, entries) := (mentioned statement, #[])
    for index in [0:8 * maxEntries] do
      let some name := names[index]? | break
      let some (text, terms) ← entry? name | continue
      entries := entries.push text
      if entries.size == maxEntries then break
      names := (terms.flatMap mentioned).foldl (fun names name => if names.contains name then names else names.push name) names
    return entries

end Qedmesh.Goals
