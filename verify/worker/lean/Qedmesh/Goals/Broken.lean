import Qedmesh.Axioms
import Qedmesh.Goals.File
import Qedmesh.Goals.Fit

/-!
Reads a file that has errors. A `sorry` takes the place of each proof that fails, which makes that an ordinary hole.

So the holes' positions are in the text with those `sorry`s, and the breakages' positions are in the author's.
-/

namespace Qedmesh.Goals
open Lean Elab

/-- Go's `lake.breakage` documents each field and kind. -/
inductive BreakageKind where
  | proof | duplicate | other
  deriving ToJson, BEq

structure Breakage extends Span where
  kind : BreakageKind := .proof
  standIn : String := "sorry"
  blamed : Nat := 0
  message : String := ""
  deriving ToJson

private partial def nodesOf (kinds : List SyntaxNodeKind) (stx : Syntax) : Array Syntax :=
  (if kinds.contains stx.getKind then #[stx] else #[]) ++ stx.getArgs.flatMap (nodesOf kinds)

/-- The theorem that a command states, if it does. `lemma` has the same shape. -/
private def theorem? (command : Syntax) : Option Syntax :=
  command.find? fun stx => stx[0].isToken "theorem" || stx[0].isToken "lemma"

/-- The proof of a theorem, which needs no elaboration to be found. -/
private def theoremProof? (command : Syntax) : Option Breakage := do
  let value := (← theorem? command)[3]
  if value.isOfKind ``Parser.Command.declValEqns then return { Span.of value[0][0] with standIn := ":= sorry" }
  guard (value.isOfKind ``Parser.Command.declValSimple && value[1].getPos?.isSome)
  return { Span.of value[1] with }

/-- Whether Lean has elaborated a written term as the proof of a proposition. -/
private def isProofInfo (context : ContextInfo) (info : Info) : IO Bool :=
  let isProp (type : Expr) : MetaM Bool := Meta.isProp type <|> pure false
  match info with
  | .ofTermInfo { lctx, expectedType? := some type, isBinder := false, .. }
  | .ofPartialTermInfo { lctx, expectedType? := some type, .. } => context.runMetaM lctx (isProp type)
  | .ofTacticInfo { stx, goalsBefore := [goal], mctxBefore, .. } =>
    if !stx.isOfKind ``Parser.Term.byTactic then pure false
    else Site.run { context := { context with mctx := mctxBefore }, goal } (goal.getType >>= isProp)
  | _ => pure false

/-- The outermost proofs in a command's values, in order. Those in its statement are left out. -/
private def proofsOf (step : Frontend.Step) : IO (Array Breakage) := do
  let values := (nodesOf [``Parser.Command.declValSimple, ``Parser.Command.declValEqns, ``Parser.Command.whereStructInst] step.stx).map Span.of
  let mut proofs := (theoremProof? step.stx).toArray ++
    (nodesOf [``Parser.Termination.decreasingBy] step.stx).map fun clause => { Span.of clause[1] with standIn := "all_goals sorry" }
  for tree in step.trees do
    proofs ← tree.foldInfoM (init := proofs) fun context info proofs => do
      let span := Span.of info.stx
      unless isWritten info.stx && span.start < span.stop && values.any (·.encloses span) && !proofs.any (·.encloses span) do return proofs
      return if ← isProofInfo context info then proofs.push { span with } else proofs
  let outermost := proofs.filter fun proof => !proofs.any fun other => other.toSpan != proof.toSpan && other.encloses proof.toSpan
  return outermost.qsort (·.start < ·.start)

/-- Whether a theorem's name is taken by a finished, imported theorem, from which its statement follows at once. -/
private def isDuplicate (state : Frontend.State) (parsed : Frontend.Parsed) (cancel : IO.CancelToken) : IO Bool := do
  let some stated := theorem? parsed.stx | return false
  let name := state.command.scopes.head!.currNamespace ++ stated[1][0].getId
  unless state.env.isImportedConst name && !Axioms.isDeclared state.env name do return false
  unless (Axioms.under state.env #[name]).all (Axioms.isAllowed (← Axioms.named.get)) do return false
  let proof := Unhygienic.run `(Parser.Command.declVal| := by
    first | apply $(mkCIdent name) <;> assumption | intros; apply $(mkCIdent name) <;> assumption)
  let again := (stated.modifyArg 1 (·.setArg 0 (mkIdent `_again))).setArg 3 proof
  let stx ← parsed.stx.replaceM fun stx => pure (if stx.getKind == stated.getKind then some again else none)
  return !(← runUnlinted state { parsed with stx } cancel).messages.any isError

/-- Cuts a span short before any line that is indented no further than `column`, and so may start a misspelt
command, and before the comments that would belong to that. -/
private def Span.ownStop (span : Span) (text : String) (column : Nat) : Nat :=
  let isOuter (line : String) : Bool := (line.toList.takeWhile (· == ' ')).length ≤ column
  let starts (line : String) (marks : List String) : Bool := marks.any (line.trimAscii.toString.startsWith ·)
  let isFiller (line : String) : Bool := line.trimAscii.isEmpty || isOuter line && starts line ["--"]
  let lines := (String.Pos.Raw.extract text ⟨span.start⟩ ⟨span.stop⟩).splitOn "\n"
  -- Older versions of Lean took tactics with no indentation. Those end at a blank line or at a declaration.
  let isUnindented := lines.head!.trimAscii.toString == "by" && (lines.tail.find? (!isFiller ·)).any isOuter
  let isOwn (line : String) : Bool :=
    if isUnindented then !line.trimAscii.isEmpty && (!isOuter line || !line.contains ":=" || starts line ["have ", "let ", "obtain "])
    else isFiller line || !isOuter line || starts line ["|"]
  let own := lines.take 1 ++ ((lines.tail.takeWhile isOwn).reverse.dropWhile isFiller).reverse
  span.start + ("\n".intercalate own).trimAsciiEnd.utf8ByteSize

