import Qedmesh.Goals.Testing.Loop

/-! Guesses what the project's functions in a goal do, in the words of Lean's library and of the goal. Go keeps what tests bear out. -/

namespace Qedmesh.Goals.Testing
open Lean Meta

/-- Go's `prover.helperFact` documents each field. -/
structure HelperFact where
  statement : Statement
  name : String
  signature : String
  call : String
  function : String
  recursive : Bool
  complete : Bool
  definitions : Array String
  deriving ToJson

/-- A claim about a call. -/
private structure Guess where
  /-- What its name says beside the function's. -/
  topic : String
  claim : Expr
  /-- Whether it says all that there is to know of the call. -/
  complete : Bool := false

private def maxFunctions : Nat := 6
private def maxFacts : Nat := 48

/-- Adds the project's functions in `e`, at their types and instances, each after those that it calls. -/
private partial def collect (e : Expr) : StateRefT (Array Name × Array Expr) MetaM Unit := do
  let calls ← IO.mkRef #[]
  e.forEach fun part => do if part.getAppFn.isConst then calls.modify (·.push part)
  for call in ← calls.get do
    let name := call.getAppFn.constName!
    if (← get).1.contains name || !(← isOwn name) then continue
    let implicit := ((← getFunInfo call.getAppFn).paramInfo.takeWhile (!·.isExplicit)).size
    let function := mkAppN call.getAppFn (call.getAppArgs.take implicit)
    if function.hasLooseBVars || call.getAppNumArgs < implicit then continue
    modify fun (seen, found) => (seen.push name, found)
    (← unfolded? function).forM collect
    modify fun (seen, found) => (seen, found.push function)

/-- Those of the terms that can be built. -/
private def built (terms : Array (MetaM Expr)) : MetaM (Array Expr) := terms.filterMapM fun term => observing? term

private def ofType (type : Expr) (terms : Array Expr) : MetaM (Array Expr) :=
  terms.filterM fun term => do withReducible (isDefEq (← inferType term) type)

