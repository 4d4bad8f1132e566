import Lean

/-!
Lean derives lemmas about imported definitions on demand, and keeps them for the whole process. Some are private to
the module that asked first. Another module that asks gets them beside its own, which Lean meets with a panic.
-/

open Lean

namespace Qedmesh

/-- A private constant of `Lean.Environment`. -/
local macro "hidden% " name:ident : term =>
  return mkCIdent (mkPrivateNameCore `Lean.Environment name.getId.eraseMacroScopes)

/-- What Lean has derived from the imports, by the type of its key. A Lean that keeps it elsewhere is left alone. -/
private def realized? (env : Environment) : Option (IO.Ref (NameMap NonScalar)) := by
  first
  | exact ((hidden% Lean.Environment.importRealizationCtx?) env).map (hidden% Lean.RealizationContext.realizeMapRef)
  | exact none

private initialize lastModule : IO.Ref Name ← IO.mkRef .anonymous

/-- Forgets the lemmas that were derived for another module. It must precede any work in `env`. -/
def enterModule (env : Environment) : IO Unit := do
  if (← lastModule.swap env.mainModule) == env.mainModule then return
  (realized? env).forM fun realized =>
    realized.modify (·.filter fun key _ => privateToUserName key != `Lean.Environment.RealizeConstKey)

end Qedmesh
