import Lean
import Qedmesh.Inert.Allowed

/-!
Decides from its syntax tree, before any of it runs, that source is inert: it defines no syntax, runs no code, reads
no file and switches no check off. That matters most after the judge, when the user builds it with no sandbox.

A term, tactic or command must be on an allow-list, or be a macro whose every expansion is inert. Any other node is
a part of one of those, and only the few parts that have powers of their own are looked at.
-/

open Lean Elab

namespace Qedmesh.Inert

/-- For each kind, the namespaces that hold a `scoped` parser, macro or elaborator of it. The source may open any. -/
private abbrev Scopes := Std.HashMap SyntaxNodeKind (List Name)

private def scopesOf (env : Environment) : Scopes :=
  let add {α β σ : Type} [Inhabited σ] (extension : ScopedEnvExtension α β σ) (kind? : β → Option Name) (scopes : Scopes) :=
    (extension.ext.getState (asyncMode := .local) env).scopedEntries.map.fold (init := scopes) fun scopes space entries =>
      entries.foldl (init := scopes) fun scopes entry =>
        (kind? entry).elim scopes fun kind => scopes.insert kind (space :: scopes.getD kind [])
  add Parser.parserExtension (fun | .parser _ kind .. => some kind | _ => none) {}
    |> add macroAttribute.ext (some ·.key)
    |> add Term.termElabAttribute.ext (some ·.key)
    |> add Tactic.tacticElabAttribute.ext (some ·.key)
    |> add Command.commandElabAttribute.ext (some ·.key)

private def openScope (env : Environment) (space : Name) : Environment :=
  let env := macroAttribute.ext.activateScoped (Parser.parserExtension.activateScoped env space) space
  let env := Term.termElabAttribute.ext.activateScoped env space
  Command.commandElabAttribute.ext.activateScoped (Tactic.tacticElabAttribute.ext.activateScoped env space) space

private structure Context where
  env : Environment
  scopes : Scopes
  /-- Kinds that are refused here, though they are inert. -/
  unwanted : List SyntaxNodeKind
  /-- The uses of macros whose expansions we are in. One that comes up again is not expanded again. -/
  expanding : List Syntax := []

private def maxExpansionDepth := 512

/-- The state holds the nodes that have passed, by address. A macro's arguments reappear in its expansion. -/
private abbrev CheckM := ReaderT Context (StateT (Std.HashMap USize Syntax) (Except String))

private partial def firstWord : Syntax → Option String
  | .atom _ word => if word.isEmpty then none else some word.trimAscii.copy
  | .ident _ _ name _ => if name.isAnonymous then none else some name.eraseMacroScopes.toString
  | .node _ _ parts => parts.findSome? firstWord
  | .missing => none

private def refuse (what : String) : CheckM α := throw s!"{what} is not allowed in a proof from others"

private def refuseNode (stx : Syntax) : CheckM α :=
  refuse s!"`{(firstWord stx).getD ""}` ({stx.getKind})"

private def lastPart (name : Name) : String :=
  if let .str _ part := name.eraseMacroScopes then part else ""

/-- The kernel and `whnf` run compiled code for the first four. The last runs a constant as a tactic. -/
private def forbiddenConstants : List String := ["reduceBool", "reduceNat", "ofReduceBool", "ofReduceNat", "autoParam"]

private def isPlainField (env : Environment) (field : Name) : Bool :=
  field != `native && configurations.toList.any fun config => Option.isSome do
    guard (isStructure env config)
    let projection ← getProjFnForField? env (← findField? env config field) field
    guard (plainTypes.contains (← (← env.find? projection).type.getForallBody.constName?))

/-- Whether a term is no more than numbers, truth values, and constructors such as `.pos [1]`. -/
private partial def isLiteral (stx : Syntax) : Bool :=
  match stx with
  | .ident _ _ name _ => [`true, `false].contains name.eraseMacroScopes
  | .node _ kind parts =>
    kind == ``Parser.Term.dotIdent || [nullKind, numLitKind, ``Parser.Term.app, `«term[_]»].contains kind && parts.all isLiteral
  | _ => true

/-- Checks `name := value` in a tactic's configuration, which Lean may compile and run. -/
private partial def checkSetting (name : Name) (value : Syntax) : CheckM Unit := do
  let name := name.eraseMacroScopes
  if name == `config then
    let `({ $[$fields:ident := $values],* }) := value | refuse "a configuration that is not a list of fields"
    for field in fields, value in values do checkSetting field.getId value
  else
    unless isPlainField (← read).env name do refuse s!"the setting `{name}`"
    unless isLiteral value do refuse s!"a computed value for `{name}`"

