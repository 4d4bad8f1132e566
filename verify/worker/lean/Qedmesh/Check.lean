import Qedmesh.Check.Statement
import Qedmesh.Digest
import Qedmesh.Inert.ProofFile
import Qedmesh.Preambles

/-!
The requests behind `qedmesh check`. An elaborator turns the goal's file into a certificate. Meanwhile a quarantine
elaborates the proof's, and then holds it, to export it for that goal and to hear that it was accepted.
-/

open Lean Elab Qedmesh.Frontend

namespace Qedmesh.Check

/-- What becomes of a request. -/
private structure Outcome where
  certificate? : Option Certificate := none
  /-- What is wrong with the file. -/
  problem : String := ""
  /-- Whether the problem is only one of Lean's limits, or syntax that we do not know. -/
  limit : Bool := false
  /-- Whether the theorem's statement rests on a `sorry`. -/
  unfinished : Bool := false
  deriving ToJson

/-- A proof's file that has no error. -/
private structure Proof where
  name : Name
  env : Environment
  /-- The environment after the commands that it shares with the goal's. -/
  preamble : Environment

private structure Context where
  base : Environment
  preambles : IO.Ref Preambles
  /-- The proof of the last `check-proof`. -/
  held : IO.Ref (Option Proof)
  /-- The constants of preambles that accepted proofs rested on, by address: a name may be another's in another file. -/
  accepted : IO.Ref (Std.HashMap USize ConstantInfo)
  cancel : IO.CancelToken

private abbrev CheckM := ReaderT Context (ExceptT Outcome IO)

private def refuse (problem : String) (limit := false) : CheckM α := throwThe Outcome { problem, limit }

/-- A constant of the file itself. -/
private def findLocal? (env : Environment) (name : Name) : Option ConstantInfo :=
  if (env.getModuleIdxFor? name).isSome then none else env.toKernelEnv.find? name

private structure FileRequest where
  source : Source
  «theorem» : String
  deriving FromJson

private def FileRequest.find? (request : FileRequest) (env : Environment) : Option ConstantInfo :=
  let name := request.theorem.toName
  [name, mkPrivateName env name].findSome? (findLocal? env)

private def FileRequest.find (request : FileRequest) (env : Environment) : CheckM ConstantInfo :=
  (request.find? env).getDM (refuse s!"{request.source.path} does not declare {request.theorem.toName}")

private def start (source : Source) : CheckM Frontend.State := do
  match ← (Frontend.start (← read).base source).toBaseIO with
  | .ok state => pure state
  | .error error => refuse (toString error)

/-- Passes over what is remembered of the first `limit` bytes, which must be the goal's. -/
private def skipAhead (request : FileRequest) (header : Frontend.State) (limit : Nat) : CheckM Frontend.State := do
  (← read).preambles.modifyGet (·.enter request.source header limit (request.find? · |>.isSome))

private def parse (state : Frontend.State) : CheckM Parsed := do
  let parsed := state.parse
  if let some error := parsed.messages.toList.find? (·.severity == .error) then
    refuse (← error.toString).trimAscii.copy
  return parsed

/-- Runs a command, which must have no error. -/
private def run (state : Frontend.State) (parsed : Parsed) : CheckM Frontend.State := do
  let step ← state.run parsed (← read).cancel
  if let some error := (← step.errors)[0]? then refuse error (← step.hitLimit)
  return step.after

/-- Goes through the file as far as the theorem, while `isGoals` holds of its commands. Each of them is run once by
this worker, but for the theorem's, which few files share. -/
private def followGoal (request : FileRequest) (state : Frontend.State) (isGoals : Frontend.State → Parsed → StateM σ Bool) (seen : σ) :
    CheckM (Frontend.State × σ) := do
  let preambles := (← read).preambles
  let mut (state, seen) := (state, seen)
  while (request.find? state.env).isNone do
    let parsed ← parse state
    let (true, next) := (isGoals state parsed).run seen | break
    if Parser.isTerminalCommand parsed.stx then break
    let after ← ((← preambles.get).after? state parsed).getDM (run state parsed)
    if (request.find? after.env).isNone then preambles.modify (·.advance state parsed after)
    (state, seen) := (after, next)
  return (state, seen)

private def checkGoal (request : FileRequest) : CheckM Outcome := do
  let state ← skipAhead request (← start request.source) request.source.text.utf8ByteSize
  let (state, _) ← followGoal request state (fun _ _ => pure true) ()
  let goal ← request.find state.env
  if let some fault ← statementFault? state.env goal.type then refuse fault
  return { certificate? := ← Certificate.ofGoal state.env goal.levelParams goal.type, unfinished := restsOnSorry state.env goal.type }

