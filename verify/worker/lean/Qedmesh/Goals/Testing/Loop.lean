import Qedmesh.Goals.Site
import Qedmesh.Goals.Testing.Invariants

/-! Reads a goal as a claim about the result of a loop: a fold, a `for` loop or a recursive function of the project's, started at some values. -/

namespace Qedmesh.Goals.Testing
open Lean Meta

/-- Go's `eval.Loop` and `prover.loop` document each field. -/
structure Loop where
  statement : Statement
  function : String
  arity : Nat
  changing : Array Nat
  framed : Bool
  whole : String
  binders : Array String
  state : Array String
  walk : Array String
  step : String
  branches : Array String
  symbols : Array String
  initial : Array String
  call : String
  claim : String
  guesses : Array String
  opened : Array String
  definitions : Array String
  deriving ToJson

def isOwn (name : Name) : MetaM Bool := do
  let env ← getEnv
  return !isStock env name && env.find? name matches some (.defnInfo _) && !(← isMatcher name) && !(← isInstance name) && !env.isProjectionFn name

private def isLoop (name : Name) : MetaM Bool := isOwn name <&&> isRecursiveDefinition name

/-- Whether a constant is a loop, or calls one. -/
private partial def reachesLoop (name : Name) (depth : Nat := 3) : MetaM Bool := do
  unless ← isOwn name do return name == ``List.foldl || name == ``ForIn.forIn
  isLoop name <||> pure (depth > 0) <&&> (symbolsIn (← getEnv) (← getConstInfo name).value!).anyM (reachesLoop · (depth - 1))

/-- Expands the `let`s of a term, and the wanted definitions that are not recursive. The state lists those. -/
def expand (wanted : Expr → MetaM Bool) (e : Expr) : StateRefT (Array Name) MetaM Expr :=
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