/-- What came of one command. -/
private structure Outcome where
  step : Frontend.Step
  holes : Array Placed
  breakages : Array Breakage := #[]

private def resumeAt (state : Frontend.State) (position : Nat) : Frontend.State :=
  { state with parser.pos := ⟨position⟩, parser.recovering := false }

/-- Runs a command with stand-ins for these proofs. It must then have no error. -/
private def withStandIns (state : Frontend.State) (proofs : Array Breakage) (cancel : IO.CancelToken) : OptionT IO Outcome := do
  guard !proofs.isEmpty
  let state := state.withText (proofs.foldr (init := state.input.fileMap.source) fun proof text => proof.replace text proof.standIn)
  let (step, holes) ← liftM (m := IO) (runAndFind state state.parse cancel)
  guard !step.messages.any isError
  return { step, holes, breakages := proofs }

/-- Runs a command as `runAndFind` does, but a theorem that fails only once: its proof is found without info trees. -/
def runOnce (state : Frontend.State) (parsed : Frontend.Parsed) (cancel : IO.CancelToken) (traced := false) :
    IO (Frontend.Step × Array Placed) := do
  let command := parsed.stx
  if command[1].isOfKind ``Parser.Command.theorem && !mayHoldHole command && (nodesOf [``Parser.Term.letRecDecl] command).isEmpty then
    let step ← runUnlinted state parsed cancel traced
    if step.messages.any isError || !step.messages.any tellsOfSorry then return (step, #[])
  runAndFind state parsed cancel traced

/-- Takes a command that has run. If it failed, this tries the proofs that hold an error, and then all of its proofs. -/
private def blankIfBroken (step : Frontend.Step) (holes : Array Placed) (cancel : IO.CancelToken) : IO Outcome := do
  let errors := step.messages.filter isError
  let some first := errors[0]? | return { step, holes }
  let state := step.before
  let (file, parsed) := (state.input.fileMap, state.parse)
  -- An error may lie above all of this, as that of a `variable` which no longer elaborates.
  let offset (error : Message) : Nat := (file.ofPosition error.pos).byteIdx.max state.parser.pos.byteIdx
  let blame (error : Message) (breakage : Breakage) : IO Breakage :=
    return { breakage with blamed := offset error, message := ← error.data.toString }
  let skipped (span : Span) (error : Message) : IO Outcome := return {
    step := { step with after := resumeAt state span.stop, stx := .missing }, holes := #[]
    breakages := #[← blame error { span with kind := .other, standIn := "" }] }
  let command := Span.of parsed.stx
  if offset first < command.start then return ← skipped { start := state.parser.pos.byteIdx, stop := command.start } first

  -- What the parser gave up on belongs to the command's last proof.
  let next := (Span.of step.after.parse.stx).start
  let unparsed := parsed.messages.hasErrors || step.after.parser.pos.byteIdx < next && !step.isLast
  let mut proofs ← proofsOf step
  if unparsed then proofs := proofs.modify (proofs.size - 1) fun proof =>
    { proof with stop := Span.ownStop { start := proof.start, stop := next } file.source (file.toPosition ⟨command.start⟩).column }
  let errorIn? (proof : Breakage) : Option Message := errors.find? fun error => proof.start ≤ offset error && offset error ≤ proof.stop
  proofs ← proofs.mapM fun proof => blame ((errorIn? proof).getD first) proof
  let failing := proofs.filter (errorIn? · |>.isSome)
  for suspects in if failing.size == proofs.size then [proofs] else [failing, proofs] do
    if let some outcome ← (withStandIns state suspects cancel).run then return outcome

  let cause := (errors.find? fun error => !proofs.any fun proof => proof.start ≤ offset error && offset error ≤ proof.stop).getD first
  if unparsed && !step.isLast then return { ← skipped { command with stop := next } cause with holes }
  let breakage : Breakage := if ← isDuplicate state parsed cancel then { command with kind := .duplicate, standIn := "" } else {
    command with
    stop := command.start, kind := .other
    standIn := "#guard_msgs (drop all) in\n".pushn ' ' (file.toPosition ⟨command.start⟩).column }
  return { step, holes, breakages := #[← blame cause breakage] }

/-- Elaborates a file from its first command that failed, and lists what is broken in it. -/
def File.elaborateBroken (above : File) (failed : Frontend.Step × Array Placed) (cancel : IO.CancelToken) : IO (File × Array Breakage) := do
  let mut ran := failed
  let original := failed.1.before.input.fileMap.source.utf8ByteSize
  let mut (holes, found) := (above.holes, (#[] : Array Breakage))
  repeat
    let current := ran.1.before.input.fileMap.source.utf8ByteSize
    let inOriginal (position : Nat) : Nat := position + original - current
    let outcome ← blankIfBroken ran.1 ran.2 cancel
    holes := holes ++ outcome.holes
    found := found ++ outcome.breakages.map fun breakage =>
      { breakage with start := inOriginal breakage.start, stop := inOriginal breakage.stop, blamed := inOriginal breakage.blamed }
    if outcome.step.isLast then break
    ran ← runOnce outcome.step.after outcome.step.after.parse cancel
  return ({ holes }, found)

end Qedmesh.Goals
