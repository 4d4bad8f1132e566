import Qedmesh.Export
import Qedmesh.Goals.File
import Qedmesh.Goals.Uses

/-! The open theorems that a proof uses. Whether it may is for Go and the judge to say. -/

namespace Qedmesh.Goals
open Lean

/-- A theorem whose own proof holds a `sorry`. -/
structure OpenTheorem where
  module : Name
  declaration : Name
  deriving ToJson

def OpenTheorem.named (env : Environment) (name : Name) : OpenTheorem where
  module := (env.getModuleIdxFor? name).elim env.mainModule (env.header.modules[·.toNat]!.module)
  declaration := userName name

/-- The open theorems under a proof, also by way of finished ones. -/
def openTheorems (proof : Expr) : CoreM (Array Name) := do
  let taints : Taints ← IO.mkRef {}
  return (← proof.getUsedConstants.toList.flatMapM taints.under).eraseDups.toArray

/-- A theorem above the hole, with its proof, as a given for a certificate that was made while it was open. -/
def Placed.finishedLemma? (placed : Placed) (declaration : Name) : IO (Option Certificate) := do
  let env := placed.step.before.env
  let some (.thmInfo v) := [declaration, mkPrivateName env declaration].findSome? env.toKernelEnv.find? | return none
  Certificate.ofGoal env v.levelParams v.type v.value

end Qedmesh.Goals
