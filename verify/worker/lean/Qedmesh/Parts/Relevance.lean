import Qedmesh.Compat
import Qedmesh.Goals.Hooks
import Qedmesh.Goals.Symbols

/-!
Says which of the project's declarations bear on a goal, so that a goal that has failed is tried again when they change.
Without this part, only an edit to its statement or its imports brings it back.

Each declaration is filed under its most telling symbols. It bears on a goal that mentions one of those, in its
statement or in a definition of the project's under that.
-/

namespace Qedmesh.Goals.Relevance
open Lean

/-- The declarations under one symbol, and the sum of their statements' hashes. -/
structure Entry where
  names : List Name := []
  digest : UInt64 := 0
  deriving Inhabited

structure Catalog where
  entries : Std.HashMap Name Entry := {}
  /-- The number of imported declarations that are not filed. Any new one may bear on any goal. -/
  unfiled : Nat := 0
  deriving Inhabited

/-- The most imported declarations to file, nearest first, which keeps a very large project quick to read. -/
private def maxImported : Nat := 10000
private def maxRelated : Nat := 500

/-- How much a symbol tells about a statement, from 0 for logic to 5 for a function of the project's. -/
private def weight (env : Environment) (isProject : Name → Bool) (name : Name) : Nat :=
  let result := (env.find? name).map (·.type.getForallBody)
  let isType := result.any fun sort => sort.isSort && !sort.isProp
  if Digest.isCovered env isProject name then (if isType then 4 else 5)
  else if isType || [``Eq, ``Ne, ``HEq, ``Iff, ``And, ``Or, ``Not, ``Exists, ``True, ``False, ``ite, ``OfNat.ofNat].contains name then 0
  else if [``LE.le, ``LT.lt, ``GE.ge, ``GT.gt].contains name then 1
  else if env.contains name.getPrefix && isClass env name.getPrefix then 2 -- an operator
  else 3

/-- Whether the source declares this constant. Those that Lean generates come and go with the proofs that it elaborates. -/
private def isDeclared (env : Environment) (name : Name) : Bool :=
  !(privateToUserName name).isInternalDetail && !isReservedName env name && !isReservedName env (privateToUserName name)

/-- The symbols to file a declaration under. A definition serves a proof as an instance or a witness, so only its result counts. -/
private def keysOf (env : Environment) (isProject : Name → Bool) (info : ConstantInfo) : Array Name :=
  let states := isLemma env info || info.isAxiom
  let symbols := if states then symbolsIn env info.type else symbolsIn env info.type.getForallBody
  let weights := symbols.map (weight env isProject)
  let best := weights.foldl max 0
  -- Tactics decide a fact about numerals unaided.
  let least := if !states then 4 else if info.type.isForall then 1 else 3
  if best < least then #[] else (symbols.zip weights).filterMap fun (symbol, w) => if w == best then some symbol else none

def Catalog.add (env : Environment) (isProject : Name → Bool) (catalog : Catalog) (info : ConstantInfo) : Catalog :=
  if !isDeclared env info.name then catalog else
  let file (known : Option Entry) : Option Entry :=
    let entry := known.getD {}
    some { names := info.name :: entry.names, digest := entry.digest + mixHash 7 info.type.hash }
  { catalog with entries := (keysOf env isProject info).foldl (·.alter · file) catalog.entries }

/-- A process has one set of imports, so this is worked out once. -/
initialize importedCatalog : IO.Ref (Option Catalog) ← IO.mkRef none

def Catalog.imported (env : Environment) (isProject : Name → Bool) : IO Catalog := do
  if let some catalog ← importedCatalog.get then return catalog
  let mut catalog : Catalog := {}
  let mut seen := 0
  for (imported, data) in (env.header.modules.zip env.header.moduleData).reverse do
    unless isProject imported.module do continue
    catalog := if seen < maxImported then data.constants.foldl (·.add env isProject) catalog
      else { catalog with unfiled := catalog.unfiled + data.constants.size }
    seen := seen + data.constants.size
  importedCatalog.set catalog
  return catalog

/-- Adds a constant to `found` and, if it is a definition of the project's, all that it uses. -/
private partial def unfold (env : Environment) (isProject : Name → Bool) (name : Name) (found : NameSet) : NameSet :=
  if found.contains name then found else
  let found := found.insert name
  match guard (Digest.isCovered env isProject name) *> env.find? name with
  | some (.defnInfo definition) => definition.value.foldConsts found (unfold env isProject)
  | _ => found

/-- The symbols of a hole's goals and their hypotheses. -/
private def symbolsAt (placed : Placed) (isProject : Name → Bool) : IO NameSet :=
  placed.hole.sites.foldlM (init := {}) fun found site => site.run do
    let env ← getEnv
    let locals := (← getLCtx).decls.toArray.reduceOption.filter (!·.isAuxDecl)
    (locals.map (·.type) |>.push (← site.goal.getType)).foldlM (init := found) fun found type =>
      return (← instantiateMVars type).foldConsts found (unfold env isProject)

/-- The catalog of a file's own declarations, as far as it has been read. -/
structure Above where
  catalog : Catalog := {}
  seen : NameHashSet := {}
  deriving Inhabited

def Above.extend (above : Above) (env : Environment) (isProject : Name → Bool) : Above :=
  (ownConstants env).foldl (init := above) fun above info =>
    if above.seen.contains info.name then above else { catalog := above.catalog.add env isProject info, seen := above.seen.insert info.name }

/-- Returns the function that digests the declarations which bear on a hole. It must be given one file's holes, in order. -/
def digester (isProject : Name → Bool) : IO (Placed → IO UInt64) := do
  let above ← IO.mkRef ({} : Above)
  return fun placed => do
    let env := placed.step.before.env
    above.modify (·.extend env isProject)
    let (imported, own) := (← Catalog.imported env isProject, (← above.get).catalog)
    let digestOf (catalog : Catalog) (symbol : Name) := (catalog.entries[symbol]?.map (·.digest)).getD 0
    return (← symbolsAt placed isProject).toList.foldl (fun sum symbol => sum + digestOf imported symbol + digestOf own symbol)
      imported.unfiled.toUInt64

/-- The declarations with a `sorry` that bear on a hole, or that such a declaration rests on. Those that share the most symbols with it come first. -/
def unfinished (placed : Placed) (isProject : Name → Bool) : IO (Array OpenTheorem) := do
  let env := placed.step.before.env
  let some site := placed.hole.sites[0]? | return #[]
  let catalogs := [(Above.extend {} env isProject).catalog, ← Catalog.imported env isProject]
  let symbols ← symbolsAt placed isProject
  let names := catalogs.flatMap fun catalog => symbols.toList.flatMap fun symbol => (catalog.entries.getD symbol {}).names
  let score (name : Name) : Nat := (env.find? name).elim 0 fun info =>
    ((symbolsIn env info.type).filter symbols.contains).foldl (· + weight env isProject ·) 0
  let ranked := ((names.take maxRelated).eraseDups.map fun name => (name, score name)).mergeSort (·.2 ≥ ·.2)
  site.run do
    let taints : Taints ← IO.mkRef {}
    let origins ← ranked.flatMapM (taints.under ·.1)
    return origins.eraseDups.toArray.map (.named env)

initialize hooks.modify ({ · with digester, unfinished })

end Qedmesh.Goals.Relevance