private structure ProofRequest extends FileRequest where
  goalText : String
  /-- False only in the tests that show that the judge and the sandbox hold alone. -/
  inert : Bool
  deriving FromJson

/-- Elaborates the whole proof file. What it has in common with the goal is trusted; the rest must be inert. -/
private def checkProof (request : ProofRequest) : CheckM Outcome := do
  let held := (← read).held
  held.set none
  let header ← start request.source
  let goalInput := Parser.mkInputContext request.goalText "goal"
  let common := header.input.fileMap.source.firstDiffPos goalInput.fileMap.source
  let state ← skipAhead request.toFileRequest header common.byteIdx
  let goalParser ← if state.parser.pos == header.parser.pos then (·.2.1) <$> Parser.parseHeader goalInput else pure state.parser
  let inGoal (state : Frontend.State) (parser : Parser.ModuleParserState) := { state with input := goalInput, parser }
  let (preamble, goalParser) ← followGoal request.toFileRequest state (seen := goalParser) fun state parsed => modifyGet fun parser =>
    let goal := inGoal state parser
    let same := goal.parse
    (goal.textOf same == state.textOf parsed, same.parser)
  let mut state := preamble
  let mut file := Inert.ProofFile.start goalInput goalParser
  repeat
    let parsed ← parse state
    if parsed.stx.isOfKind ``Parser.Command.eoi then break
    let admitted ← match if request.inert then file.admit state parsed.stx else .ok fun _ => file with
      | .ok admitted => pure admitted
      | .error { reason, undecided } =>
        refuse s!"{state.input.fileName}:{(state.input.fileMap.toPosition (parsed.stx.getPos?.getD 0)).line}: {reason}" undecided
    if Parser.isTerminalCommand parsed.stx then break
    let after ← run state parsed
    let onlyProofs ← (file.redefined? state parsed.stx).elim (pure false) fun (goal, command) => do
      Digest.sameButForProofs state.env (← goal.run command (← read).cancel).after.env after.env
    (file, state) := (admitted onlyProofs, after)
  if let .error reason := file.finish state.env then refuse s!"{request.source.path}: {reason}"
  let proved ← request.find state.env
  held.set (some { name := proved.name, env := state.env, preamble := preamble.env })
  return { unfinished := restsOnSorry state.env proved.type }

private def heldProof : CheckM Proof := do (← (← read).held.get).getDM (fail "no proof is held")

private def addressOf (constant : ConstantInfo) : USize := unsafe ptrAddrUnsafe constant

/-- Whether an accepted proof has rested on a constant of the held one. -/
private def wasAccepted (proof : Proof) : CheckM (Name → Bool) := do
  let accepted ← (← read).accepted.get
  return fun name => (findLocal? proof.env name).any (accepted.contains ∘ addressOf)

private structure ExportRequest where
  goal : Certificate
  /-- Set to leave out the proofs of the lemmas that a judge has accepted before. -/
  abridged : Bool
  deriving FromJson

private def exportProof (request : ExportRequest) : CheckM Outcome := do
  let proof ← heldProof
  let wasAccepted ← wasAccepted proof
  return { certificate? := ← Certificate.ofTheorem proof.env request.goal proof.name { recalled := (request.abridged && wasAccepted ·) } }

/-- Past this many accepted constants, all are forgotten. -/
private def maxAccepted : Nat := 8192

/-- Notes that a judge has accepted the held proof, and so all that it rests on. -/
private def noteAccepted : CheckM Outcome := do
  let proof ← heldProof
  let wasAccepted ← wasAccepted proof
  let isNew (name : Name) := (findLocal? proof.env name).isSome && !wasAccepted name
  let fresh ← declarationsUnder proof.env.toKernelEnv isNew [.const proof.name []]
  let constants := (fresh.toList.flatMap (·.getNames)).filterMap (findLocal? proof.preamble)
  (← read).accepted.modify fun accepted =>
    constants.foldl (init := if accepted.size > maxAccepted then {} else accepted) fun accepted constant =>
      accepted.insert (addressOf constant) constant
  return {}

/-- Makes the handler of the `check-` requests for one process. -/
def serve (base : Environment) : IO Handler := do
  let (preambles, held, accepted) := (← IO.mkRef ∅, ← IO.mkRef none, ← IO.mkRef {})
  return fun op body cancel => do
    let answer (check : CheckM Outcome) : IO Outcome := do
      match ← (check { base, preambles, held, accepted, cancel }).run with
      | .ok outcome | .error outcome => return outcome
    match op with
    | "check-goal" => respond body (answer ∘ checkGoal)
    | "check-proof" => respond body (answer ∘ checkProof)
    | "check-export" => respond body (answer ∘ exportProof)
    | "check-accepted" => toJson <$> answer noteAccepted
    | _ => fail s!"unknown request {op}"

end Qedmesh.Check
