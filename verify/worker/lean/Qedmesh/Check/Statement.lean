import Qedmesh.Axioms
import Qedmesh.Declarations

/-! Finds what a goal's statement rests on that no proof's file could make good. -/

open Lean Meta

namespace Qedmesh.Check

def restsOnSorry (env : Environment) (term : Expr) : Bool := (Axioms.under env term.getUsedConstants).contains ``sorryAx

/-- Names a type, or an import's definition, that gives a term a `sorry`. The proof's file may fill one in a proof of its own:
by proof irrelevance, that leaves the statement as it is. One that fills in data proves another statement. -/
private partial def unfillableIn (term : Expr) : ExceptT String (StateRefT NameHashSet MetaM) Unit :=
  discard <| Meta.transform term (pre := fun e => do
    let env ← getEnv
    if !restsOnSorry env e || (← isProof e) then return .done e
    let .const name _ := e | return .continue
    unless name == ``sorryAx || (← get).contains name do
      modify (·.insert name)
      let some (.defnInfo { type, value, .. }) := guard (!env.isImportedConst name) *> env.find? name
        | throwThe String (toString (privateToUserName name))
      [type, value].forM unfillableIn
    return .done e)

/-- Why no proof of a statement could be accepted, if that is so. -/
def statementFault? (env : Environment) (statement : Expr) : IO (Option String) := do
  if let refused@(_ :: _) ← Axioms.refused env statement.getUsedConstants then
    return Axioms.explain "its statement" (← Axioms.named.get) refused
  unless restsOnSorry env statement do return none
  let context : Core.Context := { fileName := "", fileMap := default, maxHeartbeats := 0, maxRecDepth := 100000 }
  match (← ((unfillableIn statement).run.run' {}).run'.toIO context { env := env.setExporting false }).1 with
  | .ok () => return none
  | .error name => return s!"its statement rests on a `sorry` in {name}: fill that in first"

end Qedmesh.Check
