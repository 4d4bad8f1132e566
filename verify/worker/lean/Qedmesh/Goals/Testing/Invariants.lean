import Qedmesh.Goals.Testing.Statement

/-! Guesses what may hold whenever a loop goes round. Go keeps the guesses that runs bear out. -/

namespace Qedmesh.Goals.Testing
open Lean Meta

/-- How a loop goes through a list: `whole = done ++ rest`, where `rest` is in its state. -/
structure Walk where
  whole : Expr
  done : Expr
  rest : Expr
  /-- The head of `rest`, as the loop's body knows it. -/
  next : Expr

/-- Whether it goes through the numbers from zero. -/
private def Walk.counts (walk : Walk) : Bool :=
  walk.whole.isAppOf ``List.range || walk.whole.isAppOfArity ``List.range' 3 && (walk.whole.getArg! 0).nat? == some 0

/-- What the guesses are made from. -/
structure Ingredients where
  /-- The loop's changing arguments, as variables, and what they are at first. -/
  state : Array Expr
  initial : Array Expr
  /-- Its other arguments. -/
  fixed : Array Expr
  /-- Its definition, at all of those. -/
  body : Expr
  /-- What is to be proved of a result. -/
  wanted : Expr → Expr
  result : Expr
  walk? : Option Walk

private abbrev GuessM := StateRefT (Array Expr) MetaM

/-- Adds a guess, unless it cannot be built. -/
private def guess (build : MetaM Expr) : GuessM Unit := do
  try
    let claim ← instantiateMVars (← build)
    check claim
    modify fun all => if all.contains claim then all else all.push claim
  catch _ => pure ()

/-- The distinct parts of `e` that stand under no binder of their own. -/
def closedParts (e : Expr) (wanted : Expr → Bool) : MetaM (Array Expr) := do
  let found ← IO.mkRef #[]
  e.forEach fun part => do if !part.hasLooseBVars && wanted part then found.modify (·.push part)
  found.get

