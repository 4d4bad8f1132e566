import Qedmesh.Goals.Question
import Qedmesh.Goals.Symbols

/-! Shows a goal at which a search is stuck, with whatever in it is known to stand in the way of any proof. -/

namespace Qedmesh.Goals
open Lean Meta

private structure Stuck where
  state : String
  obstacles : Array String
  deriving ToJson

/-- Why no proof can look inside a constant, if that is so. -/
private def whyClosed? (name : Name) : MetaM (Option String) := do
  let env ← getEnv
  let some info := env.find? name | return none
  if ← isProp info.type then return none
  let shown := s!"`{userName name}`"
  match info with
  | .axiomInfo _ =>
    if name == ``Classical.choice || name == ``sorryAx then return none
    if getOriginalConstKind? env name matches some .axiom then return s!"{shown} is an axiom, so it has no definition to unfold"
    if isStock env name then return none -- a library has lemmas for what it hides
    return s!"the body of {shown} is hidden in its module: mark it `@[expose]`, or use `import all`"
  | .opaqueInfo _ =>
    if (env.find? (name ++ `_impl)).any (·.isUnsafe) || (Compiler.getImplementedBy? env name).any (·.getPrefix == name) || env.contains (Compiler.mkUnsafeRecName name) then
      return s!"{shown} is `partial`, so no proof can unfold it: define it with `termination_by` or `partial_fixpoint`"
    return s!"{shown} is `opaque`, so no proof can unfold it"
  | _ => return none

/-- The obstacles among `names`, and under those that are the project's definitions or are instances. -/
private partial def closedUnder (names : List Name) (seen : NameSet := {}) (found : Array String := #[]) : MetaM (Array String) := do
  let name :: rest := names | return found
  if seen.contains name || seen.size > 500 then return ← closedUnder rest seen found
  let env ← getEnv
  let looksInside := !isStock env name || (← isInstance name)
  let inside := match env.find? name with
    | some (.defnInfo definition) => if looksInside then definition.value.getUsedConstants.toList else []
    | _ => []
  closedUnder (rest ++ inside) (seen.insert name) (found ++ (← whyClosed? name).toArray)

/-- Classes of operations, each with the class that holds their laws, and the operation as it is written. -/
private def laws : List (Name × Name × String) := [
  (``BEq, ``LawfulBEq, "`==`"), (``Monad, ``LawfulMonad, "`>>=`"), (``Ord, `Std.TransOrd, "`compare`"),
  (``LE, `Std.IsPreorder, "`≤`"), (``Hashable, `LawfulHashable, "`hash`")]

/-- Says so if `provider` is an instance of operations, and nothing gives or assumes their laws. -/
private def lacksLaws? (provider : Expr) (assumptions : Array Expr) : MetaM (Option String) := do
  let type ← inferType provider
  let some (_, lawful, operation) := laws.find? (type.isAppOfArity ·.1 1) | return none
  -- A project's own order has its laws as theorems, and those of a variable may be hypotheses.
  if lawful == `Std.IsPreorder && (!provider.isFVar || assumptions.any (provider.occurs ·)) then return none
  try
    let wanted ← mkAppOptM lawful (#[some type.appArg!] ++ .replicate ((← getConstInfo lawful).type.getNumHeadForalls - 1) none)
    if (← synthInstance? wanted).isSome then return none
    return s!"there is no instance `{← ppExpr wanted}`, so nothing is known of {operation}"
  catch _ => return none

private def obstacles (goal : MVarId) : MetaM (Array String) := goal.withContext do
  let env ← getEnv
  let statements ← statementsOf goal
  let constants := (statements.flatMap (·.getUsedConstants)).toList.eraseDups
  let assumed := (← getLocalInstances).map (·.fvar) |>.filter fun provider => statements.any (provider.occurs ·)
  let own ← (← constants.filterM fun name => pure (!isStock env name) <&&> isInstance name).mapM mkConstWithFreshMVarLevels
  return (← closedUnder constants) ++ (← (assumed ++ own).filterMapM (lacksLaws? · (statements.drop 1)))

initialize Answerers.register fun _ => pure [("stuck", fun site bounds => do
  let (stuck, _) ← site.within bounds do
    return { state := toString (← ppGoal site.goal), obstacles := ← obstacles site.goal : Stuck }
  return toJson (← IO.ofExcept stuck))]

end Qedmesh.Goals
