import Qedmesh.Goals.Hooks

/-!
Lists the holes of a file that has been built, without proving its other theorems again.

A theorem that no hole's statement rests on is passed over: it gets its statement from the build, and a `sorry` for its
proof. Where that might show, by an error or under a statement after all, the skim gives up.
-/

namespace Qedmesh.Goals
open Lean Elab

private abbrev Constants := Std.HashMap Name ConstantInfo

/-- All that the file declares. Of a module's three parts, only the last has the proofs. -/
private def Build.constants (build : Build) (isModule : Bool) : IO Constants := do
  let suffixes := if isModule then #["", ".server", ".private"] else #[""]
  let some (data, _) := (← readModuleDataParts (suffixes.map (⟨build.olean ++ ·⟩))).back? | return {}
  return data.constants.foldl (fun all constant => all.insert constant.name constant) {}

private def holdsSorry (constant : ConstantInfo) : Bool :=
  constant.type.hasSorry || (constant.value? (allowOpaque := true)).any (·.hasSorry)

private partial def reach (next : Name → List Name) (found : NameSet) (name : Name) : NameSet :=
  if found.contains name then found else (next name).foldl (reach next) (found.insert name)

/-- The theorems to pass over, by the names that the source gives them. A hole's statement may mention what its
declaration's type does, and the definitions in its value, but seldom the lemmas that the rest of a proof uses. -/
private def dispensable (built : Constants) : Constants :=
  let theorems : Constants := .ofList <|
    (built.values.filter (· matches .thmInfo _)).map fun constant => (privateToUserName constant.name, constant)
  -- A matcher or an auxiliary lemma comes with the theorem that made it. Reading in full reuses the first of
  -- each type, even where the build, which proves theorems side by side, has made another.
  let auxiliary := built.values.filter fun constant => userName constant.name != privateToUserName constant.name
  let alike := auxiliary.groupByKey (·.type)
  let under (name : Name) : List Name := built[name]?.elim [] fun constant =>
    constant.getUsedConstantsAsSet.toList ++ (theorems[userName name]?.toList ++ alike.getD constant.type []).map (·.name)
  let unfinished := built.values.filter holdsSorry
  let mentioned := unfinished.flatMap fun constant =>
    constant.type.getUsedConstants.toList ++
      constant.getUsedConstantsAsSet.toList.filter fun name => !(built[name]? matches some (.thmInfo _))
  let needed := unfinished.map (·.name) ++ (mentioned.foldl (reach under) {}).toList
  needed.foldl (·.erase <| userName ·) theorems

private def statementKind : SyntaxNodeKind := `Qedmesh.builtStatement

/-- An environment in which a node of `statementKind` stands for the type of the constant that it names. -/
private def withStatements (env : Environment) (built : Constants) : Environment :=
  let elaborate : Term.TermElab := fun stx _ => (built[stx[0].getId]?.map (·.type)).getDM throwUnsupportedSyntax
  withElaborator Term.termElabAttribute statementKind elaborate env

/-- The name that a command gives its theorem, if nothing but the theorem comes of its proof. `lemma` has the same shape. -/
private partial def theoremName? (scope : Name) (command : Syntax) : Option Name := do
  if command.isOfKind ``Parser.Command.in then return ← theoremName? scope command[2]
  guard (command[1][0].isToken "theorem" || command[1][0].isToken "lemma")
  guard !command[1][3][1].matchesIdent `rfl -- which lets `dsimp` use it
  guard (command.find? (·.isOfKind ``Parser.Term.letRecDecl)).isNone
  let name := command[1][1][0].getId
  return if name.getRoot == `_root_ then name.replacePrefix `_root_ .anonymous else scope ++ name

private partial def withoutProof (command : Syntax) : Syntax :=
  if command.isOfKind ``Parser.Command.in then command.modifyArg 2 withoutProof
  else command.modifyArg 1 (·.setArg 3 (Unhygienic.run `(Parser.Command.declVal| := sorry)))

/-- Declares a theorem, with its attributes, and proves nothing. -/
private def passOver (state : Frontend.State) (parsed : Frontend.Parsed) (built : ConstantInfo) (cancel : IO.CancelToken) :
    IO Frontend.Step := do
  let command := withoutProof parsed.stx
  -- A statement may declare matchers and lemmas of its own.
  if command.isOfKind ``Parser.Command.in || !built.type.getUsedConstants.all (state.env.setExporting false).contains then
    return ← runUnlinted state { parsed with stx := command } cancel
  let statement : Term := ⟨mkNode statementKind #[mkIdent built.name]⟩
  let signature := Unhygienic.run `(Parser.Command.declSig| : $statement)
  let command := command.modifyArg 1 fun stx => (stx.modifyArg 1 (·.setArg 1 mkNullNode)).setArg 2 signature
  -- The built statement is closed: it has its section variables and its universes already.
  let scopes := state.command.scopes
  let closed := scopes.modifyHead fun scope =>
    { scope with varDecls := #[], varUIds := #[], includedVars := [], levelNames := built.levelParams.reverse }
  let step ← runUnlinted { state with command.scopes := closed } { parsed with stx := command } cancel
  return { step with after.command.scopes := scopes }

/-- Whether a hole's statement rests on a `sorry` that the build does not have. -/
private def restsOnPassedOver (placed : Placed) (built : Constants) : IO Bool :=
  placed.hole.sites.anyM fun site => site.run do
    let env ← getEnv
    let kernel := env.toKernelEnv
    let under ← declarationsUnder kernel (!env.isImportedConst ·) [← closeGoal site.goal]
    return under.any (·.getNames.any fun name => (kernel.find? name).any holdsSorry && !built[name]?.any holdsSorry)

/-- Whether the statement of a hole in an `example` has made a matcher or a lemma. The build keeps no example, so it
cannot tell if reading in full would have reused one from a proof that was passed over. -/
private def madeAuxiliary (placed : Placed) (built : Constants) : IO Bool := do
  unless placed.hole.declaration.isAnonymous do return false
  placed.hole.sites.anyM fun site => site.run do
    let env ← getEnv
    return (← closeGoal site.goal).getUsedConstants.any fun name => !env.isImportedConst name && !built.contains name

/-- The holes' reports, or nothing if the file has to be read in full. -/
def skim (base : Environment) (source : Source) (build : Build) (describe : Placed → IO Report) (cancel : IO.CancelToken) :
    OptionT IO (Array Report) := do
  -- The user may be building it again just now.
  let .ok built ← liftM (m := IO) (build.constants base.header.isModule).toBaseIO | failure
  let dispensable := dispensable built
  let mut state ← Frontend.start (withStatements base built) source
  let mut reports := #[]
  while state.parser.pos.byteIdx ≤ build.last do
    let parsed := state.parse
    let passed? := do
      guard !mayHoldHole parsed.stx
      dispensable[← theoremName? state.command.scopes.head!.currNamespace parsed.stx]?
    let (step, holes) ← liftM (m := IO) <| match passed? with
      | some constant => (·, #[]) <$> passOver state parsed constant cancel
      | none => runAndFind state parsed cancel
    guard !step.messages.any isError
    for placed in holes do
      let report ← describe placed
      if report.taint?.isSome then guard !(← restsOnPassedOver placed built)
      guard !(← madeAuxiliary placed built)
      reports := reports.push report
    if step.isLast then break
    state := step.after
  return reports

end Qedmesh.Goals
