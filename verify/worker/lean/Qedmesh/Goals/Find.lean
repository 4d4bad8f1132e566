import Qedmesh.Goals.Nested

/-! Finds the holes of an elaborated command. -/

namespace Qedmesh.Goals
open Lean Meta Elab

inductive HoleKind where
  | term
  | tactic
  /-- The `stop` tactic, which hides whatever follows it. -/
  | stop
  /-- A `proof_wanted` command. -/
  | wanted
  deriving BEq, ToJson, Inhabited

/-- One place in the source that awaits a proof. -/
structure Hole where
  kind : HoleKind
  stx : Syntax
  declaration : Name
  sites : Array Site := #[]
  /-- Whether other goals are open beside its own. -/
  crowded : Bool := false
  /-- For a `sorry` that the command does not spell out, where it comes from. No proof can replace it. -/
  hidden? : Option String := none
  deriving Inhabited

def Hole.start (hole : Hole) : Nat := (hole.stx.getPos?.getD 0).byteIdx
def Hole.stop (hole : Hole) : Nat := (hole.stx.getTailPos?.getD 0).byteIdx

def isWritten (stx : Syntax) : Bool := stx.getHeadInfo matches .original ..

/-- Whether a tactic is `sorry`, `admit` or LeanArchitect's `sorry_using`. -/
def isTacticHole (stx : Syntax) : Bool :=
  [``Parser.Tactic.tacticSorry, ``Parser.Tactic.tacticAdmit, `Architect.tacticSorryUsing].contains stx.getKind

/-- Whether a term is `sorry`, `sorry_using`, or the `sorryAx _ false` that they stand for. -/
def isTermHole (stx : Syntax) : Bool :=
  let function := if stx[0].isOfKind ``Parser.Term.explicit then stx[0][1] else stx[0]
  [``Parser.Term.sorry, `Architect.termSorryUsing].contains stx.getKind ||
    stx.isOfKind ``Parser.Term.app && function.getId == ``sorryAx && stx[1].getNumArgs == 2

def isHole (stx : Syntax) : Bool := isTacticHole stx || isTermHole stx || stx.isOfKind ``Parser.Tactic.tacticStop_

/-- The outermost nodes that pass a test. -/
partial def nodesWhere (test : Syntax → Bool) (stx : Syntax) : Array Syntax :=
  if test stx then #[stx] else stx.getArgs.flatMap (nodesWhere test)

/-- What a command spells out that could be a hole. A sample in a doc comment is only text here. -/
def writtenHoles (command : Syntax) : Array Syntax := nodesWhere (fun stx => isHole stx && isWritten stx) command

def mayHoldHole (command : Syntax) : Bool := (command.find? fun stx => isHole stx && isWritten stx).isSome

/-- The implicit arguments that Lean introduces for a term, as in `fun {x} => sorry`, and not for the `by` that replaces it. -/
private def implicitlyBound (context : LocalContext) : Array FVarId :=
  let unwritten (decl : LocalDecl) := decl.userName.hasMacroScopes && (decl.binderInfo.isImplicit || decl.binderInfo.isInstImplicit)
  let last := (context.decls.toList.reduceOption.reverse.takeWhile unwritten).reverse
  ((last.dropWhile (·.binderInfo.isInstImplicit)).map (·.fvarId)).toArray

/-- The declaration that a context is in. It is anonymous in an `example`. -/
def declarationAt (context : ContextInfo) : Name :=
  let parent := context.parentDecl?.getD .anonymous
  if parent.eraseMacroScopes.components.contains `_example then .anonymous else userName parent

/-- The hole, with one goal, that a node of the info tree has run. -/
def holeOf? (context : ContextInfo) (info : Info) : IO (Option Hole) := do
  let hole (kind : HoleKind) : Hole := { kind, stx := info.stx, declaration := declarationAt context }
  match info with
  | .ofTacticInfo tactic =>
    let isStop := info.stx.isOfKind ``Parser.Tactic.tacticStop_
    unless isStop || isTacticHole info.stx do return none
    let goal :: others := tactic.goalsBefore.filter (!tactic.mctxBefore.eAssignment.contains ·)
      | return none
    return some { hole (if isStop then .stop else .tactic) with
      sites := #[{ context := { context with mctx := tactic.mctxBefore }, goal }]
      crowded := !others.isEmpty }
  | .ofTermInfo term =>
    unless isTermHole info.stx do return none
    context.runMetaM term.lctx do
      let type ← term.expectedType?.getDM (inferType term.expr)
      withLocalInstances (← getLCtx).decls.toList.reduceOption do
        let (_, goal) ← (← mkFreshExprSyntheticOpaqueMVar type).mvarId!.revert (implicitlyBound term.lctx) (preserveOrder := true)
        let context := { context with mctx := ← getMCtx, ngen := ← getNGen }
        return some { hole .term with sites := #[{ context, goal }] }
  | _ => return none

/-- Batteries defines `proof_wanted`, so it is known here by its keyword alone. -/
private def wanted? (command : Syntax) (scope : Name) : Option Hole := do
  let keyword ← command.getArgs.find? (·.isToken "proof_wanted")
  let name := (command.find? (·.isOfKind ``Parser.Command.declId)).elim .anonymous (·[0].getId)
  return { kind := .wanted, stx := keyword, declaration := scope ++ name }

/-- Adds one run of a hole to those that are known. A tactic's goal tells its runs apart. A term has no goal of its own, so
its runs are told apart `byStatement`. -/
def addHole (holes : Array Hole) (hole : Hole) (byStatement : Bool) : IO (Array Hole) := do
  let some index := holes.findIdx? (·.start == hole.start) | return holes.push hole
  let statement (site : Site) : IO Expr := site.run (closeGoal site.goal)
  holes.modifyM index fun known => do
    let fresh ← hole.sites.filterM fun site => known.sites.allM fun other =>
      if byStatement then return (← statement site) != (← statement other) else pure (site.goal != other.goal)
    return { known with sites := known.sites ++ fresh, crowded := known.crowded || hole.crowded }

/-- The holes that a command spells out, one for each position. -/
def findHoles (command : Syntax) (scope : Name) (trees : Array InfoTree) : IO (Array Hole) := do
  if let some hole := wanted? command scope then return #[hole]
  let written := writtenHoles command
  let mut holes : Array Hole := #[]
  for tree in trees do
    holes ← tree.foldInfoM (init := holes) fun context info holes => do
      unless isHole info.stx && isWritten info.stx && written.any (·.getRange? == info.stx.getRange?) do return holes
      let some hole ← holeOf? context info | return holes
      addHole holes hole (byStatement := hole.kind == .term)
  holes.mapM fun hole =>
    if hole.sites.size < 2 then pure hole else return { hole with sites := ← hole.sites.mapM (·.withoutOwnSorries hole.start) }

/-- Whether the hole is all that follows a declaration's `:=`, but for a `by`. -/
def Hole.isWholeProof (hole : Hole) (command : Syntax) : Bool :=
  Option.isSome <| command.find? fun value =>
    value.isOfKind ``Parser.Command.declValSimple &&
      let body := if value[1].isOfKind ``Parser.Term.byTactic then value[1][1] else value[1]
      body.getRange? == hole.stx.getRange?

end Qedmesh.Goals
