import Qedmesh.Goals.About
import Qedmesh.Goals.Broken
import Qedmesh.Goals.Try
import Qedmesh.Goals.Uses

/-!
Elaborates a draft of a broken proof in its place, and says what Lean makes of it. Go decides what to change next.

A draft is the author's text with our own edits. Nothing checks that it is inert, so it must never be a peer's.
-/

namespace Qedmesh.Goals
open Lean Meta Elab

deriving instance FromJson for Span

structure DraftRequest where
  hole : Nat
  /-- The draft replaces the bytes from here to the hole's end. -/
  start : Nat
  text : String
  /-- If set, the cases of the proof that do not touch this span are taken as proved, to save time. -/
  focus? : Option Span
  deriving FromJson

/-- Go's `project.Syntax`, `project.Diagnostic`, `project.Gap` and `project.Elaborated` document the fields of these four. -/
structure Tree extends Span where
  kind : String
  children : Array Tree
  deriving ToJson

structure Diagnostic extends Span where
  message : String
  deriving ToJson

structure Gap extends Span where
  kind : HoleKind
  crowded : Bool
  deriving ToJson

structure Elaborated where
  parses : Bool := true
  errors : Array Diagnostic
  warnings : Array Diagnostic := #[]
  trees : Array Tree := #[]
  gaps : Array Gap := #[]
  reliances : List Reliance := []
  outdated : List String := []
  deriving ToJson

/-- The nodes and names within the span, without the lists and wrappers between them. -/
private partial def treesIn (span : Span) (stx : Syntax) : Array Tree :=
  let children := (if stx.isOfKind choiceKind then stx.getArgs.take 1 else stx.getArgs).flatMap (treesIn span)
  let own := Span.of stx
  let isWrapper := [nullKind, choiceKind, groupKind, ``Parser.Tactic.tacticSeq1Indented].contains stx.getKind
  if stx.isAtom || isWrapper || own.stop ≤ own.start || !span.encloses own then children
  else #[{ own with kind := if let .str _ last := stx.getKind then last else "", children }]

