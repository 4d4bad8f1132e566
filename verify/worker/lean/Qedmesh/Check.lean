import Qedmesh.Export
import Qedmesh.Frontend
import Qedmesh.Inert

/-! The requests behind `qedmesh check`, which turn a goal file and a proof file into certificates. -/

open Lean Elab Qedmesh.Frontend

namespace Qedmesh.Check

/-- What becomes of a file: a certificate, or the reason for none. -/
private structure Outcome where
  certificate? : Option Certificate := none
  problem : String := ""
  /-- Whether the problem is only one of Lean's limits. -/
  limit : Bool := false
  deriving ToJson

/-- The states after goals' commands, so that a preamble is elaborated once. Each has a number, and is found by the
number of the one before it and the command's text. -/
private structure Memo where
  states : Std.HashMap (Nat × String) (Nat × Command.State) := {}
  /-- The most commands that one preamble has had. The memo is emptied when it holds several times as many. -/
  longest : Nat := 16

private structure Context where
  base : Environment
  memo : IO.Ref Memo
  cancel : IO.CancelToken
  theoremName : Name

private abbrev CheckM := ReaderT Context (ExceptT Outcome IO)

private def refuse (problem : String) (limit := false) : CheckM α := throwThe Outcome { problem, limit }

/-- A point in a file. While every command so far is the goal's, it has a number in the memo. -/
private structure Cursor where
  state : Frontend.State
  number? : Option Nat
  commands : Nat := 0

private def textOf (state : Frontend.State) (parsed : Parsed) : String :=
  parsed.stx.getRange?.elim "" fun range => state.input.extract range.start range.stop

private def findTheorem (env : Environment) : CheckM (Option ConstantInfo) := do
  let name := (← read).theoremName
  return [name, mkPrivateName env name].findSome? fun name =>
    if (env.getModuleIdxFor? name).isSome then none else env.toKernelEnv.find? name

/-- Moves on to the state that `key` leads to. The memo keeps it, unless it holds the theorem. -/
private def Cursor.follow (cursor : Cursor) (key : String) (parser : Parser.ModuleParserState)
    (compute : CheckM Frontend.State) : CheckM Cursor := do
  let some number := cursor.number? | return { state := ← compute, number? := none }
  let memo := (← read).memo
  let commands := cursor.commands + 1
  if let some (next, command) := (← memo.get).states[(number, key)]? then
    return { state := { cursor.state with parser, command }, number? := next, commands }
  let state ← compute
  if (← findTheorem state.env).isSome then return { state, number? := none }
  memo.modifyGet fun { states, longest } =>
    let next := states.size + 1
    ({ state, number? := next, commands }, { states := states.insert (number, key) (next, state.command), longest := max longest commands })

private def begin (source : Source) : CheckM Cursor := do
  let { base, memo, .. } ← read
  let state ← match ← (Frontend.start base source).toBaseIO with
    | .ok state => pure state
    | .error error => refuse (toString error)
  memo.modify fun m => if m.states.size > 4 * m.longest then {} else m
  let setup := toJson (source.module, source.package?, source.options)
  Cursor.follow { state, number? := some 0 } setup.compress state.parser (pure state)

/-- Runs a command, which must have no error. -/
private def Cursor.run (cursor : Cursor) (parsed : Parsed) : CheckM Cursor :=
  cursor.follow (textOf cursor.state parsed) parsed.parser do
    let step ← cursor.state.run parsed (← read).cancel
    if let some error := (← step.errors)[0]? then refuse error (← step.hitLimit)
    return step.after

private def parseNext (state : Frontend.State) : CheckM Parsed := do
  let parsed := state.parse
  if let some error := parsed.messages.toList.find? (·.severity == .error) then
    refuse (← error.toString).trimAscii.copy
  return parsed

private def conclude (state : Frontend.State) (certify : ConstantInfo → IO Certificate) : CheckM Outcome := do
  let some constant ← findTheorem state.env
    | refuse s!"{state.input.fileName} does not declare {(← read).theoremName}"
  return { certificate? := ← certify constant }

/-- Elaborates the goal file as far as the theorem. -/
private def checkGoal (source : Source) : CheckM Outcome := do
  let mut cursor ← begin source
  while (← findTheorem cursor.state.env).isNone do
    let parsed ← parseNext cursor.state
    if Parser.isTerminalCommand parsed.stx then break
    cursor ← cursor.run parsed
  conclude cursor.state fun goal => Certificate.ofGoal cursor.state.env goal.levelParams goal.type

/-- Whether a command is one of the goal's, word for word, that a helper above it has merely moved down. One that
evaluates something is not: the helper could have changed what it runs. -/
private partial def isMoved (goal : Frontend.State) (text : String) (kind : SyntaxNodeKind) : Bool :=
  let movable := ["declaration", "attribute", "deriving", "set_option", "export", "notation", "mixfix", "syntax", "macro", "macro_rules"]
  let rec occursFrom (goal : Frontend.State) : Bool :=
    let parsed := goal.parse
    textOf goal parsed == text || !Parser.isTerminalCommand parsed.stx && occursFrom { goal with parser := parsed.parser }
  movable.any (kind == .str `Lean.Parser.Command ·) && occursFrom goal

private structure ProofRequest where
  source : Source
  goalText : String
  goal : Certificate
  /-- False only in the tests that show that the judge and the sandbox hold alone. -/
  inert : Bool
  deriving FromJson

/-- Elaborates the whole proof file. What it has in common with the goal is trusted; the rest must be inert. -/
private def checkProof (request : ProofRequest) : CheckM Outcome := do
  let mut cursor ← begin request.source
  let goalInput := Parser.mkInputContext request.goalText "goal"
  let mut goalParser := (← Parser.parseHeader goalInput).2.1
  repeat
    let state := cursor.state
    let parsed ← parseNext state
    if parsed.stx.isOfKind ``Parser.Command.eoi then break
    let goal := { state with input := goalInput, parser := goalParser }
    let text := textOf state parsed
    let inGoal? := cursor.number?.map fun _ => goal.parse
    if let some same := inGoal?.filter (textOf goal · == text) then
      goalParser := same.parser
    else
      cursor := { cursor with number? := none }
      if request.inert then
        if let .error reason := Inert.check state.env parsed.stx then
          unless isMoved goal text parsed.stx.getKind do
            refuse s!"{state.input.fileName}:{(state.input.fileMap.toPosition (parsed.stx.getPos?.getD 0)).line}: {reason}"
    if Parser.isTerminalCommand parsed.stx then break
    cursor ← cursor.run parsed
  conclude cursor.state fun proof => Certificate.ofTheorem cursor.state.env request.goal proof.name

/-- Makes the handler of `check-goal` and `check-proof` for one process. -/
def serve (base : Environment) : IO Handler := do
  let memo ← IO.mkRef {}
  return fun op body cancel => do
    let theoremName := (← IO.ofExcept (body.getObjValAs? String "theorem")).toName
    let answer (check : CheckM Outcome) : IO Outcome := do
      match ← (check { base, memo, cancel, theoremName }).run with
      | .ok outcome | .error outcome => return outcome
    if op == "check-goal" then respond (body.getObjValD "source") (answer ∘ checkGoal)
    else respond body (answer ∘ checkProof)

end Qedmesh.Check
