import Qedmesh.Goals.Site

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
  deriving Inhabited

def Hole.start (hole : Hole) : Nat := (hole.stx.getPos?.getD 0).byteIdx
def Hole.stop (hole : Hole) : Nat := (hole.stx.getTailPos?.getD 0).byteIdx

def isWritten (stx : Syntax) : Bool := stx.getHeadInfo matches .original ..

def isTacticHole (stx : Syntax) : Bool :=
  stx.isOfKind ``Parser.Tactic.tacticSorry || stx.isOfKind ``Parser.Tactic.tacticAdmit

/-- Whether a command spells out something that could be a hole. -/
def mayHoldHole (command : Syntax) : Bool :=
  Option.isSome <| command.find? fun stx =>
    isWritten stx && (isTacticHole stx || stx.isOfKind ``Parser.Tactic.tacticStop_ || stx.isOfKind ``Parser.Term.sorry)

/-- The implicit arguments that Lean introduces for a term, as in `fun {x} => sorry`, and not for the `by` that replaces it. -/
private def implicitlyBound (context : LocalContext) : Array FVarId :=
  let unwritten (decl : LocalDecl) := decl.userName.hasMacroScopes && (decl.binderInfo.isImplicit || decl.binderInfo.isInstImplicit)
  let last := (context.decls.toList.reduceOption.reverse.takeWhile unwritten).reverse
  ((last.dropWhile (·.binderInfo.isInstImplicit)).map (·.fvarId)).toArray

private def holeOf? (context : ContextInfo) (info : Info) : IO (Option Hole) := do
  let parent := context.parentDecl?.getD .anonymous
  let declaration := if parent.eraseMacroScopes.components.contains `_example then .anonymous else userName parent
  let hole (kind : HoleKind) : Hole := { kind, stx := info.stx, declaration }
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
    unless info.stx.isOfKind ``Parser.Term.sorry do return none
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

/-- The holes of a command in the order of the source, one for each position: those that are `written`, or those
that a macro expands to. -/
def findHoles (command : Syntax) (scope : Name) (trees : Array InfoTree) (written : Bool) : IO (Array Hole) := do
  if let some hole := wanted? command scope then return #[hole]
  let mut holes : Array Hole := #[]
  for tree in trees do
    holes ← tree.foldInfoM (init := holes) fun context info holes => do
      unless isWritten info.stx == written do return holes
      let some hole ← holeOf? context info | return holes
      -- One that a macro brought along may have its place in the macro's own text.
      unless (command.getRange?.any fun range => range.contains ⟨hole.start⟩) do return holes
      let some index := holes.findIdx? (·.start == hole.start) | return holes.push hole
      return holes.modify index fun known =>
        let fresh := hole.sites.filter fun site => known.sites.all (·.goal != site.goal)
        { known with sites := known.sites ++ fresh, crowded := known.crowded || hole.crowded }
  return holes.qsort (·.start < ·.start)

/-- Whether the hole is all that follows a declaration's `:=`, but for a `by`. -/
def Hole.isWholeProof (hole : Hole) (command : Syntax) : Bool :=
  Option.isSome <| command.find? fun value =>
    value.isOfKind ``Parser.Command.declValSimple &&
      let body := if value[1].isOfKind ``Parser.Term.byTactic then value[1][1] else value[1]
      body.getRange? == hole.stx.getRange?

end Qedmesh.Goals
