import Qedmesh.Goals.Suspect

/-! Notes hypotheses that contradict each other or are not needed. Without this part, a proof has no notes. -/

namespace Qedmesh.Goals

initialize hooks.modify ({ · with notes := notesOn })

end Qedmesh.Goals
