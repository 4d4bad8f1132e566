import Qedmesh.Frontend
import Qedmesh.Inert.Changes

/-!
Decides that a proof's file is inert as a whole, from the first command that is not the goal's.

Each command is matched with the goal's, in order. While the file has only added theorems and changed proofs, the goal's
own commands mean what they meant, and need not be inert.

A definition runs nothing. But it can stand in for one that the goal's file runs, or change what a literal means in
a tactic's settings. So once the file has a definition of its own, nothing may follow that evaluates a term.
-/

open Lean

namespace Qedmesh.Inert

/-- How the commands so far relate to the goal's. -/
private structure Alignment where
  /-- Where the goal's next command starts. -/
  goal : Parser.ModuleParserState
  /-- The goal's version of the last command. -/
  counterpart? : Option Frontend.Parsed := none
  /-- Whether the file has added, dropped or changed anything but theorems. -/
  disturbed : Bool := false
  /-- Whether it defines anything that the goal's does not. -/
  hasOwnDefinition : Bool := false
  deriving Inhabited

/-- Looks for the goal's version of a command. `goal` is the state in which the command was parsed, with the goal's text. -/
private partial def Alignment.seek (before : Alignment) (goal : Frontend.State) (stx : Syntax) : Option Alignment :=
  let parsed := { goal with parser := before.goal }.parse
  let passed := { before with goal := parsed.parser }
  if !parsed.messages.hasErrors && sameDeclaration parsed.stx stx then some { passed with counterpart? := parsed }
  else if Parser.isTerminalCommand parsed.stx then none
  else { passed with disturbed := before.disturbed || !isTheorem parsed.stx || parsed.messages.hasErrors }.seek goal stx

/-- What the commands so far have done. Aligning them means parsing the goal, and is seldom needed. -/
structure ProofFile where
  private goalInput : Parser.InputContext
  /-- Where the two files part, in the goal's. -/
  private parting : Parser.ModuleParserState
  private alignment : Thunk Alignment
  /-- The environment before the first command that defines anything. -/
  private beforeDefinitions? : Option Environment := none

def ProofFile.start (goalInput : Parser.InputContext) (parting : Parser.ModuleParserState) : ProofFile :=
  { goalInput, parting, alignment := .pure { goal := parting } }

private def ProofFile.aligned (file : ProofFile) (state : Frontend.State) (stx : Syntax) : Thunk Alignment :=
  file.alignment.map fun before =>
    let seekFrom (start : Alignment) := start.seek { state with input := file.goalInput } stx
    let moved (_ : Unit) := seekFrom { before with goal := file.parting, disturbed := true }
    ((seekFrom before).orElse moved).getD { before with counterpart? := none }

private def Alignment.isGoals (alignment : Alignment) (stx : Syntax) : Bool := alignment.counterpart?.any (·.stx.structEq stx)

private def isMovable (command : Syntax) : Bool :=
  ["declaration", "attribute", "deriving", "set_option", "export", "notation", "mixfix", "syntax", "macro", "macro_rules"].any
    (command.getKind == .str `Lean.Parser.Command ·)

/-- Checks a command that is not inert as a whole. -/
private def Alignment.excuse (alignment : Alignment) (env : Environment) (stx : Syntax) (refusal : Refusal) : Except Refusal Findings := do
  let some counterpart := alignment.counterpart? | throw refusal
  let disturbed := alignment.disturbed
  if alignment.isGoals stx && (!disturbed || isMovable stx && !alignment.hasOwnDefinition) then return {}
  (checkChanges env counterpart.stx stx (disturbed := disturbed)).mapError fun refusal =>
    if disturbed && alignment.isGoals stx then { refusal with reason := s!"{refusal.reason}: above this command of the goal's, add only theorems" }
    else refusal

/-- The goal's version of the next command, if the two define the same names in other words. -/
def ProofFile.redefined? (file : ProofFile) (state : Frontend.State) (stx : Syntax) : Option (Frontend.State × Frontend.Parsed) := do
  guard (!isTheorem stx && (stx.find? (·.isOfKind ``Parser.Command.declaration)).isSome)
  let alignment := (file.aligned state stx).get
  guard (!alignment.disturbed && !alignment.isGoals stx)
  return ({ state with input := file.goalInput }, ← alignment.counterpart?.filter (sameHeader ·.stx stx))

/-- Checks the next command, which was parsed in `state`. The result takes whether the command, once run, has changed nothing
but proofs in the goal's definitions. -/
def ProofFile.admit (file : ProofFile) (state : Frontend.State) (stx : Syntax) : Except Refusal (Bool → ProofFile) := do
  let aligned := file.aligned state stx
  let { defines, evaluated? } ← (check state.env stx).tryCatch (aligned.get.excuse state.env stx)
  let after (onlyProofs : Bool) : Thunk Alignment := aligned.map fun alignment =>
    if onlyProofs || alignment.isGoals stx then alignment else { alignment with
      disturbed := alignment.disturbed || defines || !isTheorem stx
      hasOwnDefinition := alignment.hasOwnDefinition || defines }
  if let some setting := evaluated?.filter fun _ => (after false).get.hasOwnDefinition then
    throw { reason := s!"a value for `{setting}` is not allowed in a proof from others that has definitions of its own" }
  let beforeDefinitions? := if defines then some (file.beforeDefinitions?.getD state.env) else file.beforeDefinitions?
  return fun onlyProofs => { file with alignment := after onlyProofs, beforeDefinitions? }

/-- Checks what the file has left in `env`. Lean runs a constant of type `Syntax` as a tactic wherever a type names it
as an argument's default, and a proof can rewrite a type to say so. -/
def ProofFile.finish (file : ProofFile) (env : Environment) : Except String Unit := do
  let some before := file.beforeDefinitions? | return
  (ownConstants env).forM fun constant => do
    let name := constant.name
    if constant.type.isConstOf ``Syntax && !isDefaultTactic name && !before.contains name && file.alignment.get.hasOwnDefinition then
      throw s!"`{privateToUserName name}`, a constant of type `Syntax`, is not allowed in a proof from others"

end Qedmesh.Inert
