import Lean

/-! Lists the values of a type by size, for the search for counterexamples. -/

namespace Qedmesh.Goals.Arith
open Lean Meta

/-- The state holds the values of each type and size. -/
abbrev ValuesM := StateRefT (Std.HashMap (Expr × Nat) (Array Expr)) MetaM

/-- More values of one size than any search gets through. -/
private def maxValues : Nat := 200

/-- 0, 1, -1, 2, -2 and so on. -/
private def integer (type : Expr) (size : Nat) : MetaM Expr := do
  let magnitude ← mkNumeral type ((size + 1) / 2)
  if size % 2 == 1 || size == 0 then return magnitude
  mkAppM ``Neg.neg #[magnitude]

private def fractions (type : Expr) (size : Nat) : MetaM (Array Expr) := do
  let mut values := #[← integer type size]
  for denominator in [2:size] do
    let numerator := size - denominator
    if ((numerator + 1) / 2).gcd denominator == 1 then
      values := values.push (← mkAppM ``HDiv.hDiv #[← integer type numerator, ← mkNumeral type denominator])
  return values

/-- Machine integers go wrong at their ends, so a size reaches out from both. -/
private def words (type : Expr) (bits size : Nat) : MetaM (Array Expr) :=
  #[size, 2 ^ bits - size, 2 ^ (bits - 1) - size].toList.eraseDups.toArray.filter (fun n => n < 2 ^ bits && (size > 0 || n == 0))
    |>.mapM (mkNumeral type)

private def wordSizes : List (Name × Nat) := [(``UInt8, 8), (``UInt16, 16), (``UInt32, 32), (``UInt64, 64)]

private def strings : Array String := #["", "a", "b", "ab", "ba", " ", "A", "0", "é", "aa"]

/-- A proof of `claim`, if evaluation shows that it holds. -/
private def decided? (claim : Expr) : MetaM (Option Expr) := do
  unless (← withAtLeastTransparency .default (whnf (← mkDecide claim))).isConstOf ``true do return none
  mkDecideProof claim

mutual

/-- The values of `type` that have just this size. Propositions count as `True` and `False`, and types as `Nat`. -/
partial def values (type : Expr) (size : Nat) : ValuesM (Array Expr) := do
  if let some known := (← get)[(type, size)]? then return known
  let found := (← try enumerate (← whnfD type) size catch _ => pure #[]).take maxValues
  modify (·.insert (type, size) found)
  return found

private partial def enumerate (type : Expr) (size : Nat) : ValuesM (Array Expr) := do
  let nth (all : Array Expr) := all[size]?.toArray
  if type.isProp then return nth #[mkConst ``True, mkConst ``False]
  if type.isSort then return if ← isDefEq type (mkSort 1) then nth #[mkConst ``Nat] else #[]
  if let .forallE _ domain range _ := type then
    return ← if range.hasLooseBVars then pure #[] else functions domain range size
  let literal (e : Expr) : MetaM Nat := return ((← evalNat (← whnfD e)).getD 0)
  match type.getAppFnArgs with
  | (``Nat, _) => return #[mkNatLit size]
  | (``Int, _) => return #[← integer type size]
  | (`Rat, _) => fractions type size
  | (``Fin, #[n]) => if size < (← literal n) then return #[← mkNumeral type size] else return #[]
  | (``BitVec, #[n]) => words type (← literal n) size
  | (``Char, _) => return nth ("abA0 é".toList.toArray.map toExpr)
  | (``String, _) => return nth (strings.map mkStrLit)
  | (``Array, #[element]) => (← values (← mkAppM ``List #[element]) size).mapM (mkAppM ``List.toArray #[·])
  | (name, args) =>
    if let some bits := wordSizes.lookup name then return ← words type bits size
    let some (.inductInfo info) := (← getEnv).find? name | return #[]
    info.ctors.toArray.flatMapM fun name => do
      let constructor ← getConstInfoCtor name
      let head := mkAppN (mkConst name type.getAppFn.constLevels!) (args.take info.numParams)
      let cost := if constructor.numFields == 0 || (info.ctors.length == 1 && !info.isRec) then 0 else 1
      if size < cost then return #[]
      let built ← complete head constructor.numFields (size - cost)
      if info.numIndices == 0 then return built
      built.filterM fun value => do isDefEq (← inferType value) type

/-- Each way to give `head` its remaining fields, with sizes that add up to `size`. -/
private partial def complete (head : Expr) (fields size : Nat) : ValuesM (Array Expr) := do
  if fields == 0 then return if size == 0 then #[head] else #[]
  let field := (← inferType head).bindingDomain!
  if ← isProp field then
    let some proof ← decided? field | return #[]
    return ← complete (head.app proof) (fields - 1) size
  let mut found := #[]
  for own in [if fields == 1 then size else 0 : size + 1] do
    for value in ← values field own do
      if found.size < maxValues then found := found ++ (← complete (head.app value) (fields - 1) (size - own))
  return found

/-- Constant functions, the identity, and those that single out one argument. -/
private partial def functions (domain range : Expr) (size : Nat) : ValuesM (Array Expr) := do
  withLocalDeclD ((← getLCtx).getUnusedName `x) domain fun x => do
    let mut bodies ← values range size
    if size == 1 && (← isDefEq domain range) then bodies := bodies.push x
    if size == 2 && domain.isConstOf ``Nat && range.isConstOf ``Nat then bodies := bodies.push (mkNatAdd x (mkNatLit 1))
    for pointSize in [:size] do
      for point in ← values domain pointSize do
        let isPoint ← mkEq x point
        if (← synthInstance? (mkApp (mkConst ``Decidable) isPoint)).isNone then break
        for thereSize in [:size - pointSize] do
          for there in ← values range thereSize do
            for elsewhere in ← values range (size - pointSize - thereSize - 1) do
              if there != elsewhere && bodies.size < maxValues then bodies := bodies.push (← mkAppM ``ite #[isPoint, there, elsewhere])
    bodies.mapM fun body => if x.occurs body then mkLambdaFVars #[x] body else pure (.lam `_x domain body .default)

end

end Qedmesh.Goals.Arith
