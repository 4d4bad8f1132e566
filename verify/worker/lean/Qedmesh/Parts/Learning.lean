import Qedmesh.Goals.Place
import Qedmesh.Goals.Question
import Qedmesh.Goals.Request

/-! Notes each step of a finished proof with the state before it, and describes a search's states alike.
Go's `project.Example` documents each field. -/

namespace Qedmesh.Goals.Learning
open Lean Elab

structure Local where
  name : String
  features : Array Nat
  recursion : Bool
  deriving ToJson

structure Situation where
  target : Array Nat
  context : Array Nat
  symbols : Array String
  locals : Array Local
  deriving ToJson

structure Step extends Situation where
  text : String
  opened : String
  term : Bool
  closes : Bool
  deriving ToJson

structure Example where
  name : String
  stop : Nat
  steps : Array Step
  deriving ToJson

private def maxFeatures : Nat := 120
private def maxStepBytes : Nat := 2000
private def maxSteps : Nat := 300

private def headOf (e : Expr) : Name :=
  match e.consumeMData.getAppFn with
  | .const name _ => name
  | .forallE .. => `«∀»
  | .lam .. => `«λ»
  | _ => .anonymous

/-- Adds the head of each written term in `e` to `found`, with the head and the place of the term above it. -/
private partial def edges (env : Environment) (above : UInt64) (found : Array (UInt64 × Name)) (e : Expr) : Array (UInt64 × Name) :=
  if found.size ≥ maxFeatures then found else
  let (e, head) := (e.consumeMData, headOf e)
  let rec explicit : Expr → List Expr → List Expr
    | .forallE _ _ body kind, argument :: rest => if kind.isExplicit then argument :: explicit body rest else explicit body rest
    | _, rest => rest
  let parts := match e with
    | .forallE _ domain body _ => [body, domain]
    | .lam _ _ body _ | .proj _ _ body | .letE _ _ _ body _ => [body]
    | _ => explicit ((env.find? head (skipRealize := true)).elim default (·.type)) e.getAppArgs.toList
  parts.zipIdx.foldl (fun found (part, place) => edges env (mixHash head.hash place.toUInt64) found part) (found.push (above, head))

