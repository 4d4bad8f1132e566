import Lean

/-!
All that differs between versions of Lean, or reaches so far into it that it well may. Where a definition has several
forms, the first that compiles is taken. A form that does nothing is allowed only where no verdict depends on it.
-/

open Lean

namespace Qedmesh

/-- Whether Lean compiles and runs the value of every setting of a tactic. Later only `linarith` does, for its `config`. -/
def compilesEverySetting : Bool := Lean.version.major == 4 && Lean.version.minor ≤ 30

/-- The constants that the current file has declared. -/
def ownConstants (env : Environment) : Array ConstantInfo :=
  env.toKernelEnv.constants.foldStage2 (fun own _ info => own.push info) #[]

/-- An environment in which `value` elaborates the nodes of a kind. -/
def withElaborator (table : KeyedDeclsAttribute α) (kind : SyntaxNodeKind) (value : α) (env : Environment) : Environment :=
  table.ext.addLocalEntry env { key := kind, declName := kind, value, isBuiltin := false }

/-- Runs `action` with the linters off, which only saves time. -/
def withoutLinters (action : IO α) : IO α := by
  first
  | exact do
      let linters ← Elab.Command.lintersRef.swap #[]
      try action finally Elab.Command.lintersRef.modify (linters ++ ·)
  | exact action

/-- A private constant of `Lean.Environment`. -/
local macro "hidden% " name:ident : term =>
  return mkCIdent (mkPrivateNameCore `Lean.Environment name.getId.eraseMacroScopes)

/-- What Lean has derived from the imports, by the type of its key. A Lean that keeps it elsewhere is left alone. -/
private def realized? (env : Environment) : Option (IO.Ref (NameMap NonScalar)) := by
  first
  | exact ((hidden% Lean.Environment.importRealizationCtx?) env).map (hidden% Lean.RealizationContext.realizeMapRef)
  | exact none

private initialize lastModule : IO.Ref Name ← IO.mkRef .anonymous

/-- Forgets the lemmas that were derived for another module. It must precede any work in `env`.

Lean derives lemmas about imported definitions on demand, and keeps them for the whole process. Some are private to
the module that asked first. Another module that asks gets them beside its own, which Lean meets with a panic. -/
def enterModule (env : Environment) : IO Unit := do
  if (← lastModule.swap env.mainModule) == env.mainModule then return
  (realized? env).forM fun realized =>
    realized.modify (·.filter fun key _ => privateToUserName key != `Lean.Environment.RealizeConstKey)

end Qedmesh
