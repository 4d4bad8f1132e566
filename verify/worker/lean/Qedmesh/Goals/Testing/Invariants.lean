import Qedmesh.Goals.Testing.Statement

/-! Guesses what may hold whenever a loop goes round. Go keeps the guesses that runs bear out. -/

namespace Qedmesh.Goals.Testing
open Lean Meta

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
private def guessBounds (i : Ingredients) (sequences : Array Expr) : GuessM Unit := do
  let measures (terms : Array Expr) : MetaM (Array Expr) := do
    return (← terms.filterM (hasType ``Nat)) ++ (← (← terms.filterM isSequence).mapM lengthOf)
  let changing ← measures i.state
  let atStart (e : Expr) := e.replaceFVars i.state i.initial
  let constant := (← measures (i.fixed ++ sequences)) ++ (← (← i.initial.filterM (hasType ``Nat ·)).filterM (pure <| ·.nat? != some 0))
  for a in changing, k in [:changing.size] do
    for b in constant ++ changing.extract (k + 1) do
      guess (mkEq a b); guess (mkLE a b); guess (mkLE b a)
    for b in changing.extract (k + 1) do
      guess do mkEq (mkNatAdd a b) (mkNatAdd (atStart a) (atStart b))

/-- What is wanted of the result, of a state variable in its place, and of the entries before or after a counter. -/
private def guessFromGoal (i : Ingredients) (counters sequences : Array Expr) : GuessM Unit := do
  let holders ← i.state.filterM (alike · i.result)
  for holder in holders.push i.result do
    let wanted := i.wanted holder
    for claim in conjuncts wanted do
      unless i.result.occurs claim do guess (pure claim)
    for claim in ← closedParts wanted fun part => part.isForall && part.bindingDomain!.isConstOf ``Nat && !i.result.occurs part do
      for counter in counters do
        guess (between none counter (pure <| claim.bindingBody!.instantiate1 ·))
        guess (between counter none (pure <| claim.bindingBody!.instantiate1 ·))
  for holder in holders do
    for whole in ← closedParts (i.wanted i.result) fun part => (part.isApp || part.isFVar) && !i.result.occurs part do
      for sequence in sequences do
        if sequence.occurs whole && (← alike whole holder) then
          for counter in counters do
            guess do
              let start ← onSequence ``List.take ``Array.take sequence #[counter]
              mkEq holder (whole.replace fun part => if part == sequence then start else none)

/-- That the rounds so far have all taken the same branch. -/
private def guessFromBranches (i : Ingredients) (counters : Array Expr) : GuessM Unit := do
  let body ← Meta.transform i.body (post := fun e => do
    let (``getElem, #[_, _, _, _, _, sequence, index, _]) := e.getAppFnArgs | return .done e
    return .done (← try entry sequence index catch _ => pure e))
  let branches ← IO.mkRef #[]
  body.forEach fun part => do if part.isIte || part.isDIte then branches.modify (·.push part.getAppArgs[1]!)
  let changes (e : Expr) := i.state.any (·.occurs e)
  for condition in (← branches.get).filter (!·.hasLooseBVars) do
    let looked := (condition.find? fun part => part.isAppOfArity ``getElem! 8 && changes part.appArg!).map fun e => (e.appFn!.appArg!, e.appArg!)
    for counter in counters do
      let index := looked.elim counter (·.2)
      let at_ (j : Expr) := condition.replace fun part => if part == index then j else none
      if changes (at_ (mkNatLit 0)) || !changes condition then continue
      for sign in [id, mkNot] do
        guess (between (counter.replaceFVars i.state i.initial) counter (pure ∘ sign ∘ at_))
        if let some (sequence, _) := looked then guess do between counter (← lengthOf sequence) (pure ∘ sign ∘ at_)

/-- That a sequence in the state is a part of a given one, or agrees with it on one side of a counter. -/
private def guessFrames (i : Ingredients) (counters sequences : Array Expr) : GuessM Unit := do
  for own in ← i.state.filterM (isSequence ·) do
    for given in ← sequences.filterM (alike own ·) do
      let agree (j : Expr) : MetaM Expr := do mkEq (← entry own j) (← entry given j)
      for counter in counters do
        guess (between none counter agree)
        guess do between counter (← lengthOf given) agree
        guess do mkEq own (← mkAppM ``List.drop #[counter, given])

/-- The guesses, the plainest first. -/
def guesses (i : Ingredients) : MetaM (Array Expr) := do
  let counters ← i.state.filterM (hasType ``Nat)
  let given := i.fixed ++ i.initial ++ (← closedParts (i.wanted i.result) (·.isFVar)).erase i.result
  let given := given ++ (← closedParts i.body (·.isAppOfArity ``String.toList 1))
  let sequences ← (given.filter (·.hasFVar)).toList.eraseDups.toArray.filterM isSequence
  let all : GuessM Unit := do
    guessBounds i sequences; guessFromBranches i counters; guessFromGoal i counters sequences; guessFrames i counters sequences
  return (← all.run #[]).2

end Qedmesh.Goals.Testing
