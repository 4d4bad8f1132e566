import Qedmesh.Goals.Symbols

/-!
Writes terms, and the definitions under them, as code for Go's evaluator. Go's package `eval` documents the format.
Nothing here is trusted: what the evaluator finds only suggests a proof.
-/

namespace Qedmesh.Goals.Testing
open Lean

structure Constructor where
  name : String
  /-- Whether it takes its fields explicitly, and nothing else. -/
  plain : Bool
  fields : Nat
  recursive : Nat
  type : Nat
  deriving ToJson

structure Constant where
  name : String
  kind : String
  value : Nat := 0
  shape : Nat := 0
  parameters : Nat := 0
  major : Nat := 0
  tag : Nat := 0
  proposition : Bool := false
  fields : Array Nat := #[]
  rules : Array Nat := #[]
  constructors : Array Constructor := #[]
  deriving ToJson

/-- What has been written since the last delivery. -/
structure Code where
  /-- How many nodes were delivered before. -/
  start : Nat := 0
  nodes : Array (Array Nat) := #[]
  texts : Array String := #[]
  constants : Array Constant := #[]
  deriving ToJson

structure Writer where
  code : Code := {}
  nodes : Std.HashMap Expr Nat := {}
  indices : Std.HashMap Name Nat := {}
  names : Array Name := #[]
  /-- How many of `names` have been written. -/
  written : Nat := 0

abbrev WriteM := StateRefT Writer CoreM

/-- Past this many nodes in one delivery, a constant is left without its definition. -/
private def maxNodes : Nat := 30000

/-- The constants that Go computes itself. -/
private def primitives : NameSet := .ofList <| [``ite, ``dite, ``Decidable.decide, ``Classical.propDecidable, ``Quot.mk, ``Quot.lift] ++
  [(`Nat, "add sub mul div mod gcd pow beq ble decEq decLe decLt land lor xor shiftLeft shiftRight log2"),
   (`Int, "add sub mul neg ediv emod pow decEq decLe decLt"), (`Rat, "add sub mul neg inv div pow blt"),
   (`String, "toList ofList decEq"),
   (`_field, "add sub mul div neg inv pow cast le lt abs min max sqrt decimal dvd")].flatMap fun (space, names) =>
    (names.splitOn " ").map (Name.str space)

/-- How Go holds the values of a type: by constructor, as their only data field, or as a `Nat`, an `Int` or a `Rat`. -/
private def shapeOf (type : Name) : Nat :=
  if [``Fin, ``BitVec, ``UInt8, ``UInt16, ``UInt32, ``UInt64, ``Int8, ``Int16, ``Int32, ``Int64, ``Char, ``Array, ``ByteArray, ``String].contains type then 1
  else ([``Nat, ``Int, `Rat].idxOf? type).elim 0 (· + 2)

/-- Whether Go tests the numbers of a type at rational points. -/
def isContinuum (type : Expr) : Bool := type.isConstOf `Real || type.isConstOf `Complex

