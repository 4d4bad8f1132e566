import Qedmesh.Goals.Arith.Values

/-!
Looks for values at which a statement is false, smallest first, by having the kernel evaluate it.
Nothing here is trusted: the values only suggest a proof of the negation.
-/

namespace Qedmesh.Goals.Arith
open Lean Meta

/-- A claim, prepared once so that it can be evaluated at many values. -/
private inductive Test where
  /-- `decision` is a `Bool`. -/
  | decide (decision : Expr)
  /-- An equation in a type without `DecidableEq`. -/
  | same (left right : Expr)
  | not (test : Test)
  | and (left right : Test)
  /-- `x` is a free variable of `body`. -/
  | all (x type : Expr) (body : Test)
  /-- A claim whose form depends on the values, such as `p x`. -/
  | later (claim : Expr)
  deriving Inhabited

/-- A universal claim that held wherever it was tried is only likely. -/
private inductive Truth where
  | no | unlikely | unknown | likely | yes
  deriving BEq, Ord, Inhabited

private instance : LE Truth := leOfOrd
private instance : Min Truth := minOfLe

private def Truth.not : Truth → Truth
  | .no => .yes | .unlikely => .likely | .unknown => .unknown | .likely => .unlikely | .yes => .no

private partial def prepare (claim : Expr) : MetaM Test := do
  let claim ← whnfCore claim
  let both (p q : Expr) : MetaM Test := return .and (← prepare p) (← prepare q)
  let implies (p q : Expr) : MetaM Test := return .not (.and (← prepare p) (.not (← prepare q)))
  let all (name : Name) (type : Expr) (body : Expr → Expr) := withLocalDeclD name type fun x => return .all x type (← prepare (body x))
  if let .some decidable ← trySynthInstance (mkApp (mkConst ``Decidable) claim) then
    unless (decidable.find? (·.isConstOf ``Classical.propDecidable)).isSome do
      return .decide (mkApp2 (mkConst ``decide) claim (← instantiateMVars decidable))
  if let .forallE name type body _ := claim then
    if ← isProp type then return ← implies type (body.instantiate1 (← mkSorry type true))
    return ← all name type body.instantiate1
  match claim.getAppFnArgs with
  | (``Not, #[p]) => return .not (← prepare p)
  | (``Eq, #[type, p, q]) => if type.isProp then prepare (mkIff p q) else return .same p q
  | (``And, #[p, q]) => both p q
  | (``Or, #[p, q]) => implies (mkNot p) q
  | (``Iff, #[p, q]) => return .and (← implies p q) (← implies q p)
  | (``Exists, #[type, p]) => return .not (← all `x type fun x => mkNot (p.beta #[x]))
  | _ => (← unfoldDefinition? claim).elim (pure (.later claim)) prepare

/-- Bounds a search. -/
structure Effort where
  /-- In thousands, as for `maxHeartbeats`. -/
  heartbeats : Nat
  /-- The largest size at which an inner quantifier is tried. -/
  reach : Nat
  /-- Whether to report values at which the statement is only likely to be false. -/
  guesses : Bool

/-- Variables, and the values that they stand for. -/
private abbrev Assignment := Array Expr × Array Expr

private def Assignment.apply (assignment : Assignment) (e : Expr) : Expr := e.replaceFVars assignment.1 assignment.2
private def Assignment.add (assignment : Assignment) (x value : Expr) : Assignment := (assignment.1.push x, assignment.2.push value)

/-- Unlike the kernel's `whnf`, checking a theorem heeds limits and cancellation. -/
private def evaluatesTo (decision : Expr) (value : Bool) : MetaM Bool := do
  let equation := mkApp3 (mkConst ``Eq [1]) (mkConst ``Bool) decision (toExpr value)
  let proof := mkApp2 (mkConst ``Eq.refl [1]) (mkConst ``Bool) (toExpr value)
  let declaration := .thmDecl { name := `_evaluation, levelParams := [], type := equation, value := proof }
  return ((← getEnv).toKernelEnv.addDecl (← getOptions) declaration (← readThe Core.Context).cancelTk?).toBool

/-- Compares two values constructor by constructor. -/
private partial def areSame (left right : Expr) : MetaM Truth := withTransparency .all do
  let (left, right) := (← whnf left, ← whnf right)
  if left == right || (← isProof left) then return .yes
  if left.isLit && right.isLit then return .no
  let some (first, fields) ← constructorApp? left | return .unknown
  let some (second, others) ← constructorApp? right | return .unknown
  if first.name != second.name then return .no
  ((fields.zip others).extract first.numParams).foldlM (fun truth (a, b) => min truth <$> areSame a b) .yes

private partial def Test.evaluate (effort : Effort) (assignment : Assignment) (test : Test) : ValuesM Truth := do
  checkSystem "falsify"
  match test with
  | .decide decision =>
    let decision := assignment.apply decision
    if ← evaluatesTo decision true then return .yes
    return if ← evaluatesTo decision false then .no else .unknown
  | .same left right => areSame (assignment.apply left) (assignment.apply right)
  | .not test => return (← test.evaluate effort assignment).not
  | .and left right =>
    let first ← left.evaluate effort assignment
    if first == .no then return .no
    return min first (← right.evaluate effort assignment)
  | .all x type body =>
    let mut truth := Truth.likely
    for size in [:effort.reach] do
      for value in (← values (assignment.apply type) size).take effort.reach do
        truth := min truth (← body.evaluate effort (assignment.add x value))
        if truth ≤ .unknown then return truth
    return truth
  | .later claim =>
    match ← prepare (assignment.apply claim) with
    | .later _ => return .unknown
    | test => test.evaluate effort (#[], #[])

/-- One of the statement's leading binders. -/
private inductive Binder where
  /-- A type or an instance, the same in every trial. -/
  | fixed (value : Expr)
  | free (x type : Expr)
  /-- A variable that a hypothesis says is equal to `value`. -/
  | defined (x value : Expr)
  | hypothesis (x type : Expr) (test : Test)
  deriving Inhabited

/-- What a later hypothesis in `body` equates `x` with, if that is already in scope. -/
private def definition? (x : Expr) : Expr → Option Expr
  | .forallE _ type body _ => match type.eq? with
    | some (_, left, right) => if left == x && !right.hasLooseBVars && !x.occurs right then some right else definition? x body
    | none => definition? x body
  | _ => none

private partial def withBinders (statement : Expr) (binders : Array Binder) (next : Array Binder → Test → ValuesM α) :
    ValuesM α := do
  let .forallE name type body info := statement.cleanupAnnotations | next binders (← prepare statement)
  let fix (value : Expr) := withBinders (body.instantiate1 value) (binders.push (.fixed value)) next
  if info.isInstImplicit then
    if let .some value ← trySynthInstance type then return ← fix value
  if type.isSort && !type.isProp then
    if let #[value] ← values type 0 then return ← fix value
  withLocalDeclD name type fun x => do
    let rest := body.instantiate1 x
    let binder : Binder ← if ← isProp type then pure (.hypothesis x type (← prepare type))
      else pure ((definition? x rest).elim (.free x type) (.defined x))
    withBinders rest (binders.push binder) next

structure Counterexample where
  /-- What to apply the statement to, implicit arguments too. A hypothesis, which is still to be proved, is empty. -/
  arguments : Array String
  /-- Whether evaluation settled every hypothesis and the conclusion. -/
  certain : Bool
  deriving ToJson

private def written (value : Expr) : MetaM String :=
  return ((← ppExpr value).pretty (width := 100000)).replace "⋯" "(by decide)"

private def arguments (binders : Array Binder) (assignment : Assignment) : MetaM (Array String) :=
  binders.mapM fun
    | .fixed value => do if ← isType value then written value else pure "_"
    | .hypothesis .. => pure ""
    | .free x _ | .defined x _ => written (assignment.apply x)

/-- Tries each way to give the binders from `index` on values whose sizes add up to `size`. -/
private partial def trial (effort : Effort) (binders : Array Binder) (conclusion : Test)
    (index size : Nat) (assignment : Assignment) (support : Truth) : ValuesM (Option Counterexample) := do
  let next := trial effort binders conclusion (index + 1)
  let enough (truth : Truth) := truth == .yes || (effort.guesses && truth == .likely)
  match binders[index]? with
  | none =>
    if size > 0 then return none
    let support := min support (← conclusion.evaluate effort assignment).not
    if !enough support then return none
    return some { arguments := ← arguments binders assignment, certain := support == .yes }
  | some (.fixed _) => next size assignment support
  | some (.defined x value) => next size (assignment.add x (assignment.apply value)) support
  | some (.hypothesis x type test) =>
    let support := min support (← test.evaluate effort assignment)
    if !enough support then return none
    next size (assignment.add x (← mkSorry (assignment.apply type) true)) support
  | some (.free x type) =>
    let isLast := !(binders.extract (index + 1)).any (· matches .free ..)
    for own in [if isLast then size else 0 : size + 1] do
      checkSystem "falsify"
      for value in ← values (assignment.apply type) own do
        if let some found ← next (size - own) (assignment.add x value) support then return found
    return none

/-- Past this, a type has run out of values or the search out of time. -/
private def maxSize : Nat := 2000

/-- At larger values, a witness that exists is too likely to lie out of reach. -/
private def maxGuessedSize : Nat := 3

/-- Looks for a counterexample to `statement`, until the effort is spent. -/
def falsify (statement : Expr) (effort : Effort) : MetaM (Option Counterexample) := do
  let search : ValuesM (Option Counterexample) := withBinders statement #[] fun binders conclusion => do
    for size in [:if binders.any (· matches .free ..) then maxSize else 1] do
      let effort := { effort with guesses := effort.guesses && size ≤ maxGuessedSize }
      if let some found ← trial effort binders conclusion 0 size (#[], #[]) .yes then return found
    return none
  let bounded (context : Core.Context) : Core.Context := { context with
    maxHeartbeats := effort.heartbeats * 1000
    options := maxHeartbeats.set context.options effort.heartbeats }
  withTheReader Core.Context bounded <| withCurrHeartbeats <| tryCatchRuntimeEx (search.run' {}) fun _ => pure none

end Qedmesh.Goals.Arith
