import Qedmesh.Goals.About
import Qedmesh.Goals.Try

/-!
Tells a lemma that only says a goal again from one that says more or something else.

Two statements restate each other if each is an instance of the other, up to unfolding, the order of hypotheses and
conjuncts, and the symmetry of `=`, `↔` and `∨`.
-/

namespace Qedmesh.Goals.Restatement
open Lean Meta

/-- The propositions that `type` joins with `∧`. -/
private partial def conjuncts (type : Expr) : MetaM (List Expr) := do
  let some (left, right) := (← whnf type).and? | return [type]
  return (← conjuncts left) ++ (← conjuncts right)

/-- Whether two propositions unify, perhaps with the sides of one exchanged. -/
private partial def alike (ours theirs : Expr) (andThen : MetaM Bool) : MetaM Bool := do
  let attempt (check : MetaM Bool) : MetaM Bool := commitWhen check
  if ← attempt (isDefEq ours theirs <&&> andThen) then return true
  let (ours, theirs) := (← whnf ours, ← whnf theirs)
  if let (.forallE _ ourDomain ourBody _, .forallE _ theirDomain theirBody _) := (ours, theirs) then
    if ourBody.hasLooseBVars || theirBody.hasLooseBVars then
      return ← attempt <| isDefEq ourDomain theirDomain <&&>
        withLocalDeclD `x ourDomain fun x => alike (ourBody.instantiate1 x) (theirBody.instantiate1 x) andThen
    return ← alike ourDomain theirDomain (alike ourBody theirBody andThen)
  if ours.isAppOfArity ``Exists 2 && theirs.isAppOfArity ``Exists 2 then
    return ← attempt <| isDefEq ours.appFn!.appArg! theirs.appFn!.appArg! <&&>
      withLocalDeclD `x ours.appFn!.appArg! fun x => alike (ours.appArg!.beta #[x]) (theirs.appArg!.beta #[x]) andThen
  let symmetric := [(``Eq, 3), (``Iff, 2), (``Or, 2), (``And, 2)]
  let some (name, _) := symmetric.find? fun (name, arity) => ours.isAppOfArity name arity && theirs.isAppOfArity name arity
    | return false
  let sides (left right : Expr) (andThen : MetaM Bool) : MetaM Bool :=
    if name == ``Eq then attempt (isDefEq left right <&&> andThen) else alike left right andThen
  let (a, b, c, d) := (ours.appFn!.appArg!, ours.appArg!, theirs.appFn!.appArg!, theirs.appArg!)
  sides a d (sides b c andThen) <||> sides a c (sides b d andThen)

/-- Whether each of the wanted propositions is like one of the facts, under one choice of the unknowns. -/
private def among (facts : List Expr) (andThen : MetaM Bool) : List Expr → MetaM Bool
  | [] => andThen
  | wanted :: rest => facts.anyM (alike wanted · (among facts andThen rest))

/-- Whether `special` follows from `general` by no more than choosing its variables. -/
private def isInstance (special general : Expr) : MetaM Bool := withNewMCtxDepth do
  let universes := (collectLevelParams {} general).params.toList
  let general := general.instantiateLevelParams universes (← mkFreshLevelMVars universes.length)
  forallTelescopeReducing special (whnfType := true) fun locals target => do
    let hypotheses (terms : Array Expr) : MetaM (List Expr) := do
      (← (← terms.toList.mapM inferType).filterM isProp).flatMapM conjuncts
    let (unknowns, _, conclusion) ← forallMetaTelescopeReducing general
    among (← conjuncts conclusion) (among (← hypotheses locals) (pure true) (← hypotheses unknowns)) (← conjuncts target)

structure Request where
  hole : Nat
  /-- The module and the name of each. -/
  lemmas : Array (Array String)
  deriving FromJson

/-- Says of each lemma whether it restates the hole's goal. One that is too slow to compare does not. -/
def answer (placed : Placed) (request : Request) (cancel : IO.CancelToken) : IO (Array Bool) := do
  let site ← placed.site
  let statement ← placed.statement
  let goal := (normalizeLevels statement statement).2.1
  request.lemmas.mapM fun names => do
    let (module, name) := (names[0]!.toName, names[1]!.toName)
    let some stated := [name, mkPrivateNameCore module name].findSome? site.context.env.toKernelEnv.find? | return false
    let (restates, _) ← site.within { heartbeats := 2000, cancel } <| withLCtx {} #[] do
      isInstance goal stated.type <&&> isInstance stated.type goal
    return restates.toOption.getD false

end Qedmesh.Goals.Restatement
