import Qedmesh.Compat
import Qedmesh.Goals.Site

/-! Checks that a proof written into a command stays where the hole was, and watches it run. -/

namespace Qedmesh.Goals
open Lean Meta Elab Tactic

/-- A stretch of source, in bytes. -/
structure Span where
  start : Nat
  stop : Nat
  deriving ToJson, BEq

def Span.of (stx : Syntax) : Span :=
  { start := (stx.getPos?.getD 0).byteIdx, stop := (stx.getTailPos?.getD 0).byteIdx }

def Span.encloses (outer inner : Span) : Bool := outer.start ≤ inner.start && inner.stop ≤ outer.stop

/-- `text` with `replacement` at the span. -/
def Span.replace (span : Span) (text replacement : String) : String :=
  String.Pos.Raw.extract text 0 ⟨span.start⟩ ++ replacement ++ String.Pos.Raw.extract text ⟨span.stop⟩ text.rawEndPos

def Span.contains (span : Span) (position : String.Pos.Raw) : Bool :=
  span.start ≤ position.byteIdx && position.byteIdx < span.stop

/-- Whether a node has text, all of which is in the span. Lean puts empty nodes after some tokens, such as `(`. -/
def Span.covers (span : Span) (stx : Syntax) : Bool :=
  stx.getRange?.any fun range => span.start ≤ range.start.byteIdx && range.start < range.stop && range.stop.byteIdx ≤ span.stop

/-- A token with the kinds of the nodes above it. `none` is what fills the hole. -/
private abbrev Leaf := Option String × List SyntaxNodeKind

/-- Whether `stx` is what fills the hole, and not a list or block that holds nothing else. -/
private def isFilling (span : Span) (stx : Syntax) : Bool :=
  span.covers stx && ![nullKind, ``Parser.Tactic.tacticSeq, ``Parser.Tactic.tacticSeq1Indented].contains stx.getKind

private partial def leaves (span : Span) (above : List SyntaxNodeKind) (found : Array Leaf) (stx : Syntax) : Array Leaf :=
  if isFilling span stx then
    if found.back? == some (none, above) then found else found.push (none, above)
  else match stx with
    | .node _ kind children => children.foldl (leaves span (kind :: above)) found
    | .atom _ text => found.push (some text, above)
    | .ident _ text .. => found.push (some text.toString, above)
    | .missing => found

/-- Whether two commands are one tree outside their spans, which hang at the same place in it. -/
def sameOutside (before : Syntax) (hole : Span) (after : Syntax) (filled : Span) : Bool :=
  leaves hole [] #[] before == leaves filled [] #[] after

/-- The nodes that fill the span. Where the text around it has several readings, each has its own. -/
partial def filling (span : Span) (stx : Syntax) : Array Syntax :=
  if isFilling span stx then #[stx] else stx.getArgs.flatMap (filling span)