private def checkOption (stx : Syntax) : CheckM Unit := do
  let name := stx[1].getId.eraseMacroScopes
  unless allowedOptions.contains name do refuse s!"`set_option {name}`"
  if stx.getArgs.any (·.isNatLit? == some 0) then refuse s!"`set_option {name} 0`"

/-- Checks the parts that have powers of their own. -/
private def checkPart (stx : Syntax) : CheckM Unit := do
  let kind := stx.getKind
  match lastPart kind with
  | "set_option" => checkOption stx
  | "posConfigItem" | "negConfigItem" => checkSetting stx[1].getId .missing
  | "valConfigItem" => checkSetting stx[1].getId stx[3]
  | "config" => checkSetting `config stx[3]
  | "attrInstance" =>
    let word := (firstWord stx[1]).getD ""
    unless allowedAttributes.contains word.toName do refuse s!"the attribute `{word}`"
  | "derivingClass" =>
    let derived := stx.getArgs.back?.getD .missing
    unless allowedDerivations.contains derived.getId do refuse s!"deriving `{(firstWord derived).getD ""}`"
  | "unsafe" | "partial" | "meta" | "axiom" | "versoCommentBody" | "computedFields" | "antiquot" => refuseNode stx
  | _ =>
    -- Aesop's clauses can make a rule of any constant that is a tactic.
    if kind.getRoot == `Aesop && !allowedKinds.contains kind then refuseNode stx

private def hasElaborator (env : Environment) (kind : SyntaxNodeKind) : Bool :=
  !((Term.termElabAttribute.getEntries env kind).isEmpty && (Tactic.tacticElabAttribute.getEntries env kind).isEmpty &&
    (Command.commandElabAttribute.getEntries env kind).isEmpty)

private def isOfCategory (env : Environment) (kind : SyntaxNodeKind) (category : Name) : Bool :=
  ((Parser.parserExtension.getState env).categories.find? category).any (·.kinds.contains kind)

/-- Whether nodes of this kind are elaborated for their own sake. -/
private def isActive (env : Environment) (kind : SyntaxNodeKind) : Bool :=
  hasElaborator env kind || [`term, `tactic, `conv, `grind, `doElem, `command].any (isOfCategory env kind)

/-- Whether a kind's elaborators are trusted for the module that they are in. That says nothing of its macros. -/
private def isOfAllowedModule (env : Environment) (kind : SyntaxNodeKind) : Bool :=
  let rec within : Name → Bool
    | module@(.str parent _) => allowedModules.contains module || within parent
    | _ => false
  !isOfCategory env kind `command && (env.getModuleIdxFor? kind).any fun index => within env.header.modules[index.toNat]!.module

/-- What each macro for a node makes of it. A tactic tries them all in turn. -/
private def expansions (env : Environment) (stx : Syntax) : List Syntax :=
  let methods := Macro.mkMethods {
    expandMacro? := fun _ => pure none, getCurrNamespace := pure .anonymous, hasDecl := fun name => pure (env.contains name)
    resolveNamespace := fun _ => pure [], resolveGlobalName := fun _ => pure [] }
  let context : Macro.Context := { methods, quotContext := env.mainModule, currMacroScope := firstFrontendMacroScope, ref := stx }
  (macroAttribute.getValues env stx.getKind).filterMap fun expand =>
    match expand stx context default with
    | .ok expansion _ => some expansion
    | .error .. => none

private partial def visit (stx : Syntax) : CheckM Unit := do
  let .node _ kind parts := stx | do
    if stx.isMissing then throw "it does not parse"
    if stx.getId.eraseMacroScopes.components.any (forbiddenConstants.contains ∘ lastPart) then refuse s!"`{stx.getId}`"
  let address := unsafe ptrAddrUnsafe stx
  if (← get).contains address then return
  checkPart stx
  let { env, scopes, unwanted, expanding } ← read
  if unwanted.contains kind then refuseNode stx
  let env := (scopes.getD kind []).foldl openScope env
  if !isActive env kind || allowedKinds.contains kind || expanding.any (·.structEq stx) then
    parts.forM visit
  else
    let results := expansions env stx
    let understood := if hasElaborator env kind then isOfAllowedModule env kind else !results.isEmpty
    unless understood && expanding.length < maxExpansionDepth do refuseNode stx
    parts.forM visit
    try withReader (fun _ => { env, scopes, unwanted, expanding := stx :: expanding }) (results.forM visit)
    catch _ => refuseNode stx
  modify (·.insert address stx)

/-- Checks a term, tactic or command that was parsed in `env`. The error says what is not allowed. -/
def check (env : Environment) (stx : Syntax) (unwanted : List SyntaxNodeKind := []) : Except String Unit :=
  (visit stx { env, scopes := scopesOf env, unwanted }).run' {}

end Qedmesh.Inert
