import Qedmesh.Goals.Question
import Qedmesh.Goals.Testing.Statement

/-! Hands Go a goal to test. -/

namespace Qedmesh.Goals
open Lean Meta

initialize Answerers.register fun _ => do
  let writer ← IO.mkRef ({} : Testing.Writer)
  let state : Answerer := .of fun goal _ _ => do Testing.statement? writer (atLowestTypes (← closeGoal goal))
  let denied : Answerer := .of fun goal _ _ => do
    (← instantiateMVars (← goal.getType)).cleanupAnnotations.not?.bindM fun statement => do Testing.statement? (← IO.mkRef {}) statement
  return [
    ("denied statement", denied),
    ("first statement", fun site bounds => do writer.set {}; state site bounds),
    ("next statement", state)]

end Qedmesh.Goals
