import Qedmesh.Goals.Testing.Statement

/-!
Reads a goal as a first-order problem: its sorts, its functions at the types where it uses them, and their defining equations.
Go's package `lemma` documents each field.
-/

namespace Qedmesh.Goals.Testing
open Lean Meta

structure Term where
  op : String
  index : Nat := 0
  sort : Nat := 0
  arguments : Array Term := #[]
  deriving ToJson, Inhabited

structure Carrier where
  text : String
  name : String
  code : Nat
  constructors : Array Nat := #[]
  deriving ToJson, Inhabited

structure Symbol where
  name : String
  template : String
  code : Nat
  arguments : Array Nat
  result : Nat
  proposition : Bool
  library : Bool
  unfold : String
  deriving ToJson

structure Variable where
  name : String
  term : Term
  deriving ToJson

structure Theory where
  code : Code := {}
  sorts : Array Carrier := #[]
  symbols : Array Symbol := #[]
  equations : Array (Term × Term) := #[]
  opened : Array String := #[]
  taken : Array String := #[]
  introduced : Array String := #[]
  «variables» : Array Variable := #[]
  hypotheses : Array Term := #[]
  target : Term := default
  deriving ToJson

private structure Reader where
  theory : Theory := {}
  writer : Writer := {}
  sorts : Array Expr := #[]
  symbols : Array Expr := #[]
  /-- The goal's type variables and instances, and what stands for them in tests. -/
  fixed : Array Expr × Array Expr := (#[], #[])

private abbrev ReadM := StateRefT Reader MetaM

private def maxSymbols : Nat := 80
private def maxEquations : Nat := 400
/-- A larger numeral is a constant, and not so many successors. -/
private def maxUnary : Nat := 8

private def code (e : Expr) : ReadM Nat := do
  let { writer, fixed, .. } ← get
  let (node, writer) ← (write (e.replaceFVars fixed.1 fixed.2)).run writer
  modify ({ · with writer })
  return node

/-- The locals in `e` that are neither type variables nor instances. -/
private def dataIn (e : Expr) : ReadM (Array Expr) := do
  let fixed := (← get).fixed.1
  return (collectFVars {} e).fvarIds.map Expr.fvar |>.filter (!fixed.contains ·)

/-- The term whose constructor a `match` waits for. -/
private partial def awaited? (e : Expr) : MetaM (Option Expr) := do
  let .const name levels := e.getAppFn | return none
  match ← getConstInfo name with
  | .recInfo info => e.getAppArgs[info.getMajorIdx]?.mapM whnfCore
  | .defnInfo info => awaited? (← whnfCore ((info.value.instantiateLevelParams info.levelParams levels).beta e.getAppArgs))
  | _ => return none

/-- Reduces the `let`s and decided `match`es at the head of a term. -/
private partial def tidyHead (e : Expr) : MetaM Expr := do
  let e := e.consumeMData.headBeta
  if let .letE _ _ value body _ := e then return ← tidyHead (body.instantiate1 value)
  if e.getAppFn.isMData then return ← tidyHead (mkAppN e.getAppFn.consumeMData e.getAppArgs)
  if let .reduced next ← reduceMatcher? e then return ← tidyHead next
  return e

private def truth (value : Bool) : Term := { op := toString value }
private def branch (condition yes no : Term) : Term := { op := "if", arguments := #[condition, yes, no] }

mutual

private partial def sortOf (type : Expr) : ReadM Nat := do
  let type ← whnfR (← instantiateMVars type).cleanupAnnotations
  let type := if type.isProp then mkConst ``Bool else type
  if let some known := (← get).sorts.idxOf? type then return known
  if type.isSort || (← isProp type) || !(← dataIn type).isEmpty then throwError "a dependent type"
  let index := (← get).sorts.size
  let name := type.getAppFn.constName?.getD .anonymous
  let carrier : Carrier := { text := ← source type, name := if type.isForall then "→" else toString name, code := ← code type }
  modify fun reader => { reader with sorts := reader.sorts.push type, theory.sorts := reader.theory.sorts.push carrier }
  let env ← getEnv
  if let some (.inductInfo info) := env.find? name then
    if info.numIndices == 0 && (!isStock env name || [``Nat, ``List, ``Option, ``Prod, ``Sum].contains name) then
      let constructors ← try
          info.ctors.toArray.mapM fun name => do symbolOf (← etaExpand (mkAppN (.const name type.getAppFn.constLevels!) type.getAppArgs))
        catch _ => pure #[]
      modify fun reader => { reader with theory.sorts := reader.theory.sorts.modify index ({ · with constructors }) }
      -- The recursions of lists are stated with `++`, whether or not the goal has it.
      if name == ``List then
        withLocalDeclsDND #[(`x, type), (`x, type)] fun xs => do discard (call xs (← mkAppM ``HAppend.hAppend xs) #[4, 5])
  return index

/-- The symbol for `function`, which takes `arity` arguments, or as many as it binds. -/
private partial def symbolOf (function : Expr) (arity := function.getNumHeadLambdas) : ReadM Nat := do
  if let some known := (← get).symbols.idxOf? function then return known
  lambdaBoundedTelescope function arity fun parameters body => do
    let type ← inferType body
    let arguments ← parameters.mapM fun parameter => do
      if (← inferType parameter).isProp then throwError "a proposition as an argument"
      sortOf (← inferType parameter)
    let result ← sortOf type
    if let some known := (← get).symbols.idxOf? function then return known
    let index := (← get).symbols.size
    if index ≥ maxSymbols then throwError "too many functions"
    let env ← getEnv
    let name := body.getAppFn.constName?.getD .anonymous
    let isMatch := isMatcherAppCore env body
    let isOwn := !isMatch && !isStock env name && env.find? name matches some (.defnInfo _) && !env.isProjectionFn name
    let shown := if body.isAppOf ``Nat.succ then mkNatAdd body.appArg! (mkNatLit 1) else if body.isConstOf ``Nat.zero then mkNatLit 0 else body
    let context := parameters.zipIdx.foldl (fun context (x, i) => context.setUserName x.fvarId! (.mkSimple s!"_a{i}")) (← getLCtx)
    let symbol : Symbol := {
      name := if let .str _ last := name then spelled env (.mkSimple last) else ""
      template := ← withLCtx' context (source shown)
      code := ← code function, arguments, result, proposition := type.isProp
      library := body.getUsedConstants.all fun name => isStock env name || !(env.find? name matches some (.defnInfo _))
      unfold := ← if isOwn then spellShortest name else pure "" }
    modify fun reader => { reader with symbols := reader.symbols.push function, theory.symbols := reader.theory.symbols.push symbol }
    try
      if isMatch then equations index parameters body
      else if body.isLambda then
        lambdaTelescope body fun xs inner => do
          let locals := parameters ++ xs
          let left ← applied locals { op := "call", index, arguments := ← parameters.mapM (term locals) } type xs
          addEquation left (← term locals inner)
      else if isOwn || name.getPrefix == ``List && (Elab.Structural.eqnInfoExt.find? env name).isSome then
        (← unfolded? body).forM (equations index parameters)
    catch _ => pure ()
    return index

private partial def addEquation (left right : Term) : ReadM Unit := do
  if (← get).theory.equations.size ≥ maxEquations then throwError "too many equations"
  modify fun reader => { reader with theory.equations := reader.theory.equations.push (left, right) }

/-- States `symbol patterns = body`, with an equation for each case of a variable that `body` matches on. -/
private partial def equations (symbol : Nat) (patterns : Array Expr) (body : Expr) : ReadM Unit := withIncRecDepth do
  let body ← tidyHead body
  let awaited ← if isMatcherAppCore (← getEnv) body then awaited? body else pure none
  if let some x@(.fvar _) := awaited then
    let type ← whnf (← inferType x)
    for name in (← getConstInfoInduct type.getAppFn.constName!).ctors do
      let constructor := mkAppN (.const name type.getAppFn.constLevels!) type.getAppArgs
      forallTelescope (← inferType constructor) fun fields _ =>
        let value := mkAppN constructor fields
        equations symbol (patterns.map (·.replaceFVar x value)) (body.replaceFVar x value)
  else
    if (← get).symbols[symbol]?.any (isMatcherAppCore (← getEnv) ·.getLambdaBody) && isMatcherAppCore (← getEnv) body && patterns.all (·.isFVar) then return
    let locals ← dataIn (mkAppN (mkConst .anonymous) patterns)
    addEquation { op := "call", index := symbol, arguments := ← patterns.mapM (term locals) } (← term locals body)

/-- A term of a function type, applied to arguments. -/
private partial def applied (locals : Array Expr) (function : Term) (type : Expr) (arguments : Array Expr) : ReadM Term := do
  let apply ← withLocalDeclD `f type fun f => forallBoundedTelescope type arguments.size fun xs _ => mkLambdaFVars (#[f] ++ xs) (mkAppN f xs)
  return { op := "call", index := ← symbolOf apply, arguments := #[function] ++ (← arguments.mapM (term locals)) }

/-- Reads `e` as a symbol applied to its arguments at `positions`, and to the variables in the rest of it. -/
private partial def call (locals : Array Expr) (e : Expr) (positions : Array Nat) : ReadM Term := do
  let arguments := e.getAppArgs
  let operands := positions.map (arguments[·]!)
  withLocalDeclsDND (← operands.mapM fun operand => return (`x, ← inferType operand)) fun places => do
    let skeleton := mkAppN e.getAppFn ((positions.zip places).foldl (fun all (i, place) => all.set! i place) arguments)
    let captured := (← dataIn skeleton).filter (!places.contains ·)
    let index ← symbolOf (← mkLambdaFVars (places ++ captured) skeleton) (places.size + captured.size)
    return { op := "call", index, arguments := ← (operands ++ captured).mapM (term locals) }