def parameterNames : Expr → List Name
  | .forallE name type body _ => (if !name.hasMacroScopes then name else if type.isConstOf ``Nat then `i else if type.isAppOf ``List then `xs else `x) :: parameterNames body
  | _ => []

/-- Runs `next` on new locals of these types, under names that shadow nothing. -/
def withState (names : List Name) (types : List Expr) (next : Array Expr → MetaM α) (state : Array Expr := #[]) : MetaM α :=
  match names, types with
  | name :: names, type :: types => do
    withLocalDeclD ((← getLCtx).getUnusedName name) type fun x => withState names types next (state.push x)
  | _, _ => next state

/-- A call of a loop, and the places of the arguments that make up its state. -/
private structure Start where
  call : Expr
  changing : Array Nat
  /-- The function whose calls are the rounds, and the places of the state among its arguments. -/
  function : Name
  arity : Nat
  watched : Array Nat

/-- Reads a term as a loop that an induction on the goal's own variables would not follow. -/
private def start? (call : Expr) : MetaM (Option Start) := do
  let (function, arguments) := call.getAppFnArgs
  if function == ``List.foldl && arguments.size == 5 then return some { call, changing := #[3, 4], function, arity := 5, watched := #[3, 4] }
  if function == ``ForIn.forIn && arguments.size == 8 && arguments[0]!.isConstOf ``Id && arguments[1]!.isAppOf ``List then
    return some { call, changing := #[5, 6], function := ``List.forIn'.loop, arity := 9, watched := #[6, 7] }
  if !(← isLoop function) || (← whnfR (← inferType call)).isForall then return none
  let changing ← changingIn call
  let isParticular (argument : Expr) := !argument.isFVar || (arguments.filter argument.occurs).size > 1
  if !changing.any (isParticular arguments[·]!) || (← changing.anyM (isProof arguments[·]!)) then return none
  return some { call, changing, function, arity := arguments.size, watched := changing }

/-- The body of a loop in a state, with its `let`s and decided `match`es reduced. -/
def bodyOf (call : Expr) : MetaM Expr := do
  Meta.transform ((← unfolded? call).getD call) (pre := fun e => do
    if let .letE _ _ value body _ := e then return .visit (body.instantiate1 value)
    if e.isHeadBetaTarget then return .visit e.headBeta
    let .reduced next ← reduceMatcher? e | return .continue
    return .visit next)

/-- Runs `next` on the loop's body. If each round takes the head off a list in the state, it is also told of that. -/
private def withBody (start : Start) (call : Expr) (next : Expr → Option Walk → MetaM α) : MetaM α := do
  let arguments := call.getAppArgs
  let some place ← start.changing.reverse.findM? fun i => do pure ((← whnfR (← inferType arguments[i]!)).isAppOf ``List) <&&> walks i
    | next (← bodyOf call) none
  withWalk place fun body walk => next body walk
where
  withWalk {β : Type} (place : Nat) (next : Expr → Walk → MetaM β) : MetaM β := do
    let (arguments, context) := (call.getAppArgs, ← getLCtx)
    let rest := arguments[place]!
    let type ← whnfR (← inferType rest)
    withLocalDeclD (context.getUnusedName `done) type fun done => withLocalDeclD (context.getUnusedName `x) type.appArg! fun x => do
      let body ← if start.function == ``List.foldl then pure (arguments[2]!.beta #[arguments[3]!, x])
        else if call.isAppOf ``ForIn.forIn then pure (arguments[7]!.beta #[x, arguments[6]!])
        else bodyOf (mkAppN call.getAppFn (arguments.set! place (← mkAppM ``List.cons #[x, rest])))
      next body { whole := start.call.getArg! place, done, rest, next := x }
  walks (place : Nat) : MetaM Bool := do
    if call.isAppOf ``ForIn.forIn then return place == 5
    if start.function == ``List.foldl then return place == 4
    withWalk place fun body walk =>
      return (body.find? fun part => part.isAppOfArity start.function start.arity && part.getArg! place != walk.rest).isNone

private def maxGuesses : Nat := 150

def loop? (goal : MVarId) : MetaM (Option Loop) := goal.withContext do
  let env ← getEnv
  let written (names : Array Name) := names.mapM spellShortest
  let isCode (e : Expr) : MetaM Bool := notM (isProp e) <&&> reachesLoop e.getAppFn.constName!
  let (target, opened) ← (expand isCode (← instantiateMVars (← goal.getType))).run #[]
  let (own, stock) := (← (← closedParts target (·.getAppFn.isConst)).filterMapM start?).partition (!isStock env ·.function)
  let some start := (own ++ stock)[0]? | return none
  let (target, conditions) ← (branchTo start.call target).run #[]
  let wanted ← kabstract target start.call
  let (arguments, names) := (start.call.getAppArgs, (parameterNames (← inferType start.call.getAppFn)).toArray)
  let initial := start.changing.map (arguments[·]!)
  let names := if !isStock env start.function then start.changing.map (names.getD · `x) else if start.call.isAppOf ``List.foldl then #[`acc, `rest] else #[`rest, `acc]
  withState names.toList (← initial.toList.mapM inferType) fun state => do
    let call := mkAppN start.call.getAppFn ((start.changing.zip state).foldl (fun all (i, x) => all.set! i x) arguments)
    let claim := wanted.instantiate1 call
    check claim
    withBody start call fun body walk? => do
      let expandAll := expand fun _ => pure true
      let hypotheses ← (← getPropHyps).mapM fun h => do instantiateMVars (← h.getType)
      let (expanded, definitions) ← ((#[body, claim] ++ hypotheses).mapM expandAll).run #[]
      let resultType ← inferType call
      let guessed ← withLocalDeclD `result (if resultType.isAppOf ``Id then resultType.appArg! else resultType) fun result => do
        let (plain, _) ← (expandAll (wanted.instantiate1 result)).run #[]
        let plain := plain.replace fun part => if part.isAppOfArity ``Id.run 2 && part.appArg! == result then result else none
        let fixed := (Array.range arguments.size).filter (!start.changing.contains ·) |>.map (arguments[·]!)
        guesses { state, initial, body := expanded[0]!, result, wanted := plain.replaceFVar result, walk?, fixed }
      let frame ← walk?.toArray.mapM fun walk => do mkEq walk.whole (← mkAppM ``HAppend.hAppend #[walk.done, walk.rest])
      let guessed : Array (Expr × String) ← ((frame ++ conditions ++ guessed).take maxGuesses).filterMapM fun guess => do
        let text ← source guess
        return if text.isEmpty then none else some (guess, text)
      -- What the loop has been through is no part of its state, so the tests work it out.
      let evaluable (claim : Expr) : MetaM Expr := walk?.elim (pure claim) fun { whole, done, rest, .. } => do
        let count := mkNatSub (← mkAppM ``List.length #[whole]) (← mkAppM ``List.length #[rest])
        return claim.replaceFVar done (← mkAppM ``List.take #[count, whole])
      let parts ← (#[← mkEq call call, claim] ++ guessed.map (·.1)).mapM fun part => do mkForallFVars state (← evaluable part)
      let all ← mkForallFVars (← relevantLocals goal) (parts.foldr mkAnd (mkConst ``True) |> mkAnd (← mkEq start.call start.call))
      let some statement ← statement? (← IO.mkRef ({} : Writer)) (atLowestTypes (← instantiateMVars all)) | return none
      let others ← (expanded.foldl (fun found e => symbolsIn env e found) #[]).filterM fun name => pure (name != start.function) <&&> isLoop name
      let branches ← if call.isAppOf ``ForIn.forIn then closedParts body (·.isIte) else pure #[]
      return some {
        branches := ← (branches.take 3).mapM (source <| ·.getArg! 1)
        statement, changing := start.watched, function := toString start.function, arity := start.arity
        framed := walk?.isSome, whole := (walk?.bind (·.whole.getAppFn.constName?)).elim "" toString
        binders := ← (state ++ (walk?.map (·.done)).toArray).mapM fun x => return s!"({← source x} : {← source (← inferType x)})"
        state := ← state.mapM source, initial := ← initial.mapM source, call := ← source call, claim := ← source claim, guesses := guessed.map (·.2)
        walk := ← walk?.toArray.flatMapM fun walk => #[walk.done, walk.next, walk.rest].mapM source
        step := (← written #[if call.isAppOf ``ForIn.forIn then ``List.forIn_cons else if call.isAppOf ``List.foldl then ``List.foldl_cons else start.function])[0]!
        opened := ← written opened, definitions := ← written (definitions ++ others)
        symbols := ((expanded.foldl (fun found e => symbolsIn env e found) #[]).filter (isStock env)).map toString }

end Qedmesh.Goals.Testing
