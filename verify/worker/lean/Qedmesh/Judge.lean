import Qedmesh.Axioms
import Qedmesh.Certificate.Read
import Qedmesh.Counterexample
import Qedmesh.Recall
import Qedmesh.Shape

/-! The judge: it replays a proof's certificate in the kernel, against a goal's. It elaborates nothing. -/

open Lean Qedmesh.Certificate

namespace Qedmesh.Judge

/-- A goal whose declarations the kernel has taken. -/
private structure Replayed where
  certificate : Certificate
  claim : Claim
  scope : Recall.Scope
  declarations : Array Declaration
  /-- The imported theorems that are given, so that their own proofs do not count. -/
  excused : List Name := []
  /-- Whether its declarations hold a `sorry`, so that a proof must not rest on them unaudited. -/
  unfinished : Bool := false

private structure Context where
  imports : Kernel.Environment
  moduleOf : Name → Option Name
  /-- The project's own axioms. -/
  named : Array Name
  /-- Imported constants that are known to rest on allowed axioms alone. -/
  audited : IO.Ref NameHashSet
  /-- Proofs of one goal tend to come together. -/
  lastGoal : IO.Ref (Option Replayed)
  /-- Set if this case may draw on earlier ones. -/
  memory? : Option (IO.Ref Recall.Memory)
  /-- Set if this kernel lacks the fixes of Lean 4.33.1, and the proof's author could declare types. -/
  flawed : Bool
  /-- The kernel's limits. -/
  options : Options
  cancel : IO.CancelToken

private abbrev JudgeM := ReaderT Context (EIO Refusal)

private def refuseAxioms (subject : String) (axioms : List Name) : JudgeM Unit := do
  let { named, .. } ← read
  if axioms.contains ``sorryAx then throw (.wrong s!"{subject} rests on sorry")
  let written := axioms.map fun name => (name.replacePrefix goalRoot .anonymous).replacePrefix proofRoot .anonymous
  match written.filter (!Axioms.isAllowed named ·), written with
  | [], [] => return
  | [], name :: _ => throw (.wrong s!"{subject} rests on an axiom {displayName name} that is not the goal's own, or whose statement rests on a sorry")
  | unnamed, _ => throw (.wrong (Axioms.explain subject named unnamed))

/-- Refuses forbidden axioms. This comes before the kernel, which would run compiled code for `Lean.reduceBool`.
Only the goal may declare one of the project's. -/
private def audit (subject : String) (contents : Contents) (excused : List Name := []) (isGoal := false) : JudgeM Unit := do
  let { imports, audited, named, .. } ← read
  let mut refused : List Name := contents.declarations.toList.filterMap fun
    | .axiomDecl { name, .. } => if isGoal && Axioms.isNamed named (name.replacePrefix goalRoot .anonymous) then none else some name
    | _ => none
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
    if constant.isUnsafe then throw (.wrong s!"{subject} rests on {displayName name}, which is unsafe")
    let isAllowed := Axioms.isAllowed named (name.replacePrefix goalRoot .anonymous) || isGoal && excused.contains name
    if constant.isAxiom && !isAllowed then refused := name :: refused
    pending := pending ++ mentioned (constant.type :: if excused.contains name then [] else termsOf (declarationOf imports constant))
  refuseAxioms subject refused
  unless excused.any visited.contains do audited.modify fun known => visited.fold (·.insert ·) known

private def refusalOf (subject : String) : Kernel.Exception → Refusal
  | .deterministicTimeout | .interrupted => .undecided "the kernel ran out of time"
  | .excessiveMemory => .undecided "the kernel ran out of memory"
  | .deepRecursion => .undecided "the kernel reached its limit on recursion"
  | .unknownConstant _ name =>
    if givenRoot.isPrefixOf name then .wrong s!"{subject} rests on sorry, in {displayName (name.replacePrefix givenRoot .anonymous)}"
    else .wrong s!"{subject} uses {displayName name}, which the goal's imports do not declare"
  | .alreadyDeclared _ name => .wrong s!"{subject} declares {displayName name} twice"
  | .thmTypeIsNotProp .. => .wrong s!"{subject} states something that is not a proposition"
  | .other message =>
    (if message.contains "exponent is too big" || message.startsWith "the kernel refused" then Refusal.undecided else Refusal.wrong) s!"the kernel refuses {subject}: {message.take 300}"
  | other =>
    -- A newer kernel may have a limit of another kind.
    if other matches .declTypeMismatch .. | .declHasMVars .. | .declHasFVars .. | .funExpected .. | .typeExpected ..
      | .letTypeMismatch .. | .exprTypeMismatch .. | .appTypeMismatch .. | .invalidProj ..
    then .wrong s!"the kernel finds {subject} ill-typed"
    else .undecided "the kernel stopped for a reason that this qedmesh does not know"

