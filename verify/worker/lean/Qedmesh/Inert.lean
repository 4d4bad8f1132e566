import Qedmesh.Compat
import Qedmesh.Inert.Evaluators

/-!
Decides from its syntax tree, before any of it runs, that source is inert: it defines no syntax, runs no code, reads
no file and switches no check off. That matters most after the judge, when the user builds it with no sandbox.

A term, tactic or command must be on an allow-list, or be a macro whose every expansion is inert. Any other node is
a part of one of those, and only the few parts that have powers of their own are looked at. What is known to be
dangerous is rejected. What the lists do not know is not accepted either, but that says nothing against the proof.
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

/-- How far a node of the repository's own text is out of reach of what others have changed around it. -/
inductive Standing where
  /-- No change can bear on it. It is not looked at. -/
  | untouched
  /-- It is unchanged, but a change may decide its goal or what its names mean. It must not evaluate anything. -/
  | exposed
  /-- A `set_option` or `let rec` whose option or name is unchanged, with a change under it. -/
  | enclosing

/-- The repository's own nodes in some source, by address. -/
abbrev Standings := Std.HashMap USize Standing

private structure Context where
  env : Environment
  scopes : Scopes
  /-- Kinds that are refused here, though they are inert. -/
  unwanted : List SyntaxNodeKind
  /-- The uses of macros whose expansions we are in. One that comes up again is not expanded again. -/
  expanding : List Syntax := []
  standings : Standings
  /-- Whether we are in an exposed node. -/
  exposed : Bool := false

private def maxExpansionDepth : Nat := 512

/-- What inert source does that is harmless alone. `ProofFile` judges the two together. -/
structure Findings where
  /-- Whether it declares anything but theorems: something that could be run. -/
  defines : Bool := false
  /-- A setting whose value Lean may compile and run, with whatever its literals mean there. -/
  evaluated? : Option Name := none

/-- Why source is not taken as inert. -/
structure Refusal where
  reason : String
  /-- Whether nothing in it is known to be dangerous. -/
  undecided : Bool := false

private structure State extends Findings where
  /-- The first thing that the lists do not know. The check goes on, in case something worse follows. -/
  unknown? : Option String := none
  /-- The nodes that have passed, by address. A macro's arguments reappear in its expansion. -/
  passed : Std.HashMap USize Syntax := {}

private abbrev CheckM := ReaderT Context (StateT State (Except Refusal))

private partial def firstWord : Syntax → Option String
  | .atom _ word => if word.isEmpty then none else some word.trimAscii.copy
  | .ident _ _ name _ => if name.isAnonymous then none else some name.eraseMacroScopes.toString
  | .node _ _ parts => parts.findSome? firstWord
  | .missing => none

private def refuse (what : String) : CheckM α := throw { reason := s!"{what} is not allowed in a proof from others" }

private def describe (stx : Syntax) : String := s!"`{(firstWord stx).getD ""}` ({stx.getKind})"

/-- Handles something that is on no allow-list. -/
private def unlisted (what : String) (isForbidden : Bool := false) : CheckM Unit := do
  if isForbidden then refuse what
  unless (← read).exposed do modify fun state => { state with unknown? := state.unknown?.getD what }

private def unlistedNode (env : Environment) (stx : Syntax) : CheckM Unit := do
  let exposed := (← read).exposed && !mayEvaluate env stx.getKind
  withReader ({ · with exposed }) (unlisted (describe stx) (stx.getArgs.any (forbiddenKeywords.contains ·.getAtomVal)))

private def lastPart (name : Name) : String :=
  if let .str _ part := name.eraseMacroScopes then part else ""

/-- Whether Lean keeps an argument's default tactic under this name. -/
def isDefaultTactic (name : Name) : Bool := (lastPart name).startsWith "_auto"

/-- The kernel and `whnf` run compiled code for the first four words. `autoParam` runs a constant as a tactic. -/
private def isForbidden (name : Name) : Bool :=
  name.eraseMacroScopes.components.any fun part =>
    isDefaultTactic part || ["reduceBool", "reduceNat", "ofReduceBool", "ofReduceNat", "autoParam"].contains (lastPart part)

