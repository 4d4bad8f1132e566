import Lean

/-! Writes the compiled files of every module that the plan lists, by renaming what Lean compiled for
`Topics.lean`. One process does so in a minute, where Lean would take hours for the sources. -/

open Lean Meta

/-- A topic, and the new name of it and of each topic that it mentions. -/
structure Copy where
  topic : String
  names : Array (String × String)
  deriving FromJson

structure Planned where
  name : Name
  imports : Array Name
  copies : Array Copy
  deriving FromJson

def Copy.name (copy : Copy) : Name → Name
  | .str .anonymous root => .str .anonymous ((copy.names.find? (·.1 == root)).elim root (·.2))
  | .str parent last => .str (copy.name parent) last
  | other => other

/-- A constant whose type and value have a variable for each constant of a topic. -/
structure Template where
  info : ConstantInfo
  holes : Array Name
  type : Expr
  value : Expr

def Template.of (own : NameSet) (info : ConstantInfo) : Template :=
  let value := (info.value? (allowOpaque := true)).getD info.type
  let holes := (mkApp info.type value).getUsedConstants.filter own.contains
  let abstract (e : Expr) : Expr :=
    e.replace (fun part => (part.constName?.filter own.contains).map (mkFVar ⟨·⟩)) |>.abstract (holes.map (mkFVar ⟨·⟩))
  { info, holes, type := abstract info.type, value := abstract value }

def Copy.constant (copy : Copy) (template : Template) : ConstantInfo :=
  let constants := template.holes.map fun name => mkConst (copy.name name)
  let (name, type) := (copy.name template.info.name, template.type.instantiateRev constants)
  match template.info with
  | .thmInfo info => .thmInfo { info with name, type, value := template.value.instantiateRev constants, all := [name] }
  | .defnInfo info => .defnInfo { info with name, type, value := template.value.instantiateRev constants, all := [name] }
  | .axiomInfo info => .axiomInfo { info with name, type }
  | other => other

def Copy.keys (copy : Copy) (keys : Array DiscrTree.Key) : Array DiscrTree.Key :=
  keys.map fun
    | .const name arity => .const (copy.name name) arity
    | key => key

/-- How to copy the entries of one extension. -/
structure Extension where
  declaration : EnvExtensionEntry → Name
  rename : Copy → EnvExtensionEntry → EnvExtensionEntry

unsafe def Extension.of (α : Type) (declaration : α → Name) (rename : Copy → α → α) : Extension :=
  { declaration := fun entry => declaration (unsafeCast entry), rename := fun copy entry => unsafeCast (rename copy (unsafeCast entry)) }

/-- The extensions that are kept. The others hold compiled code, or statistics for premise selection. -/
unsafe def Extension.named? (name : Name) : Option Extension :=
  match name.getString! with
  | "namespacesExt" | "defeqAttr" | "backwardDefeqAttr" => some (.of Name id Copy.name)
  | "reducibilityCore" | "exportedAxiomsExt" | "privateConstKindsExt" | "declRangeExt" =>
    some <| .of (Name × NonScalar) (·.1) fun copy (declaration, value) => (copy.name declaration, value)
  | "simpExtension" => some <| .of (ScopedEnvExtension.Entry SimpEntry)
    (fun | .global (.thm rule) => rule.origin.key | _ => .anonymous)
    fun copy => fun
      | .global (.thm rule) => .global <| .thm { rule with
          keys := copy.keys rule.keys, proof := mkConst (copy.name rule.proof.constName!), origin := .decl (copy.name rule.origin.key) }
      | other => other
  | "instanceExtension" => some <| .of (ScopedEnvExtension.Entry InstanceEntry)
    (fun | .global entry => entry.val.constName! | _ => .anonymous)
    fun copy => fun
      | .global entry => .global { entry with
          keys := copy.keys entry.keys, val := mkConst (copy.name entry.val.constName!), globalName? := entry.globalName?.map copy.name }
      | other => other
  | _ => none

def byTopic (items : Array α) (declaration : α → Name) : Std.HashMap String (Array α) :=
  items.groupByKey fun item => (declaration item).getRoot.toString

/-- Returns what makes one of a module's three files, given that file of `Topics`. -/
unsafe def partMaker (own : NameSet) (part : ModuleData) : IO (Array Import → Array Copy → ModuleData) := do
  let templates := byTopic (part.constants.map (Template.of own)) (·.info.name)
  let extensions := part.entries.filterMap fun (name, entries) =>
    (Extension.named? name).map fun extension => (name, extension, byTopic entries extension.declaration)
  return fun imports copies =>
    let constants := copies.flatMap fun copy => (templates.getD copy.topic #[]).map copy.constant
    let entries := extensions.map fun (name, extension, entries) =>
      let renamed := copies.flatMap fun copy => (entries.getD copy.topic #[]).map fun entry =>
        let entry := extension.rename copy entry
        (extension.declaration entry, entry)
      (name, (renamed.qsort (·.1.quickLt ·.1)).map (·.2))
    { isModule := true, imports, constants, constNames := constants.map (·.name), extraConstNames := #[], entries }

def partsAt (olean : System.FilePath) : Array System.FilePath := #[olean, olean.addExtension "server", olean.addExtension "private"]

/-- Prints the number of constants that it wrote. -/
unsafe def main (arguments : List String) : IO Unit := do
  let [topics, planFile, folder] := arguments | throw (.userError "usage: Copy TOPICS.olean PLAN.json FOLDER")
  let plan : Array Planned ← IO.ofExcept (Json.parse (← IO.FS.readFile planFile) >>= fromJson?)
  let parts := (← readModuleDataParts (partsAt topics)).map (·.1)
  let own := NameSet.ofArray parts[2]!.constNames
  let (makePublic, makePrivate) := (← partMaker own parts[0]!, ← partMaker own parts[2]!)
  let implicit := parts[0]!.imports.filter (·.module == `Init)
  let mut count := 0
  for module in plan do
    let imports := implicit ++ module.imports.map ({ module := ·, isExported := true })
    let (exported, whole) := (makePublic imports module.copies, makePrivate imports module.copies)
    let olean := modToFilePath folder module.name "olean"
    saveModuleDataParts module.name ((partsAt olean).zip #[exported, { exported with entries := whole.entries }, whole])
    let code : ModuleData := { (default : ModuleData) with isModule := true, imports }
    saveModuleDataParts (module.name ++ `ir) #[(olean.withExtension "ir.sig", default), (olean.withExtension "ir", code)]
    count := count + whole.constants.size
  IO.println count