/-- Has the steps of a sequence of tactics run inside a node of this kind. -/
private def wrapSteps (kind : SyntaxNodeKind) (stx : Syntax) : Syntax :=
  if stx[0].isOfKind ``Parser.Tactic.tacticSeq1Indented then stx.modifyArg 0 (·.setArg 0 (mkNullNode #[mkNode kind #[stx]])) else stx

private def assumedKind : SyntaxNodeKind := `Qedmesh.assumed

/-- Admits the goals of a block, unless the rest of the proof could depend on how they are closed. -/
private def assume : Tactic.Tactic := fun stx => do
  let goals ← Tactic.getUnsolvedGoals
  let isSettled (goal : MVarId) : MetaM Bool := goal.withContext do
    return (← isProp (← goal.getType)) && !(← instantiateMVars (← goal.getType)).hasExprMVar
  if ← goals.allM (isSettled ·) then goals.forM (admitGoal · (synthetic := false)) else Tactic.evalTactic stx[0]

/-- Wraps each case and `have` that stands beside the way to `focus` in a node that `assume` elaborates. -/
private partial def focusOn (focus : Span) (stx : Syntax) : Syntax :=
  let cases := [``Lean.cdot, ``Parser.Tactic.case, ``Parser.Tactic.«tacticNext_=>_», ``Parser.Tactic.inductionAlt, ``Parser.Term.byTactic]
  let holders := [nullKind, ``Parser.Tactic.induction, ``Parser.Tactic.cases, ``Parser.Tactic.inductionAlts, ``Parser.Term.matchAlts,
    ``Parser.Term.matchAlt, ``Parser.Term.letDecl, ``Parser.Term.letIdDecl]
  let rec assumed (stx : Syntax) : Syntax :=
    if stx.isOfKind ``Parser.Tactic.tacticSeq then wrapSteps assumedKind stx
    else if stx.isOfKind nullKind then stx.modifyArgs (·.map assumed) else stx
  let span := Span.of stx
  if span.start ≤ focus.stop && focus.start ≤ span.stop || holders.contains stx.getKind || stx[0].isToken "have" then stx.modifyArgs (·.map (focusOn focus))
  else if cases.contains stx.getKind then stx.modifyArgs (·.map assumed)
  else stx

private def tracedKind : SyntaxNodeKind := `Qedmesh.traced

/-- Wraps the outermost tactics in the span in a node that `trace` elaborates. -/
private partial def traced (span : Span) (stx : Syntax) : Syntax :=
  if stx.isOfKind ``Parser.Tactic.tacticSeq && span.covers stx then wrapSteps tracedKind stx else stx.modifyArgs (·.map (traced span))

/-- The pieces of a goal's proof, as far as it has come. -/
private partial def piecesOf (goal : MVarId) : MetaM (List Expr) := do
  let proof ← instantiateMVars (.mvar goal)
  let delayed ← (proof.collectMVars {}).result.toList.filterMapM getDelayedMVarAssignment?
  return proof :: (← delayed.flatMapM (piecesOf ·.mvarIdPending))

/-- Runs tactics, and notes the constants of `above` in their goals and proofs that are open or deprecated, even if they then fail. -/
private def trace (above : Environment) (reliances : IO.Ref (List Reliance)) (outdated : IO.Ref (List String)) : Tactic.Tactic := fun stx => do
  let goals ← Tactic.getUnsolvedGoals
  try Tactic.evalTactic stx[0]
  finally
    let (env, taints) := (← getEnv, ← IO.mkRef {})
    let constants (terms : List Expr) : List Name :=
      (terms.foldr (constantsThrough env (!above.contains ·) · ·) ({} : NameSet)).toList.filter above.contains
    let pieces ← liftM (m := MetaM) (goals.flatMapM piecesOf)
    let statements ← liftM (m := MetaM) (goals.mapM fun goal => goal.getType >>= instantiateMVars)
    let isOutdated (name : Name) : Bool := Linter.isDeprecated env name && (env.find? name).any (· matches .defnInfo _)
    let relied ← liftM (m := MetaM) ((constants pieces).flatMapM (Taints.reliances taints))
    let names ← liftM (m := MetaM) (((constants (pieces ++ statements)).filter isOutdated).filterMapM written?)
    reliances.modify (· ++ relied)
    outdated.modify (· ++ names)

/-- What a finished draft rests on beyond the rest of its command. Unlike `trace`, it sees proofs that are terms. -/
private def reliancesOfFinished (above unfilled filled : Environment) : MetaM (List Reliance) := do
  let used (env : Environment) : NameSet := (ownConstants env).foldl (init := {}) fun found info =>
    if above.contains info.name then found else found ++ info.getUsedConstantsAsSet
  let (inRest, taints) := (used unfilled, ← IO.mkRef {})
  ((used filled).toList.filter fun name => above.contains name && !inRest.contains name).flatMapM (Taints.reliances taints)

private def Placed.gap? (placed : Placed) : IO (Option Gap) := do
  let provable ← placed.hole.sites.allM fun site => site.run (standsAlone site.goal)
  return if provable then some { placed.hole with start := placed.hole.start, stop := placed.hole.stop } else none

/-- Runs the hole's command with the draft in it. It also returns the draft's own holes, for a search. -/
def Placed.draft (placed : Placed) (request : DraftRequest) (cancel : IO.CancelToken) : IO (Elaborated × Array Placed) := do
  let { hole, step := blank } := placed
  let replaced : Span := { start := request.start, stop := hole.stop }
  let span : Span := { replaced with stop := request.start + request.text.utf8ByteSize }
  let state := blank.before.withText (replaced.replace blank.before.input.fileMap.source request.text)
  let (file, parsed) := (state.input.fileMap, state.parse)
  let diagnose (message : Message) : IO Diagnostic := return {
    start := (file.ofPosition message.pos).byteIdx, stop := (file.ofPosition (message.endPos.getD message.pos)).byteIdx
    message := ← message.data.toString }
  let misparsed (errors : Array Diagnostic) : IO (Elaborated × Array Placed) := pure ({ parses := false, errors }, #[])
  if parsed.messages.hasErrors then return ← misparsed (← parsed.messages.toArray.mapM diagnose)
  let ended := parsed.parser.pos.byteIdx
  -- Only a theorem's proof by cases starts before its `:=`, and nothing but that proof can follow there.
  let isTheorem := (blank.stx.find? fun stx => stx.isOfKind ``Parser.Command.declValSimple && (Span.of stx).start == request.start).isSome
  unless ended + hole.stop == blank.after.parser.pos.byteIdx + span.stop && (isTheorem || sameOutside blank.stx replaced parsed.stx span) do
    return ← misparsed #[{ start := ended, stop := ended, message := "the proof ends in another place" }]

  let focused := { parsed with stx := traced span (request.focus?.elim parsed.stx (focusOn · parsed.stx)) }
  let (reliances, outdated) := (← IO.mkRef [], ← IO.mkRef [])
  let env := withElaborator Tactic.tacticElabAttribute tracedKind (trace state.env reliances outdated) state.env
  let state := { state with command.env := withElaborator Tactic.tacticElabAttribute assumedKind assume env }
  let (step, holes) ← if (filling span parsed.stx).any mayHoldHole then runAndFind state focused cancel
    else (·, #[]) <$> runUnlinted state focused cancel
  let holes := holes.filter (span.covers ·.hole.stx)
  let mut errors ← (step.messages.filter isError).mapM diagnose
  if let (true, some site) := (errors.isEmpty, hole.sites[0]?) then
    if let some name ← site.run (changedSignature? state.env blank.after.env step.after.env) then
      errors := #[{ span with message := s!"the proof changes the signature of {userName name}" }]
    let finished ← site.run (reliancesOfFinished state.env blank.after.env step.after.env)
    reliances.modify (· ++ finished)
  let warnings ← (step.messages.filter fun message => message.severity == .warning && !tellsOfSorry message).mapM diagnose
  let gaps ← holes.filterMapM (·.gap?)
  return ({ errors, warnings, trees := treesIn span parsed.stx, gaps, reliances := ← reliances.get, outdated := (← outdated.get).eraseDups }, holes)

/-- Go's `project.Name` documents each field. -/
structure SimilarName where
  full : String
  written : String
  deriving ToJson

private def lowercaseWords (name : Name) : List String :=
  (name.components.flatMap fun part => (part.toString (escape := false)).toLower.splitOn "_").eraseDups

/-- The finished declarations in scope whose names share the most words with `name`. -/
def Placed.similarNames (placed : Placed) (name : Name) : IO (Array SimilarName) := do
  let (site, wanted) := (← placed.site, lowercaseWords name)
  let stems := (name.components.getLastD name |>.toString (escape := false)).splitOn "_" |>.filter (·.length > 1)
  let score (scored : Array (Nat × Name)) (other : Name) (_ : ConstantInfo) : Array (Nat × Name) := Id.run do
    let .str _ last := other | return scored
    if 2 * stems.countP (last.contains ·) + 1 < stems.length.max 2 || (privateToUserName other).isInternalDetail then return scored
    let words := lowercaseWords (privateToUserName other)
    return scored.push (1000 * wanted.countP words.contains / (wanted.length + words.length), other)
  let scored := site.context.env.constants.fold score #[]
  let best := (scored.qsort fun a b => a.1 > b.1 || a.1 == b.1 && a.2.lt b.2).take 60
  site.run <| best.filterMapM fun (_, other) => do
    if Linter.isDeprecated (← getEnv) other || userName other == placed.hole.declaration then return none
    if (← collectAxioms other).contains ``sorryAx then return none
    return (← written? other).map ({ full := toString (privateToUserName other), written := · })

end Qedmesh.Goals
