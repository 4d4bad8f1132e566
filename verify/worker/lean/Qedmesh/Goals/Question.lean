import Qedmesh.Goals.Symbols
import Qedmesh.Goals.Try

/-! Questions about a state of a search. The optional parts answer them, and one that nobody answers is an error. -/

namespace Qedmesh.Goals
open Lean Meta

/-- Answers one kind of question about the state at a site. -/
abbrev Answerer := Site → Bounds → IO Json

/-- Makes a part's answerers, by question, for a search that starts at `root`. -/
abbrev Answerers := (root : Site) → IO (List (String × Answerer))

initialize registered : IO.Ref (List Answerers) ← IO.mkRef []

def Answerers.register (answerers : Answerers) : IO Unit := registered.modify (answerers :: ·)

/-- Those of all the parts in this program. -/
def Answerers.all : Answerers := fun root => do (← registered.get).flatMapM (· root)

private def preferredOption : Name := `qedmesh.preferred

/-- The site, with the full names of some lemmas for its answerers to rank first. -/
def Site.preferring (site : Site) (lemmas : Array String) : Site :=
  { site with context.options := site.context.options.set preferredOption ("\n".intercalate lemmas.toList) }

/-- Those of the preferred lemmas that are declared here. -/
def preferredLemmas : MetaM (Array Name) := do
  let env ← getEnv
  let names := (((← getOptions).get preferredOption "").splitOn "\n").toArray.map (·.toName)
  return names.filterMap fun name => if name.isAnonymous then none else [name, mkPrivateName env name].find? env.contains

/-- Names the locals that source cannot refer to, and lists those names as `rename_i` would take them. -/
def nameLocals (goal : MVarId) : MetaM (MVarId × Array String) := goal.withContext do
  let mut context ← getLCtx
  let mut given := #[]
  for decl in shownLocals context do
    unless isNameable context decl do
      let base := decl.userName.eraseMacroScopes
      let stem := if (← isProp decl.type) && !base.toString.startsWith "ih" then `h else if base.isAtomic && !base.isInternal then base else `x
      let name := context.getUnusedName stem
      context := context.setUserName decl.fvarId name
      given := given.push (← spell name)
  if given.isEmpty then return (goal, #[])
  return ((← mkFreshExprMVarAt context (← getLocalInstances) (← goal.getType) .syntheticOpaque).mvarId!, given)

/-- Runs `answer` on the goal with its locals named. It also gets the new names, and the name of the declaration. -/
def Answerer.of [ToJson α] (answer : MVarId → Array String → Name → MetaM α) : Answerer := fun site bounds => do
  let (answered, _) ← site.within bounds do
    let (goal, unnamed) ← nameLocals site.goal
    answer goal unnamed (site.context.parentDecl?.getD .anonymous)
  return toJson (← IO.ofExcept answered)

end Qedmesh.Goals
