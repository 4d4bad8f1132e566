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

/-- The state after the header, which must be the one that `base` was imported from. -/
def start (base : Environment) (source : Source) : IO State := do
  let input := Parser.mkInputContext source.text source.path
  let (header, parser, messages) ← Parser.parseHeader input
  if let some error := messages.toList.find? (·.severity == .error) then
    fail (← error.toString)
  unless HeaderSyntax.imports header == base.header.imports do
    fail s!"{source.path} has other imports than this worker"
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

/-- Elaborates a parsed command, with info trees if `info` is set. It throws if cancelled. -/
def State.run (state : State) (parsed : Parsed) (cancel : IO.CancelToken) (info := false) : IO Step := do
  enterModule state.env
  let context : Command.Context := {
    fileName := state.input.fileName, fileMap := state.input.fileMap, cmdPos := state.parser.pos
    snap? := none, cancelTk? := some cancel }
  let result ← IO.mkRef { state.command with infoState := { enabled := info } }
  discard <| IO.FS.withIsolatedStreams <| EIO.toBaseIO <|
    Command.withLoggingExceptions (Command.elabCommandTopLevel parsed.stx) context result
  if ← cancel.isSet then fail "cancelled"
  let command ← result.get
  let cleared := { command with messages := {}, infoState := {}, traceState := {}, snapshotTasks := #[] }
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

/-- Whether the command ran into one of Lean's limits, so that its errors decide nothing. -/
def Step.hitLimit (step : Step) : IO Bool :=
  (step.messages.filter (·.severity == .error)).anyM fun message => do
    if message.data.hasTag (·.getRoot == `runtime) then return true
    let text ← message.data.toString
    return ["(deterministic) timeout", "maximum recursion depth", "(kernel) deterministic timeout", "(kernel) deep recursion",
      "(kernel) excessive memory", "(kernel) the kernel refused", "maximum number of"].any (text.contains ·)

end Qedmesh.Frontend