private def watchKind : SyntaxNodeKind := `Qedmesh.watch

/-- Wraps the tactics that fill the span in a node that `watching` elaborates. -/
partial def watch (span : Span) (stx : Syntax) : Syntax :=
  if isFilling span stx then mkNode watchKind #[stx]
  else if let some first := (if stx.isOfKind nullKind then stx.getArgs.findIdx? (isFilling span) else none) then
    let children := stx.getArgs
    let last := children.size - (children.reverse.findIdx? (isFilling span)).getD 0
    stx.setArgs (children.extract 0 first ++ #[mkNode watchKind (children.extract first last)] ++ children.extract last)
  else stx.modifyArgs (·.map (watch span))

/-- Does the same for a term that fills the span. It is a `by`, perhaps within parentheses or a node such as a rewrite rule. -/
partial def watchTerm (span : Span) (stx : Syntax) : Syntax :=
  if stx.isOfKind ``Parser.Term.byTactic && span.covers stx || stx.isOfKind ``Parser.Term.byTactic' && span.covers stx then
    stx.modifyArg 1 (watch span)
  else stx.modifyArgs (·.map (watchTerm span))

/-- An environment in which each run of the watched tactics adds its solved goal to `solved`.
The info tree would not do: `decreasing_by` drops the lemmas that its tactics declare. -/
def watching (env : Environment) (solved : IO.Ref (Array Site)) : Environment :=
  let run : Tactic := fun stx => do
    let goal :: others ← getUnsolvedGoals | throwNoGoalsToBeSolved
    for tactic in stx.getSepArgs do evalTactic tactic
    let left ← getUnsolvedGoals
    let own := left.filter (!others.contains ·)
    unless own.isEmpty do Term.reportUnsolvedGoals own
    unless left == others do throwError "the proof must close its own goal and leave the others alone"
    let context : ContextInfo := { ← CommandContextInfo.save with }
    let index ← solved.modifyGet fun sites => (sites.size, sites.push { context, goal })
    pushInfoLeaf (.ofCommandInfo { elaborator := watchKind.num index, stx := .missing })
  withElaborator tacticElabAttribute watchKind run env

/-- Which of so many watched runs Lean did not take back, in the order in which their holes are found. Where it keeps no
record, as in a discharger, all count. -/
def keptRuns (trees : Array InfoTree) (count : Nat) : Array Nat :=
  let kept := trees.foldl (init := #[]) fun kept tree => tree.foldInfo (init := kept) fun _ info kept =>
    match info with
    | .ofCommandInfo { elaborator := .num kind index, .. } => if kind == watchKind then kept.push index else kept
    | _ => kept
  if kept.isEmpty then Array.range count else kept

/-- The finished constant that stands for a declaration's own name in its body, applied to the
section variables and captured locals that it gained. -/
private def finished (self : LocalDecl) : MetaM Expr := do
  let some name := (← getLCtx).auxDeclToFullName.get? self.fvarId | throwError "{self.userName} has no name"
  let mut value ← mkConstWithFreshMVarLevels name
  while !(← isDefEq (← inferType value) self.type) do
    let .forallE binder domain .. ← instantiateMVars (← inferType value) | throwError "cannot find {name} as it was used"
    let candidates := (← getLCtx).decls.toArray.reduceOption.filter (·.userName == binder)
    let some argument ← candidates.findM? (isDefEq ·.type domain) | throwError "cannot find {binder}, which {name} takes"
    value := .app value argument.toExpr
  instantiateMVars value

/-- The closed statement and proof of a solved goal, and the environment that they live in. A proof
that recurses rests on the whole declaration, as `final` has it. -/
def Site.claim (site : Site) (final : Environment) : IO (Closed × Environment) := site.run do
  let locals ← relevantLocals site.goal
  let mut proof ← instantiateMVars (.mvar site.goal)
  for decl in ← getLCtx do
    if decl.isAuxDecl && !locals.contains decl.toExpr && proof.containsFVar decl.fvarId then
      setEnv final
      proof := proof.replaceFVar decl.toExpr (← finished decl)
  let statement ← closeGoal site.goal
  let closed ← instantiateMVars (← mkLambdaFVars locals proof)
  return ({ statement, proof := closed, fingerprint := ← fingerprint statement }, ← getEnv)

/-- The first constant that the command declared with its hole open, and now lacks or types otherwise. -/
def changedSignature? (before unfilled filled : Environment) : MetaM (Option Name) := do
  let signature (env : Environment) (info : ConstantInfo) : MetaM (List Name × Expr) :=
    withEnv env do return (info.levelParams, ← skeleton info.type)
  let declared := (ownConstants unfilled).filter fun info =>
    !(before.contains info.name || (privateToUserName info.name).isInternalDetail || isReservedName unfilled info.name)
  declared.findSomeM? fun old => do
    let some new := filled.toKernelEnv.find? old.name | return some old.name
    if old.levelParams == new.levelParams && old.type == new.type then return none
    return if (← signature unfilled old) == (← signature filled new) then none else some old.name

end Qedmesh.Goals
