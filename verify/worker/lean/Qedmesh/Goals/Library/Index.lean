import Qedmesh.Compat
import Qedmesh.Axioms
import Qedmesh.Goals.Symbols

/-! An index of lemmas by the symbols in their statements. -/

namespace Qedmesh.Goals
open Lean

structure Fact where
  name : Name
  /-- Those of the left side, or of the conclusion if it is no equation, come first. -/
  symbols : Array Name
  leading : Nat
  deriving Inhabited

structure Index where
  facts : Array Fact := #[]
  /-- The positions of the facts that mention a symbol. -/
  mentions : Std.HashMap Name (Array Nat) := {}

/-- The two sides of an equation or an equivalence. -/
def sides? (statement : Expr) : Option (Expr × Expr) := statement.iff? <|> statement.eq?.map (·.2)

def Fact.of (env : Environment) (info : ConstantInfo) : Fact :=
  let conclusion := info.type.getForallBody.cleanupAnnotations
  let leading := symbolsIn env ((sides? conclusion).elim conclusion (·.1))
  { name := info.name, symbols := symbolsIn env info.type leading, leading := leading.size }

/-- Whether a constant is an axiom of the project's, or of a package's, that states a proposition. Whether a proof
may use it is the judge's to say, so one index serves under any settings. -/
private def isAssumption (env : Environment) (info : ConstantInfo) : Bool :=
  info.isAxiom && Axioms.isDeclared env info.name && originOf env info.name != .lean &&
    (info.type.getForallBody.getAppFn.constName?.bind env.find?).any (·.type.getForallBody.isProp)

/-- Whether a person would cite this constant in a proof. -/
def isCitable (env : Environment) (info : ConstantInfo) : Bool :=
  let proves := match info with
    | .ctorInfo constructor => (env.find? constructor.induct).any (·.type.getForallBody.isProp)
    | _ => isLemma env info || isAssumption env info
  if !proves then false else
  let name := privateToUserName info.name
  let generated := match name with
    | .str _ last => ["inj", "injEq", "sizeOf_spec", "eq_def", "eq_unfold", "congr_simp"].contains last
    | _ => true
  -- The lemmas behind Lean's decision procedures are of use to those alone.
  let internal := [`Lean, `Std.Tactic, `Std.Sat, `Int.Linear, `Nat.Linear].any (·.isPrefixOf name) && isStock env info.name
  !generated && !name.isInternalDetail && !internal && !name.anyS ["Internal", "brecOn", "below"].contains

def Index.add (env : Environment) (index : Index) (info : ConstantInfo) : Index :=
  if !isCitable env info then index else
  let { facts, mentions } := index
  let (fact, position) := (Fact.of env info, facts.size)
  let note (known : Option (Array Nat)) := some ((known.getD #[]).push position)
  { facts := facts.push fact, mentions := fact.symbols.foldl (·.alter · note) mentions }

def Index.ofImports (env : Environment) : Index :=
  env.constants.map₁.fold (fun index _ info => index.add env info) {}

/-- A process has one set of imports, and so one index of them. -/
initialize importedIndex : IO.Ref (Option Index) ← IO.mkRef none

/-- Writes the index as the only entry of an empty module, which is a file that Lean can map. -/
def Index.save (index : Index) (path : String) : IO Unit := unsafe
  saveModuleData path `Qedmesh.index { (default : ModuleData) with entries := #[(`index, #[unsafeCast index])] }

/-- Maps a file that `Index.save` wrote in this very program, and makes it the index of the imports. -/
def Index.adopt (path : String) : IO Unit := do
  let #[(_, #[entry])] := (← readModuleData path).1.entries | throw (.userError s!"{path} holds no index")
  importedIndex.set (unsafe some (unsafeCast entry))

/-- The adopted index, or else one in this process's own memory. -/
def Index.imported (env : Environment) : IO Index := do
  if let some index ← importedIndex.get then return index
  let index := Index.ofImports env
  importedIndex.set index
  return index

/-- The lemmas above a hole in its own file. -/
def Index.above (env : Environment) : Index :=
  (ownConstants env).foldl (fun index info => index.add env info) {}

end Qedmesh.Goals