/-- Limits that leave it to Go to stop the kernel. -/
private def unlimited : Options := maxRecDepth.set (maxHeartbeats.set {} 0) 100000

private def add (subject : String) (env : Kernel.Environment) (declaration : Declaration) : JudgeM Kernel.Environment := do
  let { options, cancel, .. } ← read
  ofExcept ((env.addDecl options declaration cancel).mapError (refusalOf subject))

/-- A flawed kernel is trusted with the goal's types, but only with the plain ones of a proof. -/
private def addOwn (subject : String) (root : Name) (env : Kernel.Environment) (declaration : Declaration) :
    JudgeM Kernel.Environment := do
  let env ← add subject env declaration
  if root == proofRoot && (← read).flawed then
    if let some type := Shape.computed? env declaration then
      throw (.undecided s!"the sort or a field of {displayName type} is computed by a recursor, which only Lean 4.33.1 or later checks soundly")
  return env

/-- Audits a certificate and adds its declarations, which must all be under `root`: the kernel gives some names,
such as `Nat.gcd`, a meaning of its own. -/
private def replay (subject : String) (root : Name) (scope : Recall.Scope) (contents : Contents) (excused : List Name := [])
    (isGoal := false) : JudgeM Recall.Scope := do
  audit subject contents excused isGoal
  let context ← read
  contents.declarations.foldlM (init := scope) fun scope declaration => do
    if let some name := declaration.getNames.find? (!root.isPrefixOf ·) then
      throw (.wrong s!"{subject} declares {displayName name} outside its own namespace")
    match context.memory? with
    | some memory => Recall.add memory context.imports scope declaration (addOwn subject root · · context)
    | none => return { scope with env := ← addOwn subject root scope.env declaration }

private def readGoal (certificate : Certificate) : JudgeM Contents :=
  ofExcept (certificate.read.mapError fun refusal => Refusal.undecided s!"the goal cannot be read: {refusal}")

private def replayGoal (certificate : Certificate) : JudgeM Replayed := do
  let { imports, lastGoal, .. } ← read
  if let some last := (← lastGoal.get).filter (·.certificate == certificate) then return last
  let contents ← readGoal certificate
  let unfinished := (mentioned (contents.claim.statement :: contents.declarations.toList.flatMap termsOf)).contains ``sorryAx
  let replayed (excused : List Name) := replay "the goal's statement" goalRoot { env := imports } contents excused (isGoal := true)
  let scope ← if unfinished then withReader ({ · with memory? := none }) (replayed [``sorryAx]) else replayed []
  let goal := { contents with certificate, scope, unfinished }
  lastGoal.set (some goal)
  return goal

/-- Another goal that a proof may rest on: a lemma that this node's judge has accepted, or a part of a sketch. -/
private structure Given where
  name : Name
  /-- Set for a theorem of an imported module. -/
  module? : Option Name
  /-- That of a goal. If the lemma is no longer open, it holds the proof too. -/
  certificate : Certificate
  deriving FromJson

private def Given.declaration (given : Given) (claim : Claim) : Declaration :=
  let head : ConstantVal := { name := givenRoot.appendCore given.name, levelParams := claim.levelParams, type := claim.statement }
  claim.proof?.elim (.axiomDecl { head with isUnsafe := false }) fun value => .thmDecl { head with value }

/-- A given of the goal's own file shares that file's declarations with the goal. -/
private def assumeLocal (goal : Replayed) (given : Given) : JudgeM Replayed := do
  let contents ← readGoal given.certificate
  let declarations := contents.declarations.filter (!goal.declarations.contains ·)
  let subject := s!"the lemma {given.name}"
  let scope ← replay subject goalRoot goal.scope { contents with declarations }
  let env ← add subject scope.env (given.declaration contents.claim)
  return { goal with scope := { scope with env }, declarations := goal.declarations ++ declarations }

/-- Excuses an imported theorem, once the kernel finds that the given states it. -/
private def assumeImported (goal : Replayed) (given : Given) (module : Name) : JudgeM Replayed := do
  let { imports, moduleOf, .. } ← read
  let subject := s!"the lemma {given.name}"
  let some (.thmInfo stated) := ([given.name, mkPrivateNameCore module given.name].find? (moduleOf · == module)).bind imports.find?
    | throw (.wrong s!"{subject} is no theorem of the goal's imports")
  let { claim, .. } ← readGoal given.certificate
  let claim := { claim with statement := renameTerm (·.replacePrefix goalRoot .anonymous) claim.statement }
  audit subject { declarations := #[], claim }
  let scratch ← add subject imports (given.declaration claim)
  discard <| add subject scratch (.thmDecl { stated with name := `_stated, all := [`_stated], value := givenProof given.name stated.type })
  return { goal with excused := stated.name :: goal.excused }