private def featuresOf (edges : Array (UInt64 × Name)) : Array Nat :=
  (edges.flatMap fun (above, head) => #[head.hash, mixHash above head.hash]).foldl (init := #[]) fun found hash =>
    let feature := (hash % 1000003).toNat
    if found.contains feature then found else found.push feature

/-- Describes a goal, with those of its locals that are `wanted`. -/
private def situation (env : Environment) (mctx : MetavarContext) (locals : LocalContext) (target : Expr) (wanted : LocalDecl → Bool) : Situation :=
  let add (found : Array (UInt64 × Name)) (e : Expr) := edges env 0 found (instantiateMVarsCore mctx e).1
  let locals := locals.decls.toArray.reduceOption
  let (target, context) := (add #[] target, locals.foldr (fun decl found => if decl.isAuxDecl then found else add found decl.type) #[])
  { target := featuresOf target, context := featuresOf context
    symbols := ((target ++ context).toList.filterMap fun | (_, .str _ last) => some last | _ => none).eraseDups.toArray
    locals := (locals.filter wanted).map fun decl =>
      { name := spelled env decl.userName, features := featuresOf (add #[] decl.type), recursion := decl.isAuxDecl } }

/-- The proofs inside a step that could be left for later: its `by` blocks, and the arms of its cases. -/
private partial def gaps (stx : Syntax) : Array Syntax :=
  if stx.isOfKind ``Parser.Term.byTactic then #[stx]
  else if [``Parser.Tactic.inductionAlt, ``Parser.Term.matchAlt].contains stx.getKind then
    nodesWhere (fun part => part.isOfKind ``Parser.Tactic.tacticSeq || part.isOfKind ``Parser.Term.byTactic) stx
  else stx.getArgs.flatMap gaps

/-- The text of a range at its column, with a `?_` for each of the gaps. -/
private def textOf (file : FileMap) (range : Syntax.Range) (gaps : Array Syntax) : String :=
  let (text, start) := (gaps.filterMap (·.getRange?)).foldl (init := ("".pushn ' ' (file.toPosition range.start).column, range.start))
    fun (text, start) gap => (text ++ String.Pos.Raw.extract file.source start gap.start ++ "?_", gap.stop)
  text ++ String.Pos.Raw.extract file.source start range.stop

/-- The terms that are a whole proof, or one arm of it, and the arms taken together. -/
private partial def proofTerms (stx : Syntax) : Array Syntax :=
  if stx.isOfKind ``Parser.Command.declValSimple then #[stx[1]]
  else if stx.isOfKind ``Parser.Command.declValEqns then #[stx[0][0]] ++ stx[0][0][0].getArgs.map (·[3])
  else stx.getArgs.flatMap proofTerms

/-- The inert steps that lie in a span of a command, in their order. -/
private def stepsOf (command : Frontend.Step) (span : Span) : Array Step :=
  let (env, file) := (command.after.env, command.before.input.fileMap)
  let terms := (proofTerms command.stx).filter (!·.isOfKind ``Parser.Term.byTactic)
  let isTactic (stx : Syntax) := stx.isOfKind ``Parser.Tactic.tacticSeq ||
    ((Parser.parserExtension.getState env).categories.find? `tactic).any (·.kinds.contains stx.getKind)
  let isInert := Inert.isInertProof env
  let values := nodesWhere (·.isOfKind ``Parser.Command.declValSimple) command.stx
  let allInert := !values.isEmpty && values.all isInert || !terms.isEmpty && terms.all isInert
  let step? (context : ContextInfo) (info : Info) : Option Step := do
    let (stx, mctx, locals, target, closes) ← match info with
      | .ofTacticInfo { stx, mctxBefore, goalsBefore := goal :: others, goalsAfter, .. } => do
        guard (isWritten stx && stx.getTailInfo matches .original .. && isTactic stx)
        let decl ← mctxBefore.findDecl? goal
        pure (stx, mctxBefore, decl.lctx, decl.type, goalsAfter.all others.contains)
      | .ofTermInfo term => do
        pure (← terms.find? (·.getRange? == term.stx.getRange?), context.mctx, term.lctx, ← term.expectedType?, true)
      | _ => none
    let range ← stx.getRange?
    guard (span.covers stx && (allInert || isInert stx))
    let written (gaps : Array Syntax) :=
      let text := textOf file range gaps
      if text.utf8ByteSize > maxStepBytes then "" else text
    let names := (nodesWhere (·.isIdent) stx).map (·.getId)
    return {
      toSituation := situation env mctx locals target fun decl => names.any fun name => decl.userName.isPrefixOf name
      text := written #[], opened := if stx.isOfKind ``Parser.Tactic.tacticSeq || (gaps stx).isEmpty then "" else written (gaps stx)
      term := info matches .ofTermInfo _, closes }
  command.trees.foldl (init := #[]) fun steps tree => tree.foldInfo (init := steps) fun context info steps =>
    match if steps.size < maxSteps then step? context info else none with
    | some step => if steps.back?.any (fun last => last.text == step.text && last.target == step.target) then steps.pop.push step else steps.push step
    | none => steps

/-- The proofs above a point of a file, the nearest first. An environment never holds one from further down. -/
initialize studied : EnvExtension (List Example) ← registerEnvExtension (pure [])

private def study (state : Frontend.State) (parsed : Frontend.Parsed) (run : Bool → IO (Frontend.Step × Array Placed)) :
    IO (Frontend.Step × Array Placed) := do
  let proves := (parsed.stx.find? fun part => ["theorem", "lemma", "instance"].contains part.getAtomVal).isSome
  let (step, holes) ← run proves
  if !proves || !holes.isEmpty || step.messages.any isError then return (step, holes)
  let stop := step.after.parser.pos.byteIdx
  let name := (parsed.stx.find? (·.isOfKind ``Parser.Command.declId)).elim .anonymous (·[0].getId)
  let learned : Example := { name := toString (state.command.scopes.head!.currNamespace ++ name), stop, steps := stepsOf step { start := 0, stop } }
  return ({ step with after.command.env := studied.modifyState step.after.env (learned :: ·) }, #[])

private structure ExamplesRequest where
  /-- The byte up to which the caller has them already. -/
  after : Nat
  deriving FromJson

initialize
  hooks.modify ({ · with study, steps := fun command span => toJson (stepsOf command span) })
  HoleHandler.register "examples" fun placed (request : ExamplesRequest) _ =>
    return ((studied.getState placed.step.before.env).takeWhile (·.stop > request.after)).reverse
  Answerers.register fun _ => return [("situation", Answerer.of fun goal _ _ => goal.withContext do
    return situation (← getEnv) (← getMCtx) (← getLCtx) (← goal.getType) (!·.isImplementationDetail))]

end Qedmesh.Goals.Learning