/-- Reads a term over `locals`. A proposition is read as a `Bool`. -/
private partial def term (locals : Array Expr) (e : Expr) : ReadM Term := withIncRecDepth do
  let e ← tidyHead e
  let go := term locals
  let equal (a b : Expr) : ReadM Term := return { op := "eq", arguments := #[← go a, ← go b] }
  let negated (t : Term) := branch t (truth false) (truth true)
  let successors (n : Nat) (base : Expr) := go (n.repeat (mkApp (mkConst ``Nat.succ)) base)
  if let some index := locals.idxOf? e then return { op := "variable", index, sort := ← sortOf (← inferType e) }
  if let .fvar id := e then return ← go (← (← id.getValue?).getDM (throwError "no variable"))
  if e.getAppFn.isFVar then return ← applied locals (← go e.getAppFn) (← inferType e.getAppFn) e.getAppArgs
  if let .forallE _ premise body _ := e then
    if !body.hasLooseBVars && (← isProp premise) then return branch (← go premise) (← go body) (truth true)
  match e.getAppFnArgs with
  | (``True, _) | (``Bool.true, _) => return truth true
  | (``False, _) | (``Bool.false, _) => return truth false
  | (``Not, #[p]) | (``Bool.not, #[p]) => negated <$> go p
  | (``And, #[p, q]) | (``Bool.and, #[p, q]) => return branch (← go p) (← go q) (truth false)
  | (``Or, #[p, q]) | (``Bool.or, #[p, q]) => return branch (← go p) (truth true) (← go q)
  | (``Iff, #[a, b]) | (``Eq, #[_, a, b]) => if b.isConstOf ``Bool.true then go a else equal a b
  | (``Ne, #[_, a, b]) => negated <$> equal a b
  | (``Decidable.decide, #[p, _]) => go p
  | (``ite, #[_, c, _, a, b]) | (``cond, #[_, c, a, b]) => return branch (← go c) (← go a) (← go b)
  | (``OfNat.ofNat, #[type, .lit (.natVal n), _]) =>
    if type.isConstOf ``Nat && n ≤ maxUnary then successors n (mkConst ``Nat.zero) else call locals e #[]
  | (name, arguments) =>
    if let (``HAdd.hAdd, #[.const ``Nat _, _, _, _, a, b]) := (name, arguments) then
      if let some n := b.nat?.filter (· ≤ maxUnary) then return ← successors n a
    if let (``BEq.beq, #[type, _, a, b]) := (name, arguments) then
      if [``Nat, ``Int, ``Char, ``Bool].any type.isConstOf then return ← equal a b
    if let some matcher ← matchMatcherApp? e then
      return ← call locals e (Array.range' (matcher.params.size + 1) matcher.discrs.size)
    if !e.getAppFn.isConst then return ← call locals e #[]
    if (← whnfR (← inferType e)).isForall then return ← call locals (← etaExpand e) #[]
    let isOwn := !isStock (← getEnv) name
    if isOwn && (← arguments.anyM (isProof ·)) && !(← isRecursiveDefinition name) then
      if let some body ← unfolded? e then
        let written ← spellShortest name
        modify fun reader => { reader with theory.opened := (reader.theory.opened.erase written).push written }
        return ← go body
    let parameters := (← getFunInfoNArgs e.getAppFn arguments.size).paramInfo
    call locals e <| ← (Array.range arguments.size).filterM fun i => do
      let isFixed := parameters[i]?.all fun parameter => parameter.isInstImplicit || parameter.isProp
      return !isFixed && !(← isTypeFormer arguments[i]!) && (isOwn || !arguments[i]!.isLambda)

end

private def read (goal : MVarId) (unnamed : Array String) : ReadM Theory := goal.withContext do
  let before := shownLocals (← getLCtx)
  let mut (goal, introduced) := (goal, #[])
  while true do
    let .forallE name type _ _ := (← instantiateMVars (← goal.getType)).cleanupAnnotations | break
    let name ← goal.withContext do
      let stem := if (← isProp type) then `h else `x
      return (← getLCtx).getUnusedName (if name.hasMacroScopes then stem else name)
    (goal, introduced) := ((← goal.intro name).2, introduced.push (← spell name))
  goal.withContext do
    let all := shownLocals (← getLCtx)
    let (data, hypotheses) ← all.foldlM (init := (#[], #[])) fun (data, hypotheses) decl => do
      let (variables_, values) := (← get).fixed
      let type ← instantiateMVars decl.type
      if let some value ← standIn? (type.replaceFVars variables_ values) then
        modify ({ · with fixed := (variables_.push decl.toExpr, values.push value) })
        return (data, hypotheses)
      if ← isProp type then return (data, hypotheses.push type)
      return (if decl.isLet || type.isProp then data else data.push decl.toExpr, hypotheses)
    discard (sortOf (mkConst ``Bool))
    let readable (e : Expr) : ReadM (Option Term) := try some <$> term data e catch _ => pure none
    let target ← term data (← instantiateMVars (← goal.getType))
    let hypotheses ← hypotheses.filterMapM readable
    let named ← data.filterMapM fun x => do
      let name ← spell (← x.fvarId!.getUserName)
      return (← readable x).map (Variable.mk (if unnamed.contains name then "" else name))
    let (code, _) ← deliver.run (← get).writer
    return { (← get).theory with
      code, target, hypotheses, introduced, «variables» := named
      taken := (← before.mapM (spell ·.userName)) ++ introduced }

def theory (goal : MVarId) (unnamed : Array String) : MetaM Theory := (read goal unnamed).run' {}

end Qedmesh.Goals.Testing