/-- Whether a term is no more than numbers, truth values, and constructors such as `.pos [1]`. -/
private partial def isLiteral (stx : Syntax) : Bool :=
  match stx with
  | .ident _ _ name _ => [`true, `false].contains name.eraseMacroScopes
  | .node _ kind parts =>
    if kind == ``Parser.Term.dotIdent then allowedChoices.contains stx[1].getId.eraseMacroScopes
    else [nullKind, numLitKind, ``Parser.Term.app, `«term[_]»].contains kind && parts.all isLiteral
  | _ => true

/-- Checks `name := value` in a tactic's configuration. The value is missing in `+name` and `-name`. -/
private partial def checkSetting (name : Name) (value : Syntax) : CheckM Unit := do
  let name := name.eraseMacroScopes
  if name == `config || compilesEverySetting && !value.isMissing then modify ({ · with evaluated? := name })
  if name == `config then
    let `({ $[$fields:ident := $values],* }) := value | refuse "a configuration that is not a list of fields"
    for field in fields, value in values do checkSetting field.getId value
  else
    unless allowedSettings.contains name do unlisted s!"the setting `{name}`" (forbiddenSettings.contains name)
    unless isLiteral value do refuse s!"a computed value for `{name}`"

private def checkOption (stx : Syntax) : CheckM Unit := do
  let name := stx[1].getId.eraseMacroScopes
  let silencesLinter := name.getRoot == `linter && stx.getArgs.any (·.getAtomVal == "false")
  unless allowedOptions.contains name || silencesLinter do
    unlisted s!"`set_option {name}`" (forbiddenOptions.contains name.getRoot)
  if stx.getArgs.any (·.isNatLit? == some 0) then refuse s!"`set_option {name} 0`"

private def checkAttribute (name : Name) : CheckM Unit :=
  unless allowedAttributes.contains name do unlisted s!"the attribute `{name}`" (forbiddenAttributes.contains name)

/-- Checks the parts that have powers of their own. -/
private def checkPart (stx : Syntax) : CheckM Unit := do
  let kind := stx.getKind
  match lastPart kind with
  | "set_option" | "setOption" => checkOption stx
  | "posConfigItem" | "negConfigItem" => checkSetting stx[1].getId .missing
  | "valConfigItem" => checkSetting stx[1].getId stx[3]
  | "config" => checkSetting `config stx[3]
  | "attrInstance" => checkAttribute ((firstWord stx[1]).getD "").toName
  | "eraseAttr" => checkAttribute stx[1].getId
  | "declaration" =>
    unless [``Parser.Command.theorem, ``Parser.Command.example].contains stx[1].getKind do modify ({ · with defines := true })
  | "letRecDecl" | "variable" => modify ({ · with defines := true })
  | "derivingClass" =>
    let derived := stx.getArgs.back?.getD .missing
    unless allowedDerivations.contains derived.getId do
      unlisted s!"deriving `{(firstWord derived).getD ""}`" (forbiddenDerivations.contains derived.getId)
  | "unsafe" | "partial" | "meta" | "axiom" | "versoCommentBody" | "computedFields" | "token_antiquot" | "initialize"
  | "quot" | "quotSeq" | "dynamicQuot" | "precheckedQuot" => refuse (describe stx)
  | _ =>
    -- Aesop's clauses can make a rule of any constant that is a tactic.
    if kind.getRoot == `Aesop && !allowedKinds.contains kind then unlistedNode (← read).env stx

private def hasElaborator (env : Environment) (kind : SyntaxNodeKind) : Bool :=
  !((Term.termElabAttribute.getEntries env kind).isEmpty && (Tactic.tacticElabAttribute.getEntries env kind).isEmpty &&
    (Command.commandElabAttribute.getEntries env kind).isEmpty)

private def isOfCategory (env : Environment) (kind : SyntaxNodeKind) (category : Name) : Bool :=
  ((Parser.parserExtension.getState env).categories.find? category).any (·.kinds.contains kind)

/-- Whether a node is a library's term or tactic that is allowed by its own first token. -/
private def hasAllowedKeyword (env : Environment) (stx : Syntax) : Bool :=
  (stx.getArgs.find? (·.isAtom)).any (allowedKeywords.contains ·.getAtomVal) && !isOfCategory env stx.getKind `command &&
    (env.getModuleIdxFor? stx.getKind).any fun index => libraries.contains env.header.modules[index.toNat]!.module.getRoot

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
    if stx.isMissing then throw { reason := "it does not parse" }
    if isForbidden stx.getId then refuse s!"`{stx.getId}`"
  let address := unsafe ptrAddrUnsafe stx
  if (← get).passed.contains address then return
  let context@{ env, scopes, unwanted, expanding, standings, exposed } ← read
  let standing? := standings[address]?
  if standing? matches some .untouched then return
  if standing? matches some .exposed && !exposed then return ← withReader ({ · with exposed := true }) (visit stx)
  unless standing? matches some .enclosing && kind != ``Parser.Term.letRecDecl do checkPart stx
  if unwanted.contains kind && standing?.isNone && !exposed then refuse (describe stx)
  if kind == ``Parser.Command.example then
    -- What an example defines is gone before `ProofFile.finish` could look at it.
    withReader ({ · with unwanted := ``Parser.Term.letRecDecl :: unwanted }) (parts.forM visit)
  else if allowedKinds.contains kind || hasAllowedKeyword env stx || expanding.any (·.structEq stx) then
    parts.forM visit
  else
    let env := (scopes.getD kind []).foldl openScope env
    let results := expansions env stx
    let isPart := ![`term, `tactic, `conv, `grind, `doElem, `command].any (isOfCategory env kind)
    let tooDeep := expanding.length ≥ maxExpansionDepth
    if tooDeep && exposed then refuse (describe stx)
    if hasElaborator env kind || (if results.isEmpty then !isPart else tooDeep) then unlistedNode env stx
    parts.forM visit
    unless results.isEmpty || tooDeep do
      -- The reader can find the macro in the source, but not what it expands to.
      let wasKnown := (← get).unknown?.isNone
      try withReader (fun _ => { context with env, expanding := stx :: expanding }) (results.forM visit)
      catch _ => refuse (describe stx)
      if wasKnown then modify fun state => { state with unknown? := state.unknown?.map fun _ => describe stx }
  modify fun state => { state with passed := state.passed.insert address stx }

/-- Checks a term, tactic or command that was parsed in `env`. -/
def check (env : Environment) (stx : Syntax) (unwanted : List SyntaxNodeKind := []) (standings : Standings := {}) :
    Except Refusal Findings := do
  let (_, state) ← (visit stx { env, scopes := scopesOf env, unwanted, standings }).run {}
  if let some what := state.unknown? then
    throw { reason := s!"{what} is not known to be safe in a proof from others, so it was not run", undecided := true }
  return state.toFindings

/-- What a proof in a hole must not have. It must leave nothing behind that later commands can see, for that could change
what they state. An attribute would, and so would the name that `let rec` declares: `t.symm` then no longer means `Eq.symm t`. -/
def unwantedInProof : List SyntaxNodeKind := [``Parser.Term.letRecDecl, ``Parser.Term.attributes]

def isInertProof (env : Environment) (stx : Syntax) : Bool := (check env stx unwantedInProof).isOk

end Qedmesh.Inert
