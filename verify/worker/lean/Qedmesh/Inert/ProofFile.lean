import Qedmesh.Inert

/-!
Decides that a proof's file is inert as a whole, from the first command that is not the goal's.

A definition runs nothing. But it can stand in for one that the goal's file runs, or change what a literal means in
a tactic's settings. So once the file has a definition of its own, nothing may follow that evaluates a term.
-/

open Lean

namespace Qedmesh.Inert

/-- What the commands so far have done. -/
structure ProofFile where
  /-- The environment before the first command that defines anything. -/
  beforeDefinitions? : Option Environment := none
  /-- Whether one such command is not the goal's. Finding out means parsing the goal, and is seldom needed. -/
  hasOwnDefinition : Thunk Bool := .pure false

private def isMovable (command : Syntax) : Bool :=
  ["declaration", "attribute", "deriving", "set_option", "export", "notation", "mixfix", "syntax", "macro", "macro_rules"].any
    (command.getKind == .str `Lean.Parser.Command ·)

/-- Checks the next command, which was parsed in `env`. `isGoals` says whether the goal's file has it word for word:
a helper may move such a command down, unless that could change what it runs. -/
def ProofFile.admit (file : ProofFile) (env : Environment) (stx : Syntax) (isGoals : Thunk Bool) : Except Refusal ProofFile :=
  match check env stx with
  | .ok { defines, evaluated? } => do
    let file : ProofFile := if !defines then file else {
      beforeDefinitions? := file.beforeDefinitions?.getD env
      hasOwnDefinition := .mk fun _ => file.hasOwnDefinition.get || !isGoals.get }
    if let some setting := evaluated?.filter fun _ => file.hasOwnDefinition.get then
      throw { reason := s!"a value for `{setting}` is not allowed in a proof from others that has definitions of its own" }
    return file
  | .error refusal =>
    if !(isMovable stx && isGoals.get) then throw refusal
    else if file.hasOwnDefinition.get then
      throw { refusal with reason := s!"{refusal.reason}: put the proof's own definitions below this command of the goal's" }
    else pure file

/-- Checks what the file has left in `env`. Lean runs a constant of type `Syntax` as a tactic wherever a type names it
as an argument's default, and a proof can rewrite a type to say so. -/
def ProofFile.finish (file : ProofFile) (env : Environment) : Except String Unit := do
  let some before := file.beforeDefinitions? | return
  (ownConstants env).forM fun constant => do
    let name := constant.name
    if constant.type.isConstOf ``Syntax && !isDefaultTactic name && !before.contains name then
      throw s!"`{privateToUserName name}`, a constant of type `Syntax`, is not allowed in a proof from others"

end Qedmesh.Inert