/-- An operation whose instance cannot be run, as a primitive on its operands. -/
private def fieldOperation? (name : Name) (arguments : Array Expr) : Option Expr := do
  let on (operation : String) (operands : Nat) := mkAppN (.const (.str `_field operation) []) (arguments.extract (arguments.size - operands))
  if name == `Real.sqrt && arguments.size == 1 then return on "sqrt" 1
  let type ← arguments[0]?
  if name == ``Dvd.dvd && arguments.size == 4 && (type.isConstOf ``Nat || type.isConstOf ``Int) then return on "dvd" 2
  guard (isContinuum type)
  if name == ``OfNat.ofNat then return ← arguments[1]?
  let (operation, arity, operands) ← List.lookup name [
    (``HAdd.hAdd, "add", 6, 2), (``HSub.hSub, "sub", 6, 2), (``HMul.hMul, "mul", 6, 2), (``HDiv.hDiv, "div", 6, 2),
    (``HPow.hPow, "pow", 6, 2), (``Neg.neg, "neg", 3, 1), (``Inv.inv, "inv", 3, 1), (``LE.le, "le", 4, 2), (``LT.lt, "lt", 4, 2),
    (``Min.min, "min", 4, 2), (``Max.max, "max", 4, 2), (``Nat.cast, "cast", 3, 1), (``Int.cast, "cast", 3, 1), (`Rat.cast, "cast", 3, 1),
    (``OfScientific.ofScientific, "decimal", 5, 3), (`abs, "abs", arguments.size, 1)]
  guard (arguments.size == arity)
  return on operation operands

private def addNode (node : Array Nat) : WriteM Nat := modifyGet fun writer =>
  (writer.code.start + writer.code.nodes.size, { writer with code.nodes := writer.code.nodes.push node })

private def addText (text : String) : WriteM Nat := modifyGet fun writer =>
  (writer.code.texts.size, { writer with code.texts := writer.code.texts.push text })

private def indexOf (name : Name) : WriteM Nat := do
  if let some index := (← get).indices[name]? then return index
  modifyGet fun writer => (writer.names.size, { writer with indices := writer.indices.insert name writer.names.size, names := writer.names.push name })

/-- Writes a term, and returns the index of its node. -/
partial def write (e : Expr) : WriteM Nat := do
  if let some known := (← get).nodes[e]? then return known
  let index ← withIncRecDepth node
  modify fun writer => { writer with nodes := writer.nodes.insert e index }
  return index
where
  node : WriteM Nat := do
    let env ← getEnv
    let head := e.getAppFn.constName?
    if (head.bind (env.find? · (skipRealize := true))).any (isLemma env) then return ← addNode #[9]
    match e with
    | .bvar index => addNode #[0, index]
    | .lam _ _ body _ => addNode #[1, ← write body]
    | .app .. =>
      let arguments := e.getAppArgs
      if let some operation := head.bind (fieldOperation? · arguments) then return ← write operation
      if e.isAppOfArity ``GE.ge 4 || e.isAppOfArity ``GT.gt 4 then
        let flipped := if e.isAppOf ``GE.ge then ``LE.le else ``LT.lt
        return ← write (mkAppN (.const flipped []) (arguments.swapIfInBounds 2 3))
      -- Go evaluates a closed term only once, so the closed start of a call gets a node of its own.
      let closed := if e.hasLooseBVars then (arguments.takeWhile (!·.hasLooseBVars)).size else 0
      let closed := if e.getAppFn.hasLooseBVars then 0 else closed
      addNode (#[2, ← write (mkAppN e.getAppFn (arguments.take closed))] ++ (← (arguments.extract closed).mapM write))
    | .const name _ => addNode #[3, ← indexOf name]
    | .forallE _ domain body _ => addNode #[4, ← write domain, ← write body]
    | .letE _ _ value body _ => addNode #[5, ← write value, ← write body]
    | .proj type field value => addNode #[6, ← write value, shapeOf type, field]
    | .lit (.natVal n) => addNode #[7, ← addText (toString n)]
    | .lit (.strVal text) => addNode #[8, ← addText text]
    | .sort level => addNode #[10, if level.isAlwaysZero then 0 else 1]
    | .mdata _ inner => write inner
    | .fvar _ | .mvar _ => addNode #[9]

private def binders : Expr → List (Expr × BinderInfo)
  | .forallE _ domain body info => (domain, info) :: binders body
  | _ => []

private def constructor (type : InductiveVal) (name : Name) : WriteM Constructor := do
  let info ← getConstInfoCtor name
  let (parameters, fields) := (binders info.type).splitAt info.numParams
  return {
    name := spelled (← getEnv) (← if type.type.getForallBody.isProp then pure name else unresolveNameGlobal name)
    plain := parameters.all (!·.2.isExplicit) && fields.all (·.2.isExplicit)
    fields := info.numFields
    recursive := fields.countP fun (field, _) => type.all.any fun name => (field.find? (·.isConstOf name)).isSome
    type := ← write info.type }

private def constant (name : Name) : WriteM Constant := do
  let env ← getEnv
  let base : Constant := { name := toString name, kind := "opaque" }
  let isProposition (type : InductiveVal) := type.type.getForallBody.isProp
  if primitives.contains name then return { base with kind := "primitive" }
  if isContinuum (.const name []) then return { base with kind := "type" }
  if (← get).code.nodes.size > maxNodes then return base
  match env.find? name with
  | some (.defnInfo info) =>
    unless isCasesOnRecursor env name do return { base with kind := "definition", value := ← write (definitionOf env info) }
    let type ← getConstInfoInduct name.getPrefix
    return { base with
      kind := "cases", shape := shapeOf type.name, major := type.numParams + 1 + type.numIndices, proposition := isProposition type
      fields := ← type.ctors.toArray.mapM fun name => return (← getConstInfoCtor name).numFields }
  | some (.recInfo info) =>
    let type ← getConstInfoInduct info.getMajorInduct
    return { base with
      kind := "recursor", shape := shapeOf type.name, major := info.getMajorIdx, parameters := info.getFirstIndexIdx
      proposition := isProposition type, fields := info.rules.toArray.map (·.nfields), rules := ← info.rules.toArray.mapM (write ·.rhs) }
  | some (.ctorInfo info) =>
    return { base with kind := "constructor", shape := shapeOf info.induct, parameters := info.numParams, tag := info.cidx, fields := #[info.numFields] }
  | some (.inductInfo type) =>
    -- Nothing makes up the values of these types from their constructors, whose types may rest on much.
    let isSealed := shapeOf name != 0 || isClass env name && !isProposition type && name != ``Decidable
    return { base with
      kind := "type", parameters := type.numParams, proposition := isProposition type, shape := if isSealed then 1 else 0
      constructors := ← if isSealed then pure #[] else type.ctors.toArray.mapM (constructor type) }
  | _ => return base

/-- Writes the constants that the terms so far rest on, and hands over all that is new. -/
partial def deliver : WriteM Code := do
  let { names, written, .. } ← get
  let some name := names[written]?
    | modifyGet fun writer => (writer.code, { writer with code := { start := writer.code.start + writer.code.nodes.size } })
  let next ← constant name
  modify fun writer => { writer with written := written + 1, code.constants := writer.code.constants.push next }
  deliver

end Qedmesh.Goals.Testing
