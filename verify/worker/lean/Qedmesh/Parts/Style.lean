import Qedmesh.Goals.Remarks
import Qedmesh.Goals.Wrap

/-! Breaks a proof's long lines, and says what else could be better in it. Without this part, proofs stay as they are found. -/

namespace Qedmesh.Goals

initialize hooks.modify ({ · with wrap, remarks := remarksOn })

end Qedmesh.Goals
