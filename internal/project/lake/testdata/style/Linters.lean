import Lean.Elab.Command
import Lean.Linter.Basic
import Lean.Server.InfoUtils

/-! Stand-ins for Mathlib's `longLine` and `flexible` linters, under the same options. They warn in the same
cases and at the same places, for the tactics of Lean itself. -/

open Lean Elab Command Linter

register_option linter.style.longLine : Bool := { defValue := false, descr := "warn of lines over 100 columns" }
register_option linter.flexible : Bool := { defValue := false, descr := "warn of a rigid tactic after a `simp`" }

namespace Linters

def isOn (option : Lean.Option Bool) : CommandElabM Bool :=
  return getLinterValue option (← getLinterOptions) && !(← get).messages.hasErrors

/-- Warns from column 100 of each line of a command that goes past it, unless the line has a URL. -/
def longLine : Linter where
  run := withSetOptionIn fun command => do
    if Parser.isTerminalCommand command then return
    let (true, some start, some stop) := (← isOn linter.style.longLine, command.getPos?, command.getTrailingTailPos?) | return
    let file ← getFileMap
    for line in [(file.toPosition start).line : (file.toPosition stop).line + 1] do
      let text := (String.Pos.Raw.extract file.source (file.ofPosition ⟨line, 0⟩) (file.ofPosition ⟨line + 1, 0⟩)).replace "\n" ""
      if text.length > 100 && !text.contains "http" && file.ofPosition ⟨line, 100⟩ < stop then
        logLint linter.style.longLine (.ofRange ⟨file.ofPosition ⟨line, 100⟩, file.ofPosition ⟨line, text.length⟩⟩) "the line is too long"

def tacticKinds (names : List String) : List Name := names.map (.str `Lean.Parser.Tactic)

/-- What only arranges other tactics. -/
def wrappers : List Name := [``Parser.Term.byTactic, ``cdot, ``cdotTk, `by, `choice] ++
  tacticKinds ["tacticSeq", "tacticSeq1Indented", "tacticTry_", "tacticRepeat_", "allGoals", "tactic_<;>_", "tacticSorry", "tacticStop_"]

/-- What may follow a `simp`. -/
def tolerant : List Name := tacticKinds
  ["simp", "simpAll", "simpa", "dsimp", "constructor", "congr", "done", "tacticRfl", "acRfl", "omega", "grind", "grobner", "lia",
    "split", "tacticNorm_cast__"]

/-- What depends only on the hypotheses that it names. -/
def ignoresTarget : List Name := ``«tacticBy_cases_:_» ::
  tacticKinds ["cases", "obtain", "tacticHave__", "rcases", "specialize", "subst", "induction"]

/-- A hypothesis of a goal, by its name, or with `none` the target. -/
abbrev Place := Option Name

partial def mentioned (context : LocalContext) : Syntax → List Place
  | .ident _ _ name _ => if context.usesUserName name then [some name] else []
  | .atom _ "*" => none :: context.decls.toList.reduceOption.map (some ·.userName)
  | .atom _ "⊢" | .atom _ "|" => [none]
  | stx => stx.getArgs.toList.flatMap (mentioned context)

partial def locations (stx : Syntax) : List Syntax :=
  if stx.isOfKind ``Parser.Tactic.location then [stx] else stx.getArgs.toList.flatMap locations

/-- Where a tactic acts: after its `at`, or else on the target. -/
def actsOn (context : LocalContext) (tactic : Syntax) : List Place :=
  if (locations tactic).isEmpty then [none] else (locations tactic).flatMap (mentioned context)

def isBareSimp (tactic : Syntax) : Bool :=
  (tacticKinds ["simp", "simpAll"]).contains tactic.getKind && tactic[3][0].getAtomVal != "only"

/-- A place that a `simp` has changed. -/
structure Stain where
  goal : MVarId
  place : Place
  simp : Syntax

/-- Follows what each `simp` leaves down the proof, and warns at the `simp` if a rigid tactic uses it. -/
def flexible : Linter where
  run := withSetOptionIn fun _ => do
    unless ← isOn linter.flexible do return
    let steps := (← getInfoTrees).foldl (init := #[]) fun steps tree => tree.foldInfo (init := steps) fun _ info steps =>
      if let .ofTacticInfo step := info then steps.push step else steps
    let mut stains : List Stain := []
    for step in steps do
      let kind := step.stx.getKind
      if (step.stx.getRange? (canonicalOnly := true)).isNone || wrappers.contains kind then continue
      let taken := step.goalsBefore.filter (!step.goalsAfter.contains ·)
      let made := step.goalsAfter.filter (!step.goalsBefore.contains ·)
      let (here, elsewhere) := stains.partition (taken.contains ·.goal)
      stains := elsewhere ++ here.flatMap fun stain => made.map ({ stain with goal := · })
      if isBareSimp step.stx && made.length == taken.length then
        for goal in made do
          stains := stains ++ (actsOn (step.mctxAfter.getDecl goal).lctx step.stx).map ({ goal, place := ·, simp := step.stx })
      else unless tolerant.contains kind do
        for stain in here do
          let context := (step.mctxBefore.getDecl stain.goal).lctx
          let used := mentioned context step.stx ++ if ignoresTarget.contains kind then [] else actsOn context step.stx
          if used.contains stain.place then logLint linter.flexible stain.simp "a rigid tactic uses what this `simp` leaves"

initialize
  addLinter longLine
  addLinter flexible

end Linters
