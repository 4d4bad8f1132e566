import Qedmesh.Goals.Question
import Qedmesh.Goals.Testing.Helpers
import Qedmesh.Goals.Testing.Theory

/-! Tells Go of a goal's functions, so that it can look for lemmas about them. -/

namespace Qedmesh.Goals

initialize Answerers.register fun _ => pure [
  ("theory", .of fun goal unnamed _ => Testing.theory goal unnamed),
  ("loop", .of fun goal _ _ => Testing.loop? goal),
  ("helpers", .of fun goal _ _ => Testing.helperFacts goal)]

end Qedmesh.Goals
