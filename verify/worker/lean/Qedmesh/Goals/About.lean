import Qedmesh.Claims
import Qedmesh.Inert
import Qedmesh.Goals.File

/-! A hole's goal as text: as a reader sees it, and as a theorem of its own. -/

namespace Qedmesh.Goals
open Lean Meta

/-- The closed statement of each of the hole's goals. -/
def Placed.claims (placed : Placed) : IO (Array Closed) :=
  placed.hole.sites.mapM fun site => site.run do
    let statement ← closeGoal site.goal
    return { statement, fingerprint := ← fingerprint statement }

def Placed.statement (placed : Placed) : IO Expr := return (Closed.join (← placed.claims)).statement

def Placed.site (placed : Placed) : IO Site := do
  (← placed.searchSites).head?.getDM (fail "the hole has no goal")

structure About where
  /-- The hypotheses and the target. -/
  state : String
  /-- A name for each variable and `let` of the closed statement, which is empty for a proof or an instance. -/
  binders : Array String
  /-- Whether Lean has yet to choose a universe in it, so that failing at one refutes nothing. -/
  unsettled : Bool
  deriving ToJson

private partial def binderNames (statement : Expr) (names : Array String := #[]) : MetaM (Array String) := do
  if let .letE name type value body _ := statement then
    return ← binderNames (body.instantiate1 value) (names.push (if ← isProp type then "" else toString name.eraseMacroScopes))
  let .forallE name type body info := statement | return names
  let shown := if info.isInstImplicit || (← isProp type) then "" else toString name.eraseMacroScopes
  withLocalDeclD name type fun x => binderNames (body.instantiate1 x) (names.push shown)

def Placed.about (placed : Placed) : IO About := do
  let states ← placed.hole.sites.mapM fun site => site.run (toString <$> ppGoal site.goal)
  let statement ← placed.statement
  return {
    state := "\n\n".intercalate states.toList
    binders := ← (← placed.site).run (binderNames (renameTerm id statement))
    unsettled := statement.hasLevelMVar }

/-- Ways to print a statement, the plainest first. -/
private def spellings : List (List Name) :=
  let typed := [`pp.numericTypes, `pp.coercions.types, `pp.funBinderTypes, `pp.proofs, `pp.deepTerms, `pp.fullNames]
  [[], [`pp.funBinderTypes, `pp.coercions.types], typed, `pp.explicit :: typed]

/-- The file up to the hole's command, and then the goal as an open theorem `name`, if Lean reads that back as the same. -/
def Placed.restate? (placed : Placed) (name : Name) (cancel : IO.CancelToken) : IO (Option String) := do
  let (site, before, type) := (← placed.site, placed.step.before, ← placed.statement)
  if type.hasLevelParam || type.hasLevelMVar || !type.getUsedConstants.all before.env.contains then return none
  let above := String.Pos.Raw.extract before.input.fileMap.source 0 before.parser.pos
  spellings.findSomeM? fun options => do
    let signature ← site.run <| withOptions (options.foldl (·.setBool · true)) do
      addDecl (.axiomDecl { name, levelParams := [], type, isUnsafe := false })
      return (← PrettyPrinter.ppSignature name).fmt.pretty (width := 90) (indent := 2)
    let text := s!"{above}theorem {signature} := by\n  sorry\n"
    let state := before.withText text
    let parsed := state.parse
    -- The names in it may be a peer's, and the user will build it.
    unless (Inert.check state.env parsed.stx).isOk && parsed.parser.pos == text.rawEndPos do return none
    let step ← state.run parsed cancel
    let some stated := step.after.env.find? name | return none
    let same := !step.messages.any isError && Kernel.isDefEqGuarded step.after.env {} stated.type type
    return if same then some text else none

end Qedmesh.Goals
