import Qedmesh.Goals.Arith.Reify
import Qedmesh.Goals.Question

/-! Hands a goal to the arithmetic methods, which run in Go. -/

namespace Qedmesh.Goals
open Lean

initialize Answerers.register fun _ => pure [("arithmetic", fun site _ => toJson <$> site.run (Arith.reify site.goal))]

end Qedmesh.Goals
