import Lean

/-! Whether an inductive type is safe from a flawed kernel. Such a kernel can compute a recursor in one place and fail to
in another, and so read two shapes into one type. That cannot happen if the sort and the fields show without a recursor. -/

open Lean

namespace Qedmesh.Shape

/-- Unfolds a well-typed term until its head is stuck. Fails if the head comes to be a recursor. -/
private partial def expose (env : Kernel.Environment) (e : Expr) : Option Expr :=
  let continueWith (head : Expr) : Option Expr := expose env (head.betaRev e.getAppRevArgs)
  match e.getAppFn with
  | .mdata _ inner => continueWith inner
  | .letE _ _ value body _ => continueWith (body.instantiate1 value)
  | function@(.lam ..) => if e.isApp then continueWith function else e
  | .const name levels =>
    match env.find? name with
    | some (.defnInfo definition) => continueWith (definition.value.instantiateLevelParams definition.levelParams levels)
    | some (.recInfo _) | some (.thmInfo _) | none => none
    | some (.quotInfo quotient) => if quotient.kind matches .lift | .ind then none else e
    | _ => e
  | .proj _ index subject => do
    let subject ← expose env subject
    match subject.getAppFn.constName?.bind env.find? with
    | some (.ctorInfo made) => continueWith (← subject.getAppArgs[made.numParams + index]?)
    | _ => e
  | _ => e

/-- Arguments matter only if they hold a type under declaration, for the kernel then makes them fields. -/
private partial def shows (env : Kernel.Environment) (declared : List Name) (type : Expr) : Bool :=
  match expose env type with
  | none => false
  | some (.forallE _ domain body _) | some (.lam _ domain body _) => shows env declared domain && shows env declared body
  | some stuck => stuck.getAppArgs.all fun argument =>
    (argument.find? (·.constName?.any declared.contains)).isNone || shows env declared argument

/-- The first type of a declaration, which `env` holds, whose sort or fields take a recursor to work out. -/
def computed? (env : Kernel.Environment) : Declaration → Option Name
  | .inductDecl _ _ types _ =>
    let plain (type : InductiveType) : Bool := (type.type :: type.ctors.map (·.type)).all (shows env (types.map (·.name)))
    (types.find? (!plain ·)).map (·.name)
  | _ => none

end Qedmesh.Shape
