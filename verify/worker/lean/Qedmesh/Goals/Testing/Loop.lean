import Qedmesh.Goals.Site
import Qedmesh.Goals.Testing.Invariants

/-! Reads a goal as a claim about the result of a loop: a recursive function of the project's, started at some values. -/

namespace Qedmesh.Goals.Testing
open Lean Meta

/-- Go's `eval.Loop` and `prover.loop` document each field. -/
structure Loop where
  statement : Statement
  function : String
  arity : Nat
  changing : Array Nat
  binders : Array String
  initial : Array String
  call : String
  claim : String
  guesses : Array String
  opened : Array String
  definitions : Array String
  deriving ToJson

private def isOwn (name : Name) : MetaM Bool := do
  let env ← getEnv
  return !isStock env name && env.find? name matches some (.defnInfo _) && !(← isMatcher name) && !(← isInstance name) && !env.isProjectionFn name

private def isLoop (name : Name) : MetaM Bool := isOwn name <&&> isRecursiveDefinition name

/-- Whether a constant is a loop, or calls one. -/
private partial def reachesLoop (name : Name) (depth : Nat := 3) : MetaM Bool := do
  unless ← isOwn name do return false
  isLoop name <||> pure (depth > 0) <&&> (symbolsIn (← getEnv) (← getConstInfo name).value!).anyM (reachesLoop · (depth - 1))

/-- Expands the `let`s of a term, and the wanted definitions that are not recursive. The state lists those. -/
private def expand (wanted : Expr → MetaM Bool) (e : Expr) : StateRefT (Array Name) MetaM Expr :=
  Meta.transform e (skipConstInApp := true) (pre := fun e => do
    if let .letE _ _ value body _ := e then return .visit (body.instantiate1 value)
    if e.isHeadBetaTarget then return .visit e.headBeta
    if let .mdata _ inner := e then return .visit inner
    let some name := e.getAppFn.constName? | return .continue
    unless (← isOwn name) && !(← isRecursiveDefinition name) && (← wanted e) do return .continue
    modify fun names => if names.contains name then names else names.push name
    return (← unfolded? e).elim .continue .visit)

/-- Keeps, of each `if` around a call, the branch that holds it. The state lists the conditions that lead there. -/
private def branchTo (call : Expr) (e : Expr) : StateRefT (Array Expr) MetaM Expr :=
  Core.transform e (pre := fun e => do
    let (``ite, #[_, condition, _, yes, no]) := e.getAppFnArgs | return .continue
    if condition.hasLooseBVars || call.occurs condition || call.occurs yes == call.occurs no then return .continue
    modify (·.push (if call.occurs yes then condition else mkNot condition))
    return .visit (if call.occurs yes then yes else no))

/-- The places of the arguments that a recursive call changes. -/
private def changingIn (call : Expr) : MetaM (Array Nat) := do
  forallBoundedTelescope (← inferType call.getAppFn) call.getAppNumArgs fun parameters _ => do
    let some body ← unfolded? (mkAppN call.getAppFn parameters) | return #[]
    return (Array.range parameters.size).filter fun i => Option.isSome <| body.find? fun part =>
      part.isAppOfArity call.getAppFn.constName! parameters.size && part.getArg! i != parameters[i]!

private def parameterNames : Expr → List Name
  | .forallE name type body _ => (if !name.hasMacroScopes then name else if type.isConstOf ``Nat then `i else `acc) :: parameterNames body
  | _ => []

private def withState (names : List Name) (values : List Expr) (next : Array Expr → MetaM α) (state : Array Expr := #[]) : MetaM α :=
  match names, values with
  | name :: names, value :: values => do
    withLocalDeclD ((← getLCtx).getUnusedName name) (← inferType value) fun x => withState names values next (state.push x)
  | _, _ => next state

private def maxGuesses : Nat := 150

def loop? (goal : MVarId) : MetaM (Option Loop) := goal.withContext do
  let written (names : Array Name) := names.mapM fun name => toString <$> unresolveNameGlobalAvoidingLocals name
  let isCode (e : Expr) : MetaM Bool := notM (isProp e) <&&> reachesLoop e.getAppFn.constName!
  let (target, opened) ← (expand isCode (← instantiateMVars (← goal.getType))).run #[]
  let calls ← (← closedParts target (·.getAppFn.isConst)).filterM fun call => do
    isLoop call.getAppFn.constName! <&&> return !(← whnfR (← inferType call)).isForall
  let some (first, changing) ← calls.findSomeM? fun call => do
      let changing ← changingIn call
      return if changing.any fun i => !(call.getArg! i).isFVar then some (call, changing) else none
    | return none
  let (target, conditions) ← (branchTo first target).run #[]
  let wanted ← kabstract target first
  let (arguments, names) := (first.getAppArgs, (parameterNames (← inferType first.getAppFn)).toArray)
  let initial := changing.map (arguments[·]!)
  withState (changing.map (names.getD · `x)).toList initial.toList fun state => do
    let call := mkAppN first.getAppFn ((changing.zip state).foldl (fun all (i, x) => all.set! i x) arguments)
    let claim := wanted.instantiate1 call
    check claim
    let expandAll := expand fun _ => pure true
    let hypotheses ← (← getPropHyps).mapM fun h => do instantiateMVars (← h.getType)
    let (expanded, definitions) ← ((#[(← unfolded? call).getD call, claim] ++ hypotheses).mapM expandAll).run #[]
    let (body, plain) := (expanded[0]!, expanded[1]!)
    let guessed ← withLocalDeclD `result (← inferType call) fun result => do
      let (plain, _) ← (expandAll (wanted.instantiate1 result)).run #[]
      guesses { state, initial, body, result, wanted := plain.replaceFVar result
                fixed := (Array.range arguments.size).filter (!changing.contains ·) |>.map (arguments[·]!) }
    let guessed : Array (Expr × String) ← ((conditions ++ guessed).take maxGuesses).filterMapM fun guess => do
      let text ← source guess
      return if text.isEmpty then none else some (guess, text)
    let parts ← (#[← mkEq call call, claim] ++ guessed.map (·.1)).mapM (mkForallFVars state ·)
    let all ← mkForallFVars (← relevantLocals goal) (parts.foldr mkAnd (mkConst ``True) |> mkAnd (← mkEq first first))
    let some statement ← statement? (← IO.mkRef ({} : Writer)) (atLowestTypes (← instantiateMVars all)) | return none
    let others ← (symbolsIn (← getEnv) plain).filterM fun name => pure (!call.isAppOf name) <&&> isLoop name
    return some {
      statement, changing, function := toString first.getAppFn.constName!, arity := arguments.size
      binders := ← state.mapM fun x => return s!"({← source x} : {← source (← inferType x)})"
      initial := ← initial.mapM source, call := ← source call, claim := ← source claim, guesses := guessed.map (·.2)
      opened := ← written opened, definitions := ← written (definitions ++ others) }

end Qedmesh.Goals.Testing
