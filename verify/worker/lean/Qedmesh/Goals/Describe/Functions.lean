import Qedmesh.Goals.Symbols

/-! Witnesses for a target that asks for a function. -/

namespace Qedmesh.Goals
open Lean Meta

/-- The functions that the equations in a claim define `f` to be, as `∀ x, f x = 2 * x` does. -/
private partial def solutions (f claim : Expr) (bound : Array Expr := #[]) : MetaM (Array Expr) :=
  forallTelescope claim fun more claim => do
    let bound := bound ++ more
    if let some (p, q) := claim.and? then return (← solutions f p bound) ++ (← solutions f q bound)
    let some (left, right) := (claim.eq?.map (·.2)) <|> claim.iff? | return #[]
    #[(left, right), (right, left)].filterMapM fun (call, value) => do
      unless call.getAppFn == f && call.getAppArgs.all bound.contains do return none
      let function ← mkLambdaFVars call.getAppArgs value
      return if (bound.push f).any (·.occurs function) then none else some function

/-- The functions of a type that may meet `wanted`: those that it defines, the identity, compositions and constants. -/
def functionWitnesses (type wanted : Expr) : MetaM (Array Expr) := do
  let .forallE _ domain _ _ ← whnfR type | return #[]
  let locals ← getLocalHyps
  let functions ← (← locals.filterM fun f => return (← whnfR (← inferType f)).isArrow).filterM (notM <| isProof ·)
  let defined ← withLocalDeclD `f type fun f => solutions f (wanted.beta #[f])
  let built ← withLocalDeclD ((← getLCtx).getUnusedName `x) domain fun x => do
    let composed := functions.flatMap fun g => functions.map fun f => mkApp g (mkApp f x)
    (#[x] ++ (← composed.filterM isTypeCorrect) ++ locals).mapM (mkLambdaFVars #[x] ·)
  (defined ++ built).filterM fun function => do withNewMCtxDepth (isDefEq (← inferType function) type)

/-- `∀ x, ∃ y, p x y`, if what is wanted of a function `f` is `∀ x, p x (f x)`. -/
def pointwise? (type wanted : Expr) : MetaM (Option Expr) := do
  let some (domain, range) := (← whnfR type).arrow? | return none
  withLocalDeclD `f type fun f => forallBoundedTelescope (wanted.beta #[f]) (some 1) fun bound claim => do
    let #[x] := bound | return none
    withLocalDeclD ((← getLCtx).getUnusedName `y) range fun y => do
      let claim := claim.replace fun part => if part == mkApp f x then y else none
      if f.occurs claim || !(← isDefEq (← inferType x) domain) then return none
      mkForallFVars bound (← mkAppM ``Exists #[← mkLambdaFVars #[y] claim])

end Qedmesh.Goals
