import Lean.Environment

/-! The one call into the kernel, whose arguments differ between versions of Lean. -/

open Lean

namespace Qedmesh

/-- Checks a declaration and adds it. Heartbeats are unlimited, for Go limits time. -/
def addToKernel (env : Kernel.Environment) (declaration : Declaration) (cancel : IO.CancelToken) :
    Except Kernel.Exception Kernel.Environment := by
  first
  | exact env.addDeclCore (maxHeartbeats := 0) (maxRecDepth := 100000) declaration (some cancel)
  | exact env.addDeclCore (maxHeartbeats := 0) declaration (some cancel)

end Qedmesh
