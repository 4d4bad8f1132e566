import Lean

/-! Which axioms a proof may rest on: Lean's three, and those that the project names. -/

open Lean

namespace Qedmesh.Axioms

def standard : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- The names of the project's own. A process is told them once, with its imports. -/
initialize named : IO.Ref (Array Name) ← IO.mkRef #[]

/-- Whether an axiom trusts compiled code. `native_decide` and `bv_decide` make one for each use. -/
def trustsCompiler (name : Name) : Bool :=
  [`Lean.ofReduceBool, `Lean.ofReduceNat, `Lean.trustCompiler].contains name || name.eraseMacroScopes.anyS (· == "_native")

/-- Whether an axiom is among the `named` ones. Naming `sorryAx`, or one that trusts compiled code, has no effect. -/
def isNamed (named : Array Name) (name : Name) : Bool :=
  named.contains (privateToUserName name) && name != ``sorryAx && !trustsCompiler name

def isAllowed (named : Array Name) (name : Name) : Bool := standard.contains name || isNamed named name

/-- Whether the source declares `name` with `axiom`. A module also sees its imports' hidden bodies as axioms. -/
def isDeclared (env : Environment) (name : Name) : Bool :=
  (env.find? name (skipRealize := true)).any (fun info => info.isAxiom && !info.isUnsafe) && getOriginalConstKind? env name matches some .axiom

private local instance : MonadEnv (StateM Environment) := { getEnv := get, modifyEnv := modify }

/-- All the axioms that some constants rest on. -/
def under (env : Environment) (constants : Array Name) : List Name :=
  (constants.toList.flatMap fun name => ((collectAxioms name : StateM Environment _).run' env).run.toList).eraseDups

/-- The axioms under some constants that are not allowed, other than `sorryAx`. -/
def refused (env : Environment) (constants : Array Name) : IO (List Name) := do
  let named ← named.get
  return (under env constants).filter fun name => name != ``sorryAx && !isAllowed named name

/-- The named axioms among the imports, once they have been looked for. -/
initialize importedCache : IO.Ref (Option (Array Name)) ← IO.mkRef none

/-- The named axioms that the imports declare. -/
def imported (env : Environment) : IO (Array Name) := do
  if let some known ← importedCache.get then return known
  let named ← named.get
  let found := (named.flatMap fun name => #[name] ++ env.header.moduleNames.map (mkPrivateNameCore · name)).filter fun name =>
    env.isImportedConst name && isNamed named name && isDeclared env name
  importedCache.set found
  return found

/-- The named axioms of the file itself. One whose statement rests on a `sorry`, or on an axiom that is not allowed, is left out. -/
def above (env : Environment) : IO (Array Name) := do
  let named ← named.get
  return (named.flatMap fun name => #[name, mkPrivateName env name]).filter fun name =>
    !env.isImportedConst name && isNamed named name && isDeclared env name
      && (env.find? name).any fun info => (under env info.type.getUsedConstants).all (isAllowed named)

/-- Says that `subject` rests on axioms that are not allowed, and how to allow them. -/
def explain (subject : String) (named : Array Name) (axioms : List Name) : String :=
  let shown (name : Name) : String := (toString (privateToUserName name)).take 100 |>.copy
  match axioms.find? trustsCompiler with
  | some name => s!"{subject} rests on {shown name}, an axiom that trusts compiled code, which no setting allows: use `decide +kernel` there"
  | none =>
    let names := ((axioms.map shown).eraseDups.take 4).mergeSort
    let quoted := ", ".intercalate (names.map (·.quote))
    let line := if named.isEmpty then s!"put axioms = [{quoted}]" else s!"add {quoted} to axioms"
    let (noun, pronoun) := if names.length == 1 then ("axiom", "it") else ("axioms", "them")
    s!"{subject} rests on the {noun} {", ".intercalate names}: to allow {pronoun}, {line} under [proofs] in qedmesh.toml, or use --axiom"

end Qedmesh.Axioms
