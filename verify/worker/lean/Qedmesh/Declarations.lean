import Lean

/-! Kernel declarations: what they mention, in which order they can be added, and how to rename them. -/

open Lean

namespace Qedmesh

private unsafe def mentionedUnsafe (terms : List Expr) : Array Name := Id.run do
  let mut names := #[]
  let mut visited : PtrSet Expr := mkPtrSet
  let mut pending := terms
  while true do
    let e :: rest := pending | break
    pending := rest
    unless visited.contains e do
      visited := visited.insert e
      match e with
      | .const name _ => names := names.push name
      | .proj type _ value => names := names.push type; pending := value :: pending
      | .app a b | .lam _ a b _ | .forallE _ a b _ => pending := a :: b :: pending
      | .letE _ type value body _ => pending := type :: value :: body :: pending
      | .mdata _ inner => pending := inner :: pending
      | _ => pure ()
  return names

/-- The constants in some terms, from left to right. Unlike `getUsedConstants`, it finds a projection's structure. -/
@[implemented_by mentionedUnsafe] opaque mentioned (terms : List Expr) : Array Name

/-- A declaration's types and values. -/
def termsOf (declaration : Declaration) : List Expr :=
  Id.run (declaration.foldExprM (fun terms e => pure (e :: terms)) []) |>.reverse

/-- The names that a declaration brings: constructors too, and the recursors that the kernel adds. -/
def namesOf (env : Kernel.Environment) (declaration : Declaration) : List Name := Id.run do
  let .inductDecl _ _ (first :: _) _ := declaration | return declaration.getNames
  let some (.inductInfo info) := env.find? first.name | return declaration.getNames
  return declaration.getNames ++ (List.range info.numNested).map fun i => (mkRecName first.name).appendIndexAfter (i + 1)

/-- The declaration that gave a constant. What the kernel would not take as safe comes back as an axiom. -/
def declarationOf (env : Kernel.Environment) (constant : ConstantInfo) : Declaration :=
  let assumed := .axiomDecl { constant.toConstantVal with isUnsafe := false }
  let block (member : Name) : Option Declaration := do
    let .inductInfo info ← env.find? member | none
    let types ← info.all.mapM fun name => do
      let .inductInfo type ← env.find? name | none
      let ctors ← type.ctors.mapM fun name => return { name, type := (← env.find? name).type : Constructor }
      return { name, type := type.type, ctors : InductiveType }
    return .inductDecl info.levelParams info.numParams types false
  if constant.isUnsafe || constant.isPartial then assumed else
  match constant with
  | .thmInfo v => .thmDecl { v with all := [v.name] }
  | .defnInfo v => .defnDecl { v with all := [v.name] }
  | .opaqueInfo v => .opaqueDecl { v with all := [v.name] }
  | .inductInfo v => (block v.name).getD assumed
  | .ctorInfo v => (block v.induct).getD assumed
  | .recInfo v => (v.all.head?.bind block).getD assumed
  | .axiomInfo _ | .quotInfo _ => assumed

/-- The declarations under `roots`, each after those that it uses. It goes only into names that are `wanted`, and
passes each declaration through `prepare` before it looks at what that uses. -/
partial def declarationsUnder (env : Kernel.Environment) (wanted : Name → Bool) (roots : List Expr)
    (prepare : Declaration → IO Declaration := pure) : IO (Array Declaration) :=
  return (← (visit roots).run ({}, #[])).2.2
where
  visit (terms : List Expr) : StateT (NameHashSet × Array Declaration) IO Unit := do
    for name in mentioned terms do
      if !wanted name || (← get).1.contains name then continue
      let some constant := env.find? name | continue
      let declaration ← prepare (declarationOf env constant)
      modify fun (seen, found) => ((name :: namesOf env declaration).foldl (·.insert ·) seen, found)
      visit (termsOf declaration)
      modify fun (seen, found) => (seen, found.push declaration)

/-- Changes a declaration's own names, and its terms. -/
def mapDeclarationM [Monad m] (name : Name → Name) (term : Expr → m Expr) (declaration : Declaration) : m Declaration := do
  let head (v : ConstantVal) : m ConstantVal := return { v with name := name v.name, type := ← term v.type }
  match declaration with
  | .thmDecl v => return .thmDecl { toConstantVal := ← head v.toConstantVal, value := ← term v.value, all := [name v.name] }
  | .defnDecl v => return .defnDecl { v with toConstantVal := ← head v.toConstantVal, value := ← term v.value, all := [name v.name] }
  | .opaqueDecl v => return .opaqueDecl { v with toConstantVal := ← head v.toConstantVal, value := ← term v.value, all := [name v.name] }
  | .axiomDecl v => return .axiomDecl { v with toConstantVal := ← head v.toConstantVal }
  | .inductDecl levelParams parameters types isUnsafe =>
    let types ← types.mapM fun type => do
      let ctors ← type.ctors.mapM fun c => return { name := name c.name, type := ← term c.type : Constructor }
      return { name := name type.name, type := ← term type.type, ctors : InductiveType }
    return .inductDecl levelParams parameters types isUnsafe
  | other => return other

/-- Renames a term's constants, and drops the annotations that the kernel ignores. -/
partial def renameTerm (rename : Name → Name) (term : Expr) : Expr := (visit term |>.run' {} : Id Expr)
where
  visit (e : Expr) : StateM (Std.HashMap Expr Expr) Expr := do
    if let some done := (← get)[e]? then return done
    let renamed ← match e with
      | .const name levels => pure (.const (rename name) levels)
      | .proj type index value => .proj (rename type) index <$> visit value
      | .app f a => pure (e.updateApp! (← visit f) (← visit a))
      | .lam _ type body _ => pure (e.updateLambdaE! (← visit type) (← visit body))
      | .forallE _ type body _ => pure (e.updateForallE! (← visit type) (← visit body))
      | .letE name type value body _ => pure (.letE name (← visit type) (← visit value) (← visit body) false)
      | .mdata _ inner => visit inner
      | _ => pure e
    modify (·.insert e renamed)
    return renamed

/-- Renames a declaration and the constants in it. -/
def renameDeclaration (rename : Name → Name) (declaration : Declaration) : Declaration :=
  Id.run (mapDeclarationM rename (pure <| renameTerm rename ·) declaration)

end Qedmesh
