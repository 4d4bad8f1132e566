import Qedmesh.Certificate.Read
import Qedmesh.Declarations
import Qedmesh.Difference
import Qedmesh.Kernel

/-! The judge: it replays a proof's certificate in the kernel, against a goal's. It elaborates nothing. -/

open Lean Qedmesh.Certificate

namespace Qedmesh.Judge

def allowedAxioms : List Name := [``propext, ``Classical.choice, ``Quot.sound]

/-- A goal whose declarations the kernel has taken. -/
private structure Replayed where
  certificate : Certificate
  claim : Claim
  env : Kernel.Environment

private structure Context where
  imports : Kernel.Environment
  /-- Imported constants that are known to rest on allowed axioms alone. -/
  audited : IO.Ref NameHashSet
  /-- Proofs of one goal tend to come together. -/
  lastGoal : IO.Ref (Option Replayed)
  cancel : IO.CancelToken

private abbrev JudgeM := ReaderT Context (EIO Refusal)

private def refuseAxiom (subject : String) (name : Name) : JudgeM α :=
  throw <| .wrong <|
    if name == ``sorryAx then s!"{subject} rests on sorry"
    else s!"{subject} rests on {displayName name}, which is unsafe or an axiom other than propext, Classical.choice and Quot.sound"

/-- Refuses forbidden axioms. This comes before the kernel, which would run compiled code for `Lean.reduceBool`. -/
private def audit (subject : String) (contents : Contents) : JudgeM Unit := do
  let { imports, audited, .. } ← read
  for declaration in contents.declarations do
    if let .axiomDecl assumed := declaration then refuseAxiom subject assumed.name
  let terms := contents.claim.statement :: contents.claim.proof?.toList ++ contents.declarations.toList.flatMap termsOf
  let mut pending := mentioned terms
  let mut visited : NameHashSet := {}
  while true do
    let some name := pending.back? | break
    pending := pending.pop
    if visited.contains name || (← audited.get).contains name then continue
    -- Any other name is the certificate's own, or one that the kernel will not find.
    let some constant := imports.find? name | continue
    visited := visited.insert name
    if constant matches .axiomInfo _ && !allowedAxioms.contains name then refuseAxiom subject name
    pending := pending ++ mentioned (constant.type :: termsOf (declarationOf imports constant))
  audited.modify fun known => visited.fold (·.insert ·) known

private def refusalOf (subject : String) : Kernel.Exception → Refusal
  | .deterministicTimeout | .interrupted => .undecided "the kernel ran out of time"
  | .excessiveMemory => .undecided "the kernel ran out of memory"
  | .deepRecursion => .undecided "the kernel reached its limit on recursion"
  | .unknownConstant _ name => .wrong s!"{subject} uses {displayName name}, which the goal's imports do not declare"
  | .alreadyDeclared _ name => .wrong s!"{subject} declares {displayName name} twice"
  | .thmTypeIsNotProp .. => .wrong s!"{subject} states something that is not a proposition"
  | .other message =>
    (if message.contains "exponent is too big" then Refusal.undecided else Refusal.wrong) s!"the kernel refuses {subject}: {message.take 300}"
  | _ => .wrong s!"the kernel finds {subject} ill-typed"

private def add (subject : String) (env : Kernel.Environment) (declaration : Declaration) : JudgeM Kernel.Environment := do
  ofExcept ((addToKernel env declaration (← read).cancel).mapError (refusalOf subject))

/-- Audits a certificate and adds its declarations, which must all be under `root`: the kernel gives some names,
such as `Nat.gcd`, a meaning of its own. -/
private def replay (subject : String) (root : Name) (env : Kernel.Environment) (contents : Contents) :
    JudgeM Kernel.Environment := do
  audit subject contents
  contents.declarations.foldlM (init := env) fun env declaration => do
    if let some name := declaration.getNames.find? (!root.isPrefixOf ·) then
      throw (.wrong s!"{subject} declares {displayName name} outside its own namespace")
    add subject env declaration

private def replayGoal (certificate : Certificate) : JudgeM Replayed := do
  let { imports, lastGoal, .. } ← read
  if let some last := (← lastGoal.get).filter (·.certificate == certificate) then return last
  let contents ← ofExcept (certificate.read.mapError fun refusal => Refusal.undecided s!"the goal cannot be read: {refusal}")
  let goal := { certificate, claim := contents.claim, env := ← replay "the goal's statement" goalRoot imports contents }
  lastGoal.set (some goal)
  return goal

private def judge (goal proof : Certificate) : JudgeM Unit := do
  let contents ← ofExcept proof.read
  let { levelParams, statement, proof? := some value } := contents.claim | throw (.wrong "the certificate holds no proof")
  let goal ← replayGoal goal
  let env ← replay "the proof" proofRoot goal.env contents
  let env ← add "the proof" env (.thmDecl { name := `_claimed, levelParams, type := statement, value })
  -- The kernel compares the statements, for an honest proof may spell one differently.
  try
    discard <| add "the proof" env <| .thmDecl {
      name := `_judged, levelParams := goal.claim.levelParams, type := goal.claim.statement
      value := .const `_claimed (goal.claim.levelParams.map .param) }
  catch
    | .wrong _ => throw (.wrong s!"the proof is of another statement: {difference goal.claim.statement statement}")
    | undecided => throw undecided

private structure Request where
  goal : Certificate
  proof : Certificate
  deriving FromJson

private structure Verdict where
  verdict : String
  reason : String
  deriving ToJson

/-- Makes the handler of one process. `base` must be imported privately, or theorems look like axioms. -/
def serve (base : Environment) : IO Handler := do
  let audited ← IO.mkRef {}
  let lastGoal ← IO.mkRef none
  return fun _ body cancel => respond body fun (request : Request) => do
    match ← (judge request.goal request.proof { imports := base.toKernelEnv, audited, lastGoal, cancel }).toBaseIO with
    | .ok () => return Verdict.mk "accept" ""
    | .error (.wrong reason) => return Verdict.mk "reject" reason
    | .error (.undecided reason) => return Verdict.mk "undecided" reason

end Qedmesh.Judge
