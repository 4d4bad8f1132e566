import Qedmesh.Goals.Describe
import Qedmesh.Goals.Describe.Terms
import Qedmesh.Goals.Question

/-! Describes a goal's variables, hypotheses and terms. Without this part, the search knows only the tactics that name none. -/

namespace Qedmesh.Goals
open Lean

initialize Answerers.register fun _ => pure [
  ("describe", .of describe),
  ("terms", .of fun goal _ _ => termsOf goal)]

end Qedmesh.Goals