/-- Plain terms over a function's parameters, one of which may be, or be like, its result. -/
private def plainTerms (parameters : Array Expr) (result : Expr) : MetaM (Array Expr) := do
  let lists ← parameters.filterM fun x => return (← whnfR (← inferType x)).isAppOf ``List
  let append (a b : Expr) := mkAppM ``HAppend.hAppend #[a, b]
  let mut terms := parameters
  for list in lists do
    let entries ← ofType (← whnfR (← inferType list)).appArg! parameters
    let mut measures ← built (#[``List.length, ``List.sum, ``List.reverse].map (mkAppM · #[list]))
    for x in entries do
      measures := measures ++ (← built #[mkAppM ``List.count #[x, list], mkAppM ``List.contains #[list, x], mkAppM ``List.cons #[x, list], mkAppM ``List.erase #[list, x],
        do mkAppM ``List.replicate #[← mkAppM ``List.count #[x, list], x]])
    measures ← ofType result measures
    terms := terms ++ measures
    for other in ← ofType result (parameters.erase list) do
      terms := terms ++ (← built ((measures.push list).flatMap fun m => #[append m other, mkAppM ``HAdd.hAdd #[other, m]]))
    for other in lists.erase list do
      terms := terms ++ (← built #[mkAppM ``List.isSublist #[list, other], mkAppM ``List.isPrefixOf #[list, other]])
  if let some (.inductInfo type) := result.getAppFn.constName?.bind (← getEnv).find? then
    unless isStock (← getEnv) type.name do terms := terms ++ (← built (type.ctors.toArray.map (mkAppM · parameters)))
  ofType result terms

/-- The calls in `statements` that look at a value of a type, as functions of that value, with their names. -/
private def observers (statements : Array Expr) (type : Expr) (own : Name) : MetaM (Array (String × Expr)) := do
  let env ← getEnv
  let mut found := #[]
  for term in termsIn env statements do
    let .const name@(.str _ last) _ := term.getAppFn | continue
    unless name != own && ((← isOwn name) || [``List.Pairwise, ``List.Nodup, ``List.sum].contains name) do continue
    if (← ofType type #[term]).size > 0 || (← term.getAppArgs.anyM (isProof ·)) then continue
    for argument in ← ofType type term.getAppArgs do
      let observer := (last.decapitalize, mkLambda `x .default type (← kabstract term argument))
      unless found.contains observer do found := found.push observer
  return found.take 3

/-- What a function's body tests of `index`, without calling the function, the outermost first. -/
private def testsIn (function : Name) (body index : Expr) : MetaM (Array Expr) := do
  let mut tests := #[]
  for part in ← closedParts (← withoutBoundProofs body) (·.isApp) do
    match part.getAppFnArgs with
    | (``ite, #[_, condition, _, _, _]) | (``dite, #[_, condition, _, _, _]) => tests := tests.push condition
    | (``or, #[left, _]) | (``and, #[left, _]) => tests := tests.push (← mkEq left (toExpr true))
    | _ => pure ()
  return tests.filter fun test => index.occurs test && (test.find? (·.isConstOf function)).isNone

/-- That a function which counts up or down tells whether some index passes one of its tests, or every one does. -/
private def scans (call : Expr) (parameters : Array Expr) : MetaM (Array Guess) := do
  let function := call.getAppFn.constName!
  let mut guesses := #[]
  for counter in ← ofType Nat.mkType parameters do
    guesses := guesses ++ (← withLocalDeclD ((← getLCtx).getUnusedName `k) Nat.mkType fun k => do
      let testsAt (value : Expr) : MetaM (Array Expr) := do testsIn function (← bodyOf (call.replaceFVar counter value)) k
      let over (range tests : Array Expr) : MetaM (Array Guess) := (tests.flatMap fun test => #[test, mkNot test]).flatMapM fun test => do
        let some_ ← mkAppM ``Exists #[← mkLambdaFVars #[k] (range.foldr mkAnd test)]
        let every ← mkForallFVars #[k] (← mkArrowN range test)
        #[some_, every].mapM fun claim => return { topic := "iff", claim := mkIff (← mkEq call (toExpr true)) claim, complete := true }
      let upward ← testsAt k
      let some limit := upward[0]? | over #[← mkLT k counter] (← testsAt (mkNatAdd k (mkNatLit 1)))
      over #[if limit.isAppOf ``LT.lt || limit.isAppOf ``LE.le then limit else mkNot limit, ← mkLE counter k] (upward.extract 1))
  return guesses

/-- Runs `next` on the guesses about a call, and the variables that they may have beside its parameters. -/
private def withGuesses (statements : Array Expr) (call : Expr) (parameters : Array Expr) (next : Array Expr → Array Guess → MetaM α) : MetaM α := do
  let result ← whnfR (← inferType call)
  let isList := result.isAppOf ``List
  withLocalDeclD ((← getLCtx).getUnusedName `a) (if isList then result.appArg! else result) fun a => do
    let (terms, givens) := (← plainTerms parameters result, ← ofType result parameters)
    let mut guesses : Array Guess ← terms.mapM fun term => return { topic := "eq", claim := ← mkEq call term, complete := true }
    if result.isConstOf ``Bool && (← isRecursiveDefinition call.getAppFn.constName!) then guesses := guesses ++ (← scans call parameters)
    let mut views ← if [``Nat, ``Int, ``Bool].any result.isConstOf then pure #[] else observers statements result call.getAppFn.constName!
    if isList then
      for (topic, view) in [("length", fun x => mkAppM ``List.length #[x]), ("mem", fun x => mkAppM ``Membership.mem #[x, a]), ("count", fun x => mkAppM ``List.count #[a, x])].reverse do
        views := (← built #[withLocalDeclD `x result fun x => do mkLambdaFVars #[x] (← view x)]).map (topic, ·) ++ views
    for (topic, view) in views do
      let seen := view.beta #[call]
      let isClaim ← isProp seen
      let holds (x : Expr) : MetaM Expr := if isClaim then pure (view.beta #[x]) else mkEq (view.beta #[x]) (toExpr true)
      if topic != "mem" && (isClaim || (← inferType seen).isConstOf ``Bool) then
        for premises in #[#[], givens].toList.eraseDups do
          guesses := guesses.push { topic, claim := ← mkArrowN (← premises.mapM holds) (← holds call) }
      else
        for term in terms.filter fun term => !(term.find? (·.isConstOf ``List.reverse)).isSome do
          guesses := guesses.push { topic, claim := ← if isClaim then pure (mkIff seen (view.beta #[term])) else mkEq seen (view.beta #[term]) }
        if topic == "mem" then guesses := guesses ++ (← givens.mapM fun given => return { topic, claim := ← mkArrow seen (view.beta #[given]) })
    next #[a] (guesses.take maxFacts)

/-- Whether a function has cases or a recursion, behind which Lean's tactics do not see by themselves. -/
private def needsFacts (function : Expr) : MetaM Bool := do
  let env ← getEnv
  let some body ← unfolded? function | return false
  isRecursiveDefinition function.getAppFn.constName! <||> pure (body.find? fun part => isMatcherAppCore env part || part.isConstOf ``List.foldl).isSome

private def factsAbout (writer : IO.Ref Writer) (statements : Array Expr) (function : Expr) : MetaM (Array HelperFact) := do
  let name := function.getAppFn.constName!
  let type ← inferType function
  let types ← forallTelescope type fun parameters result => do
    if result.isSort || (← parameters.anyM fun x => isProof x <||> isTypeFormer x) then return none
    some <$> parameters.mapM inferType
  let some types := types | return #[]
  let context ← getLCtx
  if types.any (·.hasAnyFVar (!context.contains ·)) then return #[]
  withState (parameterNames type) types.toList fun parameters => do
    let call := mkAppN function parameters
    let body := (← unfolded? call).getD call
    withGuesses statements call parameters fun more guesses => guesses.filterMapM fun { topic, claim, complete } => do
      let binders := parameters ++ more.filter (·.occurs claim)
      let general ← instantiateMVars (← mkForallFVars binders claim)
      let locals ← sortFVarIds (← (collectFVars {} general).addDependencies).fvarIds
      let some statement ← statement? writer (atLowestTypes (← instantiateMVars (← mkForallFVars (locals.map .fvar) general))) | return none
      let written ← binders.mapM fun x => return s!"({← source x} : {← source (← inferType x)})"
      let short := (privateToUserName name).getString!
      return some {
        statement, complete, call := ← source call, function := ← spellShortest name, recursive := ← isRecursiveDefinition name
        name := ← spell (.mkSimple (if complete then s!"{short}_{topic}" else s!"{topic}_{short}"))
        signature := " ".intercalate written.toList ++ " : " ++ (← source claim)
        definitions := ← (← (symbolsIn (← getEnv) body (symbolsIn (← getEnv) claim)).filterM fun other => pure (other != name) <&&> isOwn other).mapM spellShortest }

def helperFacts (goal : MVarId) : MetaM (Array HelperFact) := goal.withContext do
  let statements ← statementsOf goal
  let (_, _, functions) ← (statements.forM collect).run (#[], #[])
  let writer ← IO.mkRef ({} : Writer)
  ((← functions.filterM needsFacts).take maxFunctions).flatMapM (factsAbout writer (← (statements.mapM (expand fun _ => pure true)).run' #[]))

end Qedmesh.Goals.Testing
