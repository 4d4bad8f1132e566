import Qedmesh.Goals.Symbols

/-! Reads the arithmetic out of a goal, as trees that `internal/prover/arith` computes with. -/

namespace Qedmesh.Goals.Arith
open Lean Meta

structure Term where
  op : String
  /-- The type of a number, or of the variable that a quantifier binds. -/
  sort : String := ""
  /-- A numeral's digits, an atom's source, or the name that a quantifier binds. -/
  text : String := ""
  /-- The definition that was opened to get here, or the one that an atom applies to at most one argument. -/
  definition : String := ""
  args : Array Term := #[]
  deriving ToJson, Inhabited

structure Hypothesis where
  /-- Empty if source cannot name it. -/
  name : String
  claim : Term
  deriving ToJson

structure Goal where
  hypotheses : Array Hypothesis
  target : Term
  names : Array String
  /-- The sorts other than `Rat` that contain the rational numbers. -/
  fields : Array String
  deriving ToJson

private structure Domain where
  name : String
  divides : Bool
  /-- It is a field of characteristic zero. -/
  rational : Bool := false

private structure Cache where
  domains : ExprMap (Option Domain) := {}
  atoms : ExprMap Term := {}

private abbrev ReifyM := StateRefT Cache MetaM

/-- What is nested deeper, or has more parts, is not worth computing with. -/
private def maxDepth : Nat := 200
private def maxParts : Nat := 5000
/-- Nor is a decimal with a larger exponent. -/
private def maxExponent : Nat := 100

private def source (e : Expr) : MetaM String :=
  withOptions (·.setBool `pp.coercions.types true) do return (← ppExpr e).pretty (width := 100000)

private def hasInstance (className : Name) (arguments : Array (Option Expr)) : MetaM Bool :=
  try return (← synthInstance? (← mkAppOptM className arguments)).isSome catch _ => return false

private def domain? (type : Expr) : ReifyM (Option Domain) := do
  let type ← whnfR type
  if [``Nat, ``Int, `Rat].any type.isConstOf then return some { name := toString type.constName!, divides := true }
  if type.isForall || type.isSort then return none
  if let some known := (← get).domains[type]? then return known
  let mut domain := none
  if ← hasInstance `Lean.Grind.CommRing #[type] then
    let divides ← hasInstance `Lean.Grind.Field #[type]
    let rational ← pure divides <&&> (pure ([`Real, `Complex].any type.isConstOf) <||> hasInstance `Lean.Grind.IsCharP #[type, none, mkNatLit 0])
    domain := some { name := ← source type, divides, rational }
  modify fun cache => { cache with domains := cache.domains.insert type domain }
  return domain

private def atom (domain : Domain) (e : Expr) : ReifyM Term := do
  if let some known := (← get).atoms[e]? then return known
  let term : Term ← match e with
    | .fvar id =>
      let decl ← id.getDecl
      if isNameable (← getLCtx) decl && !decl.isLet then pure { op := "var", sort := domain.name, text := ← spell decl.userName }
      else pure { op := "atom", sort := domain.name, text := ← source e }
    | .app (.const name _) _ | .const name _ => pure { op := "atom", sort := domain.name, text := ← source e, definition := ← spell (privateToUserName name) }
    | _ => pure { op := "atom", sort := domain.name, text := ← source e }
  modify fun cache => { cache with atoms := cache.atoms.insert e term }
  return term

private partial def number (domain : Domain) (e : Expr) : ReifyM Term := do
  let e := e.consumeMData.headBeta
  if let some n := e.nat? <|> e.rawNatLit? then return { op := "num", sort := domain.name, text := toString n }
  let node (op : String) (args : Array Term) : Term := { op, sort := domain.name, args }
  let within (op : String) (args : Array Expr) : ReifyM Term := do
    unless ← args.allM fun arg => return (← domain? (← inferType arg)).any (·.name == domain.name) do return ← atom domain e
    return node op (← args.mapM (number domain))
  let natural := number { name := "Nat", divides := true }
  let integral := domain.name == "Nat" || domain.name == "Int"
  match e.getAppFnArgs with
  | (``HAdd.hAdd, #[_, _, _, _, a, b]) => within "add" #[a, b]
  | (``HSub.hSub, #[_, _, _, _, a, b]) => within "sub" #[a, b]
  | (``HMul.hMul, #[_, _, _, _, a, b]) => within "mul" #[a, b]
  | (``HDiv.hDiv, #[_, _, _, _, a, b]) => if domain.divides then within "div" #[a, b] else atom domain e
  | (``HMod.hMod, #[_, _, _, _, a, b]) => if integral then within "mod" #[a, b] else atom domain e
  | (``Neg.neg, #[_, _, a]) => within "neg" #[a]
  | (``Inv.inv, #[_, _, a]) => if domain.divides then within "inv" #[a] else atom domain e
  | (``HPow.hPow, #[_, .const ``Nat _, _, _, a, n]) => return node "pow" #[← number domain a, ← natural n]
  | (``Nat.succ, #[n]) => return node "add" #[← natural n, { op := "num", sort := "Nat", text := "1" }]
  | (``Nat.gcd, #[a, b]) => within "gcd" #[a, b]
  | (``Nat.cast, #[_, _, n]) => return node "cast" #[← natural n]
  | (``Int.cast, #[_, _, n]) => return node "cast" #[← number { name := "Int", divides := true } n]
  | (``Min.min, #[_, _, a, b]) => within "min" #[a, b]
  | (``Max.max, #[_, _, a, b]) => within "max" #[a, b]
  | (``OfScientific.ofScientific, #[_, _, _, _, exponent]) =>
    let isSmall := (exponent.rawNatLit? <|> exponent.nat?).any (· ≤ maxExponent)
    let text ← withOptions (·.setBool `pp.numericTypes false) (source e)
    if isSmall && domain.divides && text.front.isDigit then return { op := "num", sort := domain.name, text } else atom domain e
  | (name, arguments) =>
    let some op := [(`abs, "abs"), (`Real.sqrt, "sqrt")].lookup name | atom domain e
    if originOf (← getEnv) name == .mathlib && !arguments.isEmpty then within op #[arguments.back!] else atom domain e

