import Qedmesh.Claims
import Qedmesh.Difference

/-!
Reads the counterexample out of a refutation: the values to which it applies the statement that it assumes.

The kernel evaluates each value before it is shown, for a numeral's instance could make `3` mean anything.
-/

open Lean Meta

namespace Qedmesh.Counterexample

private def maxArguments : Nat := 64
private def maxNodes : Nat := 200
private def maxBits : Nat := 512

/-- Values for a statement's first variables, and a proof that it fails at them. -/
structure Instance where
  values : Array Expr
  refutation : Expr
  /-- The type of `refutation`. -/
  claim : Expr

private def instantiated (statement : Expr) (values : Array Expr) : Option Expr :=
  values.foldlM (init := statement) fun statement value =>
    if let .forallE _ _ body _ := nextBinder statement then body.instantiate1 value else none

/-- The most values at which `refutation : ¬ statement` makes every use of the statement. Nothing here is checked. -/
def instance? (statement refutation : Expr) : Option Instance := do
  let .lam _ _ body _ := refutation | none
  let (assumed, special) := (Expr.fvar ⟨`assumed⟩, Expr.fvar ⟨`special⟩)
  let body := body.instantiate1 assumed
  let use ← body.find? (·.getAppFn == assumed)
  let closed := (use.getAppArgs.takeWhile fun value => !value.hasLooseBVars && !value.hasFVar).take maxArguments
  (List.range closed.size).reverse.findSome? fun last => do
    let values := closed.take (last + 1)
    let applied := mkAppN assumed values
    let body := (body.replace fun e => if e == applied then special else none).abstract #[special]
    guard !body.hasFVar
    let type ← instantiated statement values
    return { values, refutation := .lam `h type body .default, claim := .app (.const ``Not []) type }

/-- The state is how many more nodes may be shown. -/
private abbrev ShowM := StateRefT Nat MetaM

private def evaluate (e : Expr) : ShowM Expr := do
  let left + 1 ← get | throwError "too large"
  set left
  ofExceptKernelException (Kernel.whnf (← getEnv) {} e)

private def natural (e : Expr) : ShowM Nat := do
  match ← evaluate e with
  | .lit (.natVal n) => if n.log2 < maxBits then return n else throwError "too large"
  | .const ``Nat.zero _ => return 0
  | _ => throwError "no number"

private partial def elements (list : Expr) : ShowM (List Expr) := do
  match (← evaluate list).getAppFnArgs with
  | (``List.cons, #[_, head, tail]) => return head :: (← elements tail)
  | (``List.nil, _) => return []
  | _ => throwError "no list"

/-- Whether an instance for `type` is put together from imported ones for that very type, so that no proof chose its meaning. -/
private partial def isStandard (type e : Expr) : MetaM Bool := do
  if e == type || e.isLit || (← isProof e) then return true
  let env ← getEnv
  let some info@(.defnInfo _) := e.getAppFn.constName?.bind env.toKernelEnv.find? | return false
  let isForType := (← inferType e).getAppArgs[0]?.any (· == type)
  pure (isForType && (env.getModuleIdxFor? info.name).isSome) <&&> e.getAppArgs.allM (isStandard type)

/-- A fraction in a type of numbers that the kernel cannot evaluate. -/
private partial def fraction (e : Expr) (depth : Nat := 3) : OptionT MetaM String := do
  let checked (type operation : Expr) : OptionT MetaM Unit := do
    guard (depth > 0 && [`Real, `Complex].any type.isConstOf && (← isStandard type operation))
  match e.consumeMData.getAppFnArgs with
  | (``OfNat.ofNat, #[type, .lit (.natVal n), operation]) => checked type operation; guard (n.log2 < maxBits); return toString n
  | (``Neg.neg, #[type, operation, a]) => checked type operation; return s!"-{← fraction a (depth - 1)}"
  | (``HDiv.hDiv, #[type, _, _, operation, a, b]) =>
    checked type operation
    return s!"{← fraction a (depth - 1)} / {← fraction b 1}"
  | _ => failure

/-- The number inside a machine word or a character. -/
private partial def bits (e : Expr) : ShowM Nat := do
  match (← evaluate e).getAppFnArgs with
  | (``Fin.mk, #[_, n, _]) => natural n
  | (``BitVec.ofFin, #[_, inner]) | (``Char.mk, #[inner, _]) | (_, #[inner]) => bits inner
  | _ => throwError "no number"

private def signedWidths : List (Name × Nat) := [(``Int8, 8), (``Int16, 16), (``Int32, 32), (``Int64, 64)]

/-- A constructor with its type's name, but without the namespace. -/
private def shortName (name : Name) : String := ".".intercalate (((displayName name).splitOn ".").reverse.take 2).reverse

private def quoted (text : String) : String := (text.take 80).copy.quote ++ if text.length > 80 then " ++ ⋯" else ""

private partial def written (e : Expr) (nested := false) : ShowM String := do
  let group (text : String) := if nested then s!"({text})" else text
  let listed (items : List Expr) : ShowM String := return ", ".intercalate (← items.mapM (written ·))
  if let some text ← (fraction e).run then return if text.all Char.isDigit then text else group text
  let e ← evaluate e
  let type := (e.getAppFn.constName?.getD .anonymous).getPrefix
  if let some width := signedWidths.lookup type then
    let n := (BitVec.ofNat width (← bits e)).toInt
    return if n < 0 then group (toString n) else toString n
  if [``UInt8, ``UInt16, ``UInt32, ``UInt64].contains type then return toString (← bits e)
  match e, e.getAppFnArgs with
  | .lit (.natVal _), _ | _, (``Nat.zero, _) => toString <$> natural e
  | .lit (.strVal text), _ => return quoted text
  | .lam _ _ body _, _ => return group s!"fun {if body.hasLooseBVars then "x" else "_"} => {← result body}"
  | _, (``Char.mk, _) => return (Char.ofNat (← bits e)).quote
  | _, (``String.ofByteArray, #[bytes, _]) =>
    let bytes ← (← elements (.proj ``Array 0 (.proj ``ByteArray 0 bytes))).mapM bits
    (String.fromUTF8? ⟨bytes.toArray.map (·.toUInt8)⟩).elim (throwError "no text") (pure ∘ quoted)
  | _, (``Int.ofNat, #[n]) => toString <$> natural n
  | _, (``Int.negSucc, #[n]) => return group s!"-{(← natural n) + 1}"
  | _, (``Rat.mk', #[num, den, _, _]) =>
    if (← natural den) == 1 then written num nested else return group s!"{← written num} / {← natural den}"
  | _, (``List.cons, _) | _, (``List.nil, _) => return s!"[{← listed (← elements e)}]"
  | _, (``Array.mk, #[_, list]) => return s!"#[{← listed (← elements list)}]"
  | _, (``Prod.mk, #[_, _, a, b]) => return s!"({← listed [a, b]})"
  | _, (``Fin.mk, #[_, n, _]) | _, (``BitVec.ofFin, #[_, n]) | _, (``Subtype.mk, #[_, _, n, _]) => written n nested
  | _, (name, arguments) =>
    -- Only the kernel knows the declarations that came with the goal.
    let isData (field : Expr) : ShowM Bool := try not <$> isProof field catch _ => pure true
    let fields ← match (← getEnv).toKernelEnv.find? name with
      | some (.ctorInfo constructor) => (arguments.extract constructor.numParams).filterM isData
      | some (.inductInfo _) => pure arguments
      | _ => throwError "no value"
    let head := if [``Bool, ``Option].contains name.getPrefix then name.getString! else shortName name
    if fields.isEmpty then return head
    return group (" ".intercalate (head :: (← fields.toList.mapM (written · true))))
where
  /-- The body of a function of `x`, if it is `x`, its successor, or a table of values. -/
  result (body : Expr) : ShowM String := do
    match body.consumeMData, body.consumeMData.getAppFnArgs with
    | .bvar 0, _ => return "x"
    | _, (``Nat.succ, #[.bvar 0]) => return "x + 1"
    | _, (``ite, #[_, .app (.app (.app (.const ``Eq _) _) (.bvar 0)) point, _, there, elsewhere]) =>
      return s!"if x = {← closed point} then {← closed there} else {← result elsewhere}"
    | _, _ => closed body
  closed (e : Expr) : ShowM String := if e.hasLooseBVars then throwError "no value" else written e

/-- What each leading variable and `let` of a statement is at `values`, and the claim that is left. -/
private partial def bindings (statement : Expr) (values : List Expr) : List Expr × Expr :=
  let bind (value body : Expr) (values : List Expr) := (bindings (body.instantiate1 value) values).map (value :: ·) id
  match statement, values with
  | .letE _ _ value body _, _ => bind value body values
  | .forallE _ _ body _, value :: values => bind value body values
  | _, _ => ([], statement)

/-- The two sides of a comparison, or of its negation. -/
private partial def sides? (claim : Expr) : Option (Expr × Expr) :=
  match claim.consumeMData.getAppFnArgs with
  | (``Not, #[claim]) => sides? claim
  | (``Eq, #[_, left, right]) | (``Ne, #[_, left, right]) => if right.isConstOf ``Bool.true then none else (left, right)
  | (relation, #[_, _, left, right]) => if [``LE.le, ``LT.lt, ``GE.ge, ``GT.gt].contains relation then (left, right) else none
  | _ => none

/-- Such as `n = 3, xs = [] (left side 0, right side 3)`. A value without a name is left out, and so is one that is no plain
data. So are the sides if each is only a variable or a numeral. -/
def describe (env : Kernel.Environment) (names : Array String) (statement : Expr) (values : Array Expr) : IO String := do
  let context : Core.Context := { fileName := "", fileMap := default }
  let show? (value : Expr) : IO (Option String) :=
    return (← (((written value).run' maxNodes).run'.toIO context { env := .ofKernelEnv env }).toBaseIO).toOption.map (·.1)
  let (bound, claim) := bindings statement values.toList
  let shown ← (names.toList.zip bound).filterMapM fun (name, value) => do
    if name.isEmpty then return none
    return (← show? value).map (s!"{name} = {·}")
  let variables_ := ", ".intercalate shown
  let some (left, right) := sides? claim | return variables_
  if shown.isEmpty || [left, right].all fun side => side.int?.isSome || bound.contains side then return variables_
  let (some left, some right) := (← show? left, ← show? right) | return variables_
  return s!"{variables_} (left side {left}, right side {right})"

end Qedmesh.Counterexample
