import Qedmesh.Goals.Question
import Qedmesh.Goals.Testing.Theory

/-! Tells Go of a goal's functions, so that it can look for lemmas about them. -/

namespace Qedmesh.Goals

initialize Answerers.register fun _ => pure [("theory", .of fun goal unnamed _ => Testing.theory goal unnamed)]

end Qedmesh.Goals