private structure Request where
  goal : Certificate
  proof : Certificate
  given? : Option (Array Given)
  /-- Set if the proof is to refute the goal: the names under which to show its variables' values. -/
  refuting? : Option (Array String)
  /-- Set if no elaborator of this node made the certificate. -/
  foreign? : Option Bool
  /-- Set if other cases will declare much the same. -/
  recall? : Option Bool
  /-- Set if the elaborator has left the kernel's work to the judge, which then keeps to Lean's default limits. -/
  spared? : Option Bool
  flawed : Bool
  deriving FromJson

/-- Why a foreign certificate may be left undecided. -/
private def needsSource : String := "its certificate declares a type or an opaque constant, so only its source can be checked"

/-- The values at which the kernel finds the statement false, if `refutation` names any. -/
private def counterexample (env : Kernel.Environment) (statement refutation : Expr) (names : Array String) : JudgeM String := do
  if names.isEmpty then return ""
  let some found := Counterexample.instance? statement refutation | return ""
  let instance_ := .thmDecl { name := `_instance, levelParams := [], type := found.claim, value := found.refutation }
  unless (env.addDecl unlimited instance_ (← read).cancel).isOk do return ""
  return (← (Counterexample.describe env names statement found.values).toBaseIO).toOption.getD ""

/-- Returns the counterexample of a refutation. -/
private def judge (request : Request) : JudgeM String := do
  let contents ← ofExcept request.proof.read
  let { levelParams, statement, proof? := some value } := contents.claim | throw (.wrong "the certificate holds no proof")
  -- Up to Lean 4.33.0, the kernel takes some forged declarations of these kinds, which then prove anything.
  if request.foreign? == some true && contents.declarations.any (· matches .inductDecl .. | .opaqueDecl _) then
    throw (.undecided needsSource)
  let goal ← (request.given?.getD #[]).foldlM (init := ← replayGoal request.goal) fun goal given =>
    given.module?.elim (assumeLocal goal given) (assumeImported goal given)
  let wanted : Claim := if request.refuting?.isNone then goal.claim else ⟨[], negation goal.claim.statement, none⟩
  if goal.unfinished then
    -- The proof has its own finished copies, which the kernel compares with the goal's by proof irrelevance.
    let audited ← IO.mkRef {}
    withReader ({ · with imports := goal.scope.env, audited }) (audit "the proof" contents)
  let { env, .. } ← replay "the proof" proofRoot goal.scope contents goal.excused
  let env ← add "the proof" env (.thmDecl { name := `_claimed, levelParams, type := statement, value })
  -- The kernel compares the statements, for an honest proof may spell one differently.
  try
    discard <| add "the proof" env <| .thmDecl {
      name := `_judged, levelParams := wanted.levelParams, type := wanted.statement
      value := .const `_claimed (wanted.levelParams.map .param) }
  catch
    | .wrong _ => throw (.wrong s!"the proof is of another statement: {difference wanted.statement statement}")
    | undecided => throw undecided
  request.refuting?.elim (pure "") (counterexample env wanted.statement.appArg! value)

private structure Verdict where
  verdict : String
  reason : String := ""
  counterexample : String := ""
  needsSource : Bool := false
  deriving ToJson

/-- Makes the handler of one process. `base` must be imported privately, or theorems look like axioms. -/
def serve (base : Environment) : IO Handler := do
  let audited ← IO.mkRef {}
  let named ← Axioms.named.get
  let lastGoal ← IO.mkRef none
  let memory ← IO.mkRef (∅ : Recall.Memory)
  let moduleOf (name : Name) := (base.getModuleIdxFor? name).map (base.header.modules[·.toNat]!.module)
  return fun _ body cancel => respond (β := Verdict) body fun (request : Request) => do
    -- What passes on the strength of a given has not passed for any other case.
    let memory? := if request.recall? == some true && request.given?.isNone then some memory else none
    memory?.forM (·.modify (·.admit (request.goal.bytes.size + request.proof.bytes.size)))
    let options := if request.spared? == some true then {} else unlimited
    let context : Context := { imports := base.toKernelEnv, moduleOf, named, audited, lastGoal, memory?, flawed := request.flawed, options, cancel }
    match ← (judge request context).toBaseIO with
    | .ok counterexample => return { verdict := "accept", counterexample }
    | .error (.wrong reason) => return { verdict := "reject", reason }
    | .error (.undecided reason) => return { verdict := "undecided", reason, needsSource := reason == needsSource }

end Qedmesh.Judge
