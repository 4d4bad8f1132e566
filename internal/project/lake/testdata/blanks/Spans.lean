import Lean

/-! Prints, as JSON, the commands of a file: each with its proof subterms and goal-closing tactics, and the commands that it uses. -/

open Lean Elab

structure Span where
  start : Nat
  stop : Nat
  isTerm : Bool
  deriving ToJson, BEq

structure Entry where
  start : Nat
  stop : Nat
  spans : Array Span
  uses : Array Nat
  deriving ToJson, Inhabited

partial def nodes (stx : Syntax) : Array Syntax := #[stx] ++ stx.getArgs.flatMap nodes

def isOf (env : Environment) (category : Name) (stx : Syntax) : Bool :=
  ((Parser.parserExtension.getState env).categories.find? category).any (·.kinds.contains stx.getKind)

def spanOf (first last : Syntax) (isTerm : Bool) : Span :=
  { start := (first.getPos?.getD 0).byteIdx, stop := (last.getTailPos?.getD 0).byteIdx, isTerm }

def spansOf (command : Syntax) (trees : Array InfoTree) : IO (Array Span) := do
  let written := nodes command
  let isWritten (stx : Syntax) := stx.getHeadInfo matches .original .. && written.any fun other =>
    other.getKind == stx.getKind && other.getRange? == stx.getRange?
  let blocks := (written.filter (·.isOfKind ``Parser.Tactic.tacticSeq1Indented)).map (·[0].getSepArgs)
  let add (spans : Array Span) (span : Span) := if spans.contains span then spans else spans.push span
  trees.foldlM (init := #[]) fun spans tree => tree.foldInfoM (init := spans) fun context info spans => do
    match info with
    | .ofTermInfo { stx, lctx, expr, expectedType? := some _, isBinder := false, .. } =>
      unless (stx.isIdent || isOf context.env `term stx) && isWritten stx do return spans
      -- These stand for goals that later tactics close.
      if (stx.find? (·.isOfKind ``Parser.Term.syntheticHole)).isSome || stx.isOfKind ``Parser.Term.hole then return spans
      return if ← context.runMetaM lctx (Meta.isProof expr <|> pure false) then add spans (spanOf stx stx true) else spans
    | .ofTacticInfo { stx, goalsBefore := goal :: others, goalsAfter, mctxBefore, .. } =>
      unless isOf context.env `tactic stx && isWritten stx do return spans
      unless ← { context with mctx := mctxBefore }.runMetaM {} (goal.withContext do Meta.isProp (← goal.getType)) do return spans
      let spans := if goalsAfter == others then add spans (spanOf stx stx false) else spans
      -- With one goal open, the rest of a block closes it, if the block has to.
      let some block := blocks.find? (·.any (·.getRange? == stx.getRange?)) | return spans
      let mustClose := written.any fun parent => (parent.isOfKind ``Parser.Term.byTactic || parent.isOfKind ``Lean.cdot ||
        parent.isOfKind ``Parser.Tactic.inductionAlt) && parent.getTailPos? == block.back!.getTailPos? &&
          (parent.find? (·.isOfKind ``Parser.Tactic.tacticSeq)).any (·.getPos? == block[0]!.getPos?)
      return if others.isEmpty && mustClose then add spans (spanOf stx block.back! false) else spans
    | _ => return spans

unsafe def main (arguments : List String) : IO Unit := do
  enableInitializersExecution
  initSearchPath (← findSysroot)
  let input := Parser.mkInputContext (← IO.FS.readFile arguments.head!) arguments.head!
  let (header, start, messages) ← Parser.parseHeader input
  let (env, _) ← processHeader header {} messages input (mainModule := `Blanked)
  let mut (parser, state) := (start, Command.mkState env {} (Elab.async.set {} false))
  let mut (entries, owners, tagged) := ((#[] : Array Entry), ({} : NameMap Nat), (#[] : Array Nat))
  repeat
    let scope := state.scopes.head!
    let (stx, next, _) := Parser.parseCommand input { scope with env := state.env, options := scope.opts } parser {}
    if Parser.isTerminalCommand stx then break
    let result ← IO.mkRef { state with infoState := { enabled := true }, messages := {} }
    discard <| IO.FS.withIsolatedStreams <| EIO.toBaseIO <|
      Command.withLoggingExceptions (Command.elabCommandTopLevel stx) { input with cmdPos := parser.pos, snap? := none, cancelTk? := none } result
    (parser, state) := (next, ← result.get)
    let trees := state.infoState.trees.toArray
    let declared := state.env.toKernelEnv.constants.foldStage2 (fun all name info => if owners.contains name then all else all.push info) #[]
    let named := trees.flatMap fun tree => tree.foldInfo (init := #[]) fun _ info all =>
      if let .ofTermInfo { expr := .const name _, .. } := info then all.push name else all
    -- An example declares nothing, so it counts as using every lemma that has an attribute.
    let direct := (named ++ declared.flatMap (·.getUsedConstantsAsSet.toArray)).filterMap owners.find? ++ if declared.isEmpty then tagged else #[]
    let uses := (direct ++ direct.flatMap (entries[·]!.uses)).toList.eraseDups.toArray
    if (stx.find? (·.isOfKind ``Parser.Term.attributes)).isSome then tagged := tagged.push entries.size
    owners := declared.foldl (·.insert ·.name entries.size) owners
    let isSound := !state.messages.hasErrors && !declared.any (·.getUsedConstantsAsSet.contains ``sorryAx) && !uses.any (entries[·]!.stop == 0)
    entries := entries.push {
      start := (spanOf stx stx true).start, stop := if isSound then (spanOf stx stx true).stop else 0, uses
      spans := ← if isSound then spansOf stx trees else pure #[] }
  IO.println (toJson entries).compress
