import Qedmesh.Compat
import Qedmesh.Protocol

/-! Elaborates a file one command at a time. Every state is a value, to keep and to resume from. -/

open Lean Elab

namespace Qedmesh

/-- A file, with what Lake knows about it. -/
structure Source where
  path : String
  text : String
  module : Name
  package? : Option String := none
  options : LeanOptions := {}
  deriving FromJson

namespace Frontend

/-- The point between two commands. -/
structure State where
  input : Parser.InputContext
  parser : Parser.ModuleParserState
  command : Command.State

/-- A command that is parsed, and of which nothing has run. -/
structure Parsed where
  stx : Syntax
  parser : Parser.ModuleParserState
  messages : MessageLog

/-- A command that has run. -/
structure Step where
  before : State
  after : State
  stx : Syntax
  messages : Array Message
  trees : Array InfoTree

/-- The last header that was parsed, with the line after it. Parsing one takes as long as a short theorem. -/
private initialize lastHeader : IO.Ref (Option (String × Parser.ModuleParserState)) ← IO.mkRef none

/-- Where the header ends. It must be the one that `base` was imported from. -/
private def passHeader (base : Environment) (input : Parser.InputContext) : IO Parser.ModuleParserState := do
  let file := input.fileMap
  if let some (text, parser) := ← lastHeader.get then
    if file.source.startsWith text then return parser
  let (header, parser, messages) ← Parser.parseHeader input
  if let some error := messages.toList.find? (·.severity == .error) then
    fail (← error.toString)
  unless HeaderSyntax.imports header == base.header.imports do
    fail s!"{input.fileName} has other imports than this worker"
  let line := String.Pos.Raw.extract file.source parser.pos file.source.rawEndPos |>.takeWhile (· != '\n') |>.copy
  -- An `import` on a later line would make a modifier part of the header.
  unless line.isEmpty || ["public", "meta"].any (line.startsWith ·) do
    lastHeader.set (String.Pos.Raw.extract file.source 0 parser.pos ++ line ++ "\n", parser)
  return parser

/-- The state after the header. -/
def start (base : Environment) (source : Source) : IO State := do
  let input := Parser.mkInputContext source.text source.path
  let parser ← passHeader base input
  let env := base.setMainModule source.module |>.setModulePackage source.package?
  let options ← Language.Lean.reparseOptions source.options.toOptions
  return { input, parser, command := Command.mkState env {} (Elab.async.set options false) }

def State.env (state : State) : Environment := state.command.env

/-- The same point in another text, which must agree with the old one up to here. -/
def State.withText (state : State) (text : String) : State :=
  { state with input := Parser.mkInputContext text state.input.fileName }

/-- Parses the next command. -/
def State.parse (state : State) : Parsed :=
  let scope := state.command.scopes.head!
  let context : Parser.ParserModuleContext :=
    { env := state.env, options := scope.opts, currNamespace := scope.currNamespace, openDecls := scope.openDecls }
  let (stx, parser, messages) := Parser.parseCommand state.input context state.parser {}
  { stx, parser, messages }

/-- The command's own text, without the space and comments after it. -/
def State.textOf (state : State) (parsed : Parsed) : String :=
  parsed.stx.getRange?.elim "" fun range => state.input.extract range.start range.stop

/-- Whether tactics may ask the kernel for an answer, as `decide +kernel` does. Without the kernel, that proves anything. -/
def asksKernel (text : String) : Bool := text.contains "kernel"

/-- Whether a judge can stand in for the kernel on a command: it is a theorem that has Lean's default limits throughout.
An attribute could derive declarations that no judge sees, and in a module the judge can unfold more than the kernel would. -/
def State.canSpareKernel (state : State) (parsed : Parsed) : Bool :=
  let (options, text) := (state.command.scopes.head!.opts, state.textOf parsed)
  ["theorem", "lemma"].any (parsed.stx[1][0].isToken ·) && !asksKernel text && !text.contains "set_option" &&
    (parsed.stx.find? (·.isOfKind ``Parser.Term.attributes)).isNone && !state.env.header.isModule &&
    maxHeartbeats.get options == maxHeartbeats.defValue && maxRecDepth.get options == maxRecDepth.defValue

/-- Elaborates a parsed command, with info trees if `info` is set. It throws if cancelled.
Only a command that `canSpareKernel` may be `spared`. -/
def State.run (state : State) (parsed : Parsed) (cancel : IO.CancelToken) (info := false) (spared := false) : IO Step := do
  enterModule state.env
  let context : Command.Context := {
    fileName := state.input.fileName, fileMap := state.input.fileMap, cmdPos := state.parser.pos
    snap? := none, cancelTk? := some cancel }
  let scopes := state.command.scopes.modifyHead fun scope =>
    if spared then { scope with opts := debug.skipKernelTC.set scope.opts true } else scope
  let result ← IO.mkRef { state.command with infoState := { enabled := info }, scopes }
  discard <| IO.FS.withIsolatedStreams <| EIO.toBaseIO <|
    Command.withLoggingExceptions (Command.elabCommandTopLevel parsed.stx) context result
  if ← cancel.isSet then fail "cancelled"
  let command ← result.get
  let scopes := if spared then state.command.scopes else command.scopes
  let cleared := { command with scopes, messages := {}, infoState := {}, traceState := {}, snapshotTasks := #[] }
  return {
    before := state
    after := { state with parser := parsed.parser, command := cleared }
    stx := parsed.stx
    messages := parsed.messages.toArray ++ command.messages.toArray
    trees := command.infoState.trees.toArray }

/-- Whether the file ends here. -/
def Step.isLast (step : Step) : Bool := Parser.isTerminalCommand step.stx

/-- The command's errors, each as `file:line:column: error: text`. -/
def Step.errors (step : Step) : IO (Array String) :=
  (step.messages.filter (·.severity == .error)).mapM fun message =>
    return (← message.toString).trimAscii.copy

/-- Whether an error is one of Lean's limits, which decides nothing. -/
def tellsOfLimit (error : String) : Bool :=
  ["(deterministic) timeout", "maximum recursion depth", "(kernel) deterministic timeout", "(kernel) deep recursion",
    "(kernel) excessive memory", "(kernel) the kernel refused", "maximum number of"].any (error.contains ·)

def Step.hitLimit (step : Step) : IO Bool := (step.messages.filter (·.severity == .error)).anyM (tellsOfLimit <$> ·.data.toString)

end Qedmesh.Frontend