private def unknown : Term := { op := "unknown" }

/-- `openings` is how many definitions deep it may still look, which bounds a predicate that is recursive. -/
private partial def claim (e : Expr) (openings : Nat := 3) (mayOpen := true) : ReifyM Term := do
  let e := e.cleanupAnnotations.headBeta
  let relation (op : String) (type a b : Expr) : ReifyM Term := do
    let some domain ← domain? type | return unknown
    return { op, args := #[← number domain a, ← number domain b] }
  let connective (op : String) (parts : Array Expr) : ReifyM Term := return { op, args := ← parts.mapM (claim · openings) }
  let quantifier (op : String) (name : Name) (type body : Expr) : ReifyM Term := do
    let some domain ← domain? type | return unknown
    let name := (← getLCtx).getUnusedName name
    withLocalDeclD name type fun x =>
      return { op, sort := domain.name, text := ← spell name, args := #[← claim (body.instantiate1 x) openings] }
  if let .forallE name type body _ := e then
    if !body.hasLooseBVars && (← isProp type) then return ← connective "imp" #[type, body]
    return ← quantifier "forall" name type body
  match e.getAppFnArgs with
  | (``Eq, #[type, a, b]) => relation "eq" type a b
  | (``Ne, #[type, a, b]) => return { op := "not", args := #[← relation "eq" type a b] }
  | (``LE.le, #[type, _, a, b]) | (``GE.ge, #[type, _, b, a]) => relation "le" type a b
  | (``LT.lt, #[type, _, a, b]) | (``GT.gt, #[type, _, b, a]) => relation "lt" type a b
  | (``Dvd.dvd, #[type, _, a, b]) => relation "dvd" type a b
  | (``And, parts) => connective "and" parts
  | (``Or, parts) => connective "or" parts
  | (``Iff, parts) => connective "iff" parts
  | (``Not, parts) => connective "not" parts
  | (``False, _) => return { op := "false" }
  | (``Exists, #[_, .lam name type body _]) => quantifier "exists" name type body
  | (name, args) =>
    -- A predicate on numbers, such as `Even` or `Nat.Coprime`, is read by its meaning.
    unless mayOpen && openings > 0 && (← args.anyM fun arg => return (← domain? (← inferType arg)).isSome) do return unknown
    let some meaning ← withDefault (unfoldDefinition? e) | return unknown
    return { ← claim meaning (openings - 1) (mayOpen := false) with definition := ← spell (← unresolveNameGlobal name) }

private def statement (type : Expr) : ReifyM Term := do
  let type ← instantiateMVars type
  if type.approxDepth.toNat > maxDepth || (← type.numObjs) > maxParts then return unknown
  claim type

def reify (goal : MVarId) : MetaM Goal := goal.withContext <| StateRefT'.run' (s := ({} : Cache)) do
  let context ← getLCtx
  let locals := shownLocals context
  let hypotheses ← locals.filterMapM fun decl => do
    if ← isProp decl.type then
      return some { name := ← if isNameable context decl then spell decl.userName else pure "", claim := ← statement decl.type }
    -- Data can say something too: `i : Fin n` that `n` is positive, and `e : Empty` anything.
    return if (← domain? decl.type).isNone then some { name := "", claim := unknown } else none
  let target ← statement (← goal.getType)
  let fields := (← get).domains.valuesArray.reduceOption.filter (·.rational) |>.map (·.name)
  return { hypotheses, target, names := ← (locals.filter (isNameable context)).mapM (spell ·.userName), fields }

end Qedmesh.Goals.Arith
