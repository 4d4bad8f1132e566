import Qedmesh.Goals.Hooks
import Qedmesh.Goals.Library
import Qedmesh.Goals.Question

/-! Ranks the lemmas that may help with a goal. -/

namespace Qedmesh.Goals
open Lean

initialize hooks.modify ({ · with
  index := fun base request => if request.save then (Index.ofImports base).save request.path else Index.adopt request.path })

initialize Answerers.register fun root => do
  let loaded ← IO.mkRef (none : Option Library)
  let load : IO Library := do
    let library ← (← loaded.get).getDM (Library.load root.context.env)
    loaded.set library
    return library
  let premises : Answerer := fun site bounds => do
    let library ← load
    Answerer.of (fun goal _ declaration => do
      let (premises, grown) ← library.premises goal declaration
      loaded.set grown
      return premises) site bounds
  return [("index", fun _ _ => load *> pure (toJson true)), ("premises", premises)]

end Qedmesh.Goals
