import Qedmesh.Goals.Site
import Qedmesh.Goals.Symbols

/-! Says what a proof uses: which lemmas, and which of them rest on a `sorry`. -/

namespace Qedmesh.Goals
open Lean Meta

/-- The declaration that a generated lemma such as `f.eq_1` or `t._simp_1` stands for. -/
def author (env : Environment) (name : Name) : Name :=
  (declFromEqLikeName env name).map (·.1) |>.getD <| match name with
    | .str parent last => if last.startsWith "_" && env.contains parent then parent else name
    | _ => name

/-- A constant as source would write it here, unless it cannot. -/
def written? (name : Name) : MetaM (Option String) := do
  let short ← unresolveNameGlobalAvoidingLocals name
  let reached := (← resolveGlobalName short (enableLog := false)).any fun (found, fields) => found == name && fields.isEmpty
  if reached && !short.isInternal then some <$> spell short else pure none

/-- The constants in `proof`, looking through those that are `auxiliary`. -/
partial def constantsThrough (env : Environment) (auxiliary : Name → Bool) (proof : Expr) (found : NameSet := {}) : NameSet :=
  proof.foldConsts found fun name found =>
    if found.contains name then found
    else match guard (auxiliary name) *> env.find? name >>= (·.value? (allowOpaque := true)) with
      | some value => constantsThrough env auxiliary value (found.insert name)
      | none => found.insert name

/-- For each constant that was asked about, the declarations with a `sorry` on which it rests. -/
abbrev Taints := IO.Ref (NameMap (List Name))

partial def Taints.under (taints : Taints) (name : Name) : CoreM (List Name) := do
  if let some known := (← taints.get).find? name then return known
  taints.modify (·.insert name []) -- a type and its constructors mention each other
  let env ← getEnv
  let some info := env.find? name | return []
  let imported := env.isImportedConst name
  if name == ``sorryAx || (imported && !(← collectAxioms name).contains ``sorryAx) then return []
  let used := info.getUsedConstantsAsSet
  let deeper := (← used.toList.flatMapM taints.under).eraseDups
  -- A module's proofs are hidden from its importers.
  let found := if used.contains ``sorryAx || (imported && deeper.isEmpty) then name :: deeper else deeper
  taints.modify (·.insert name found)
  return found

/-- An open declaration on which a proof rests. -/
structure Reliance where
  /-- The lemma that the proof uses, as source would write it. -/
  used : String
  module : Name
  declaration : Name
  deriving ToJson

def Taints.reliances (taints : Taints) (used : Name) : MetaM (List Reliance) := do
  let env ← getEnv
  (← taints.under used).mapM fun origin => return {
    used := (← written? (author env used)).getD (toString (userName used))
    module := (env.getModuleIdxFor? origin).elim env.mainModule (env.header.modules[·.toNat]!.module)
    declaration := userName origin }

end Qedmesh.Goals
