import Qedmesh.Claims

/-!
Lets a judge recall what its kernel has taken, so that the declarations which many certificates share are checked
once. Only a declaration that is equal to an earlier one, and rests on equal ones, is recalled.
-/

open Lean

namespace Qedmesh.Recall

/-- A declaration, and the numbers of those that it mentions. It means the same in any certificate. -/
private structure Key where
  declaration : Declaration
  uses : Array Nat
  deriving BEq

private instance : Hashable Key := ⟨fun key => hash (key.declaration.getNames, termsOf key.declaration, key.uses)⟩

/-- The declarations that passed lately, each with its number. Theorems that state the same have one number, for no
statement can tell their proofs apart. The maps are persistent because Lean copies a plain one that threads share. -/
structure Memory where
  private young : PersistentHashMap Key Nat := {}
  private old : PersistentHashMap Key Nat := {}
  /-- The size of the certificates that `young` is from. -/
  private bytes : Nat := 0
  private nextNumber : Nat := 0

instance : EmptyCollection Memory := ⟨{ bytes := 0 }⟩

/-- What no certificate has held for twice this many bytes is forgotten. -/
private def generationBytes : Nat := 2 <<< 20

/-- Makes room for certificates of a given size. -/
def Memory.admit (memory : Memory) (size : Nat) : Memory :=
  if memory.bytes < generationBytes then { memory with bytes := memory.bytes + size }
  else { memory with young := {}, old := memory.young, bytes := size }

private def Memory.find? (memory : Memory) (key : Key) : Option Nat := memory.young.find? key <|> memory.old.find? key

/-- The kernel's environment in one case, and the numbers of the names that its certificates have added. -/
structure Scope where
  env : Kernel.Environment
  numbers : NameMap Nat := {}

/-- A declaration has no key if it mentions what came neither from the imports nor through `Memory.add`. -/
private def Scope.key? (scope : Scope) (imports : Kernel.Environment) (declaration : Declaration) : Option Key := do
  let own := declaration.getNames
  let others := (mentioned (termsOf declaration)).filter fun name => !own.contains name && (imports.find? name).isNone
  return { declaration, uses := ← others.mapM scope.numbers.find? }

private def withoutProof : Declaration → Declaration
  | .thmDecl v => .thmDecl { v with value := leftOut }
  | other => other

/-- Adds a declaration that has passed before. A theorem that comes without its proof cannot be unfolded. -/
private def addAgain (env : Kernel.Environment) (declaration : Declaration) : Option Kernel.Environment := do
  -- Unchecked, the kernel would replace what the name stands for.
  guard (declaration.getNames.all (env.find? · |>.isNone))
  Except.toOption <| env.addDeclWithoutChecking <| match declaration with
    | .thmDecl v => if v.value == leftOut then .axiomDecl { v.toConstantVal with isUnsafe := false } else declaration
    | _ => declaration

/-- Adds a declaration whose axioms are audited: through `check`, unless it is recalled. -/
def add (memory : IO.Ref Memory) (imports : Kernel.Environment) (scope : Scope) (declaration : Declaration)
    (check : Kernel.Environment → Declaration → EIO ε Kernel.Environment) : EIO ε Scope := do
  let (some key, some stated) := (scope.key? imports declaration, scope.key? imports (withoutProof declaration))
    | return { scope with env := ← check scope.env declaration }
  let env ← match ((← memory.get).find? key).bind fun _ => addAgain scope.env declaration with
    | some env => pure env
    | none => check scope.env declaration
  let number ← memory.modifyGet fun memory =>
    let number := (memory.find? stated).getD memory.nextNumber
    (number, { memory with young := (memory.young.insert key number).insert stated number, nextNumber := memory.nextNumber + 1 })
  return { env, numbers := (namesOf env declaration).foldl (·.insert · number) scope.numbers }

end Qedmesh.Recall
