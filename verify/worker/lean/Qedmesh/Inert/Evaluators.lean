import Qedmesh.Inert.Allowed

/-! Tells whether the repository's own syntax could run a term that it is given, by reading its elaborator. -/

open Lean Elab

namespace Qedmesh.Inert

private def isLeans (env : Environment) (name : Name) : Bool :=
  (env.getModuleIdxFor? name).any fun index => [`Init, `Std, `Lean].contains env.header.modules[index.toNat]!.module.getRoot

/-- Whether a name or a string in a program, such as a token of a quotation, speaks of running code. -/
private def isAlarming (word : String) : Bool :=
  forbiddenKeywords.contains word || forbiddenSettings.contains (.mkSimple word) ||
    ["native", "Native", "reduceBool", "ReduceBool", "bvDecide", "evalDecide", "runParserCategory"].any (word.contains ·)

/-- Whether a program, or one outside Lean that it calls, is unsafe, cannot be read, or names something alarming. Lean's
own ways to evaluate a term are all unsafe or alarming. -/
private partial def reachesEvaluator (env : Environment) (name : Name) : StateM NameHashSet Bool := do
  if (← get).contains name then return false
  modify (·.insert name)
  let some constant := env.find? name | return true
  if constant.isUnsafe || name == ``IO.Process.SpawnArgs.mk then return true
  if isLeans env name then return isAlarming name.toString
  match constant with
  | .defnInfo { value, .. } =>
    let quotesAlarming := (value.find? fun | .lit (.strVal word) => isAlarming word | _ => false).isSome
    if quotesAlarming || (Compiler.getImplementedBy? env name).isSome || isExtern env name then return true
    value.getUsedConstants.anyM (reachesEvaluator env)
  | .opaqueInfo _ => return !hasInitAttr env name
  | .axiomInfo _ => return true
  | _ => return false

/-- Whether an elaborator of the kind could compile and run a part of its goal. It errs towards yes. -/
def mayEvaluate (env : Environment) (kind : SyntaxNodeKind) : Bool :=
  let elaborators := (Term.termElabAttribute.getEntries env kind).map (·.declName) ++
    (Tactic.tacticElabAttribute.getEntries env kind).map (·.declName) ++
    (Command.commandElabAttribute.getEntries env kind).map (·.declName)
  let env := env.setExporting false
  Id.run <| (elaborators.anyM fun name => pure (isLeans env name) <||> reachesEvaluator env name).run' {}

end Qedmesh.Inert