private def hasType (name : Name) (e : Expr) : MetaM Bool := return (← whnfR (← inferType e)).isAppOf name
private def isSequence (e : Expr) : MetaM Bool := hasType ``List e <||> hasType ``Array e
private def onSequence (list array : Name) (e : Expr) (more : Array Expr := #[]) : MetaM Expr := do
  if ← hasType ``List e then mkAppM list (more.push e) else mkAppM array (#[e] ++ more)
private def lengthOf : Expr → MetaM Expr := (onSequence ``List.length ``Array.size ·)
private def entry (sequence index : Expr) : MetaM Expr := mkAppM ``getElem! #[sequence, index]
private def alike (a b : Expr) : MetaM Bool := do withReducible (isDefEq (← inferType a) (← inferType b))

/-- `∀ j, low ≤ j → j < high → claim j`. -/
private def between (low high : Option Expr) (claim : Expr → MetaM Expr) : MetaM Expr := do
  withLocalDeclD ((← getLCtx).getUnusedName `j) Nat.mkType fun j => do
    let bounds := (← (low.filter (·.nat? != some 0)).mapM (mkLE · j)).toArray ++ (← high.mapM (mkLT j ·)).toArray
    mkForallFVars #[j] (← mkArrowN bounds (← claim j))

private partial def conjuncts (claim : Expr) : List Expr := claim.and?.elim [claim] fun (p, q) => conjuncts p ++ conjuncts q

/-- Comparisons of counters and lengths, and sums that stay as they were. -/
private def guessBounds (i : Ingredients) (parts sequences : Array Expr) : GuessM Unit := do
  let measures (terms : Array Expr) : MetaM (Array Expr) := do
    return (← terms.filterM (hasType ``Nat)) ++ (← (← terms.filterM isSequence).mapM lengthOf)
  let changing ← measures (parts ++ (i.walk?.map (·.done)).toArray)
  let atStart (e : Expr) := e.replaceFVars i.state i.initial
  let constant := (← measures (i.fixed ++ sequences)) ++ (← (← i.initial.filterM (hasType ``Nat ·)).filterM (pure <| ·.nat? != some 0))
  for a in changing, k in [:changing.size] do
    for b in constant ++ changing.extract (k + 1) do
      guess (mkEq a b); guess (mkLE a b); guess (mkLE b a)
    for b in changing.extract (k + 1) do
      if i.walk?.isNone then guess do mkEq (mkNatAdd a b) (mkNatAdd (atStart a) (atStart b))
  for part in parts do
    if ← hasType ``Int part then guess do mkLE (← mkNumeral Int.mkType 0) part
    if ← hasType ``Option part then guess do mkEq part (← mkNone (← whnfR (← inferType part)).appArg!)

/-- A term about sequences, said of only what the loop has been through. -/
private def soFar (i : Ingredients) (counters sequences : Array Expr) (e : Expr) : MetaM (Array Expr) := do
  let swap (old new : Expr) (e : Expr := e) := e.replace fun part => if part == old then new else none
  let mut all := #[]
  if let some { whole, done, .. } := i.walk? then
    all := all.push (swap whole done)
    let length ← lengthOf done
    match whole.getAppFnArgs with
    | (``Array.toList, #[_, array]) => all := all.push (swap array (← mkAppM ``List.toArray #[done]) (swap whole done))
    | (``List.range, #[count]) | (``List.range', #[_, count, _]) => all := all.push (swap count length)
    | _ => pure ()
  if i.walk?.all (·.counts) then
    for sequence in sequences do
      for counter in counters do
        all := all.push (swap sequence (← onSequence ``List.take ``Array.take sequence #[counter]))
  let numbers ← (i.fixed ++ i.initial).filterM fun x => pure x.isFVar <&&> hasType ``Nat x
  for bound in numbers ++ (← sequences.mapM lengthOf) do
    all := all ++ counters.map (swap bound ·)
  return all.filter (· != e)

/-- What is wanted of the result, of a state variable in its place, and of the entries before or after a counter. -/
private def guessFromGoal (i : Ingredients) (parts counters sequences : Array Expr) : GuessM Unit := do
  let holders ← (i.state ++ parts).toList.eraseDups.toArray.filterM fun x => pure (i.walk?.all (·.rest != x)) <&&> alike x i.result
  for holder in holders.push i.result do
    let wanted := i.wanted holder
    for claim in conjuncts wanted do
      unless i.result.occurs claim do
        for claim in #[claim] ++ (← soFar i counters sequences claim) do guess (pure claim)
    for claim in ← closedParts wanted fun part => part.isForall && part.bindingDomain!.isConstOf ``Nat && !i.result.occurs part do
      for counter in counters do
        guess (between none counter (pure <| claim.bindingBody!.instantiate1 ·))
        guess (between counter none (pure <| claim.bindingBody!.instantiate1 ·))
        guess <| between none none fun j => do -- of the entries that have been written
          let body := claim.bindingBody!.instantiate1 j
          let some written := body.find? fun part => part.isAppOfArity ``getElem! 8 && part.appFn!.appArg! == holder && part.appArg! != j | failure
          mkArrow (← mkLT written.appArg! counter) body
  for whole in ← closedParts (i.wanted i.result) fun part => (part.isApp || part.isFVar) && part.hasFVar && !i.result.occurs part do
    for holder in ← parts.filterM (alike whole ·) do
      for start in ← soFar i counters sequences whole do
        guess (mkEq holder start)
        if ← hasType ``List holder then guess do mkEq holder (← mkAppM ``List.reverse #[start])
      let some walk := i.walk? | continue
      if walk.whole.occurs whole then
        for operator in [``HAdd.hAdd, ``HMul.hMul, ``HAppend.hAppend] do
          guess do mkEq (← mkAppM operator #[holder, whole.replace fun part => if part == walk.whole then walk.rest else none]) whole

/-- How the state relates to the entries that the loop has been through. -/
private def guessFromEntries (i : Ingredients) (walk : Walk) (parts : Array Expr) : GuessM Unit := do
  let ofEach (claim : Expr) : MetaM Expr := do
    let isDone ← if walk.counts then mkLT walk.next (← lengthOf walk.done) else mkAppM ``Membership.mem #[walk.done, walk.next]
    mkForallFVars #[walk.next] (← mkArrow isDone claim)
  for branch in ← closedParts i.body fun part => part.isIte || part.isDIte do
    let condition := branch.getArg! 1
    if walk.next.occurs condition && !walk.rest.occurs condition then
      guess (ofEach condition); guess (ofEach (mkNot condition))
  for part in parts do
    if ← alike part walk.next then
      guess do ofEach (← mkLE walk.next part)
      guess do ofEach (← mkLT walk.next part)
      guess do ofEach (← mkLE part walk.next)
      guess (mkAppM ``Membership.mem #[walk.whole, part])
    if ← alike part walk.done then
      guess (mkAppM ``List.Nodup #[part])
      guess do mkForallFVars #[walk.next] (mkIff (← mkAppM ``Membership.mem #[part, walk.next]) (← mkAppM ``Membership.mem #[walk.done, walk.next]))

/-- Writes each `xs[i]` as `xs[i]!`, which needs no proof. -/
def withoutBoundProofs (e : Expr) : MetaM Expr := Meta.transform e (post := fun e => do
  let (``getElem, #[_, _, _, _, _, sequence, index, _]) := e.getAppFnArgs | return .done e
  return .done (← try entry sequence index catch _ => pure e))

/-- That the rounds so far have all taken the same branch. -/
private def guessFromBranches (i : Ingredients) (counters : Array Expr) : GuessM Unit := do
  let body ← withoutBoundProofs i.body
  let branches ← IO.mkRef #[]
  body.forEach fun part => do if part.isIte || part.isDIte then branches.modify (·.push part.getAppArgs[1]!)
  let changes (e : Expr) := i.state.any (·.occurs e)
  for condition in (← branches.get).filter (!·.hasLooseBVars) do
    let looked := (condition.find? fun part => part.isAppOfArity ``getElem! 8 && changes part.appArg!).map fun e => (e.appFn!.appArg!, e.appArg!)
    for counter in counters do
      let index := looked.elim counter (·.2)
      let at_ (j : Expr) := condition.replace fun part => if part == index then j else none
      if changes (at_ (mkNatLit 0)) || !changes condition || !counter.isFVar || i.walk?.any (·.next.occurs condition) then continue
      for sign in [id, mkNot] do
        guess (between (counter.replaceFVars i.state i.initial) counter (pure ∘ sign ∘ at_))
        if let some (sequence, _) := looked then guess do between counter (← lengthOf sequence) (pure ∘ sign ∘ at_)

/-- That a sequence in the state is a part of a given one, or agrees with it on one side of a counter. -/
private def guessFrames (parts counters sequences : Array Expr) : GuessM Unit := do
  for own in ← parts.filterM (isSequence ·) do
    for given in ← sequences.filterM (alike own ·) do
      let agree (j : Expr) : MetaM Expr := do mkEq (← entry own j) (← entry given j)
      for counter in counters do
        guess (between none counter agree)
        guess do between counter (← lengthOf given) agree
        guess do mkEq own (← onSequence ``List.take ``Array.take given #[counter])

/-- A value, or the components of a tuple. -/
private partial def components (e : Expr) : MetaM (Array Expr) := do
  let type := (← whnfR (← inferType e)).getAppFn.constName?.getD .anonymous
  unless [``Prod, ``MProd].contains type do return #[e]
  return (← components (← mkAppM (type ++ `fst) #[e])) ++ (← components (← mkAppM (type ++ `snd) #[e]))

/-- The guesses, the plainest first. -/
def guesses (i : Ingredients) : MetaM (Array Expr) := do
  let parts ← (i.state.filter fun x => i.walk?.all (·.rest != x)).flatMapM components
  let counters := (← parts.filterM (hasType ``Nat)) ++ (← i.walk?.toArray.mapM (lengthOf ·.done))
  let given := i.fixed ++ i.initial ++ (← closedParts (i.wanted i.result) (·.isFVar)).erase i.result
  let given := given ++ (← closedParts i.body (·.isAppOfArity ``String.toList 1)) ++ (← closedParts (i.wanted i.result) fun e => e.isAppOfArity ``Array.toList 2 && !i.result.occurs e)
  let sequences ← (given.filter (·.hasFVar)).toList.eraseDups.toArray.filterM isSequence
  let all : GuessM Unit := do
    guessBounds i parts sequences; guessFromBranches i counters; i.walk?.forM (guessFromEntries i · parts)
    guessFromGoal i parts counters sequences; guessFrames parts counters sequences
  return (← all.run #[]).2

end Qedmesh.Goals.Testing
