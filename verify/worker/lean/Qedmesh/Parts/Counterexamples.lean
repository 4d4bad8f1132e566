import Qedmesh.Goals.Arith.Falsify
import Qedmesh.Goals.Question

/-! Looks for values at which a goal is false. -/

namespace Qedmesh.Goals
open Lean

/-- A counterexample to what the goal denies. -/
private def counterexample (effort : Arith.Effort) : Answerer := fun site _ => do
  -- The kernel counts its heartbeats by the task, and only a new one starts at zero.
  let task ← IO.asTask <| site.run do
    (← instantiateMVars (← site.goal.getType)).cleanupAnnotations.not?.bindM (Arith.falsify · effort)
  return toJson (← IO.ofExcept (← IO.wait task))

initialize Answerers.register fun _ => pure [
  ("small counterexample", counterexample { heartbeats := 60, reach := 4, guesses := false }),
  ("counterexample", counterexample { heartbeats := 1500, reach := 40, guesses := true })]

end Qedmesh.Goals
