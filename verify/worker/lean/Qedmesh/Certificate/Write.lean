import Qedmesh.Certificate

/-! Writes certificates. Terms that differ only in binder names or annotations give the same bytes. -/

open Lean

namespace Qedmesh.Certificate

/-- A record's field. All but the first two are positions in a table. -/
private inductive Field where
  | number (value : Nat)
  | bytes (value : ByteArray)
  | name (index : Nat)
  | level (index : Nat)
  | term (index : Nat)

private structure Writer where
  output : ByteArray
  names : Std.HashMap Name Nat := {(.anonymous, 0)}
  levels : Std.HashMap Level Nat := {(.zero, 0)}
  terms : Std.HashMap Expr Nat := {}

private abbrev WriteM := StateRefT Writer IO

private partial def pushNumber (output : ByteArray) (n : Nat) : ByteArray :=
  if n < 0x80 then output.push n.toUInt8 else pushNumber (output.push (n.toUInt8 ||| 0x80)) (n >>> 7)

/-- Appends the low `size` bytes of `n`, least first. Halving keeps long numbers from taking quadratic time. -/
private partial def pushNatural (output : ByteArray) (n size : Nat) : ByteArray :=
  if size ≤ 1 then output.push n.toUInt8 else
    let half := size / 2
    pushNatural (pushNatural output (n % 1 <<< (8 * half)) half) (n >>> (8 * half)) (size - half)

private def record (tag : Tag) (fields : List Field) : WriteM Unit :=
  modify fun ⟨output, names, levels, terms⟩ =>
    let output := fields.foldl (init := pushNumber output tag.ctorIdx) fun output => fun
      | .number value => pushNumber output value
      | .bytes value => pushNumber output value.size ++ value
      | .name index => pushNumber output (names.size - 1 - index)
      | .level index => pushNumber output (levels.size - 1 - index)
      | .term index => pushNumber output (terms.size - 1 - index)
    ⟨output, names, levels, terms⟩

private def counted (items : List α) (write : α → WriteM (List Field)) : WriteM (List Field) :=
  return .number items.length :: (← items.flatMapM write)

private def name (n : Name) : WriteM Field := do
  if let some index := (← get).names[n]? then return .name index
  match n with
  | .anonymous => pure ()
  | .str parent part => record .nameString [← name parent, .bytes part.toUTF8]
  | .num parent part => record .nameNumber [← name parent, .number part]
  modifyGet fun w => (.name w.names.size, { w with names := w.names.insert n w.names.size })

private def level (l : Level) : WriteM Field := do
  if let some index := (← get).levels[l]? then return .level index
  match l with
  | .zero => pure ()
  | .succ a => record .levelSucc [← level a]
  | .max a b => record .levelMax [← level a, ← level b]
  | .imax a b => record .levelIMax [← level a, ← level b]
  | .param n => record .levelParam [← name n]
  | .mvar _ => fail "a certificate cannot hold a universe metavariable"
  modifyGet fun w => (.level w.levels.size, { w with levels := w.levels.insert l w.levels.size })

private def term (e : Expr) : WriteM Field := do
  if let some index := (← get).terms[e]? then return .term index
  match e with
  | .bvar index => record .boundVariable [.number index]
  | .sort l => record .sort [← level l]
  | .const n levels => record .constant ((← name n) :: (← counted levels fun l => return [← level l]))
  | .app f a => record .application [← term f, ← term a]
  | .lam _ type body _ => record .lambda [← term type, ← term body]
  | .forallE _ type body _ => record .pi [← term type, ← term body]
  | .letE _ type value body _ => record .letIn [← term type, ← term value, ← term body]
  | .lit (.natVal n) => record .natural [.bytes (pushNatural .empty n (n.log2 / 8 + 1))]
  | .lit (.strVal text) => record .string [.bytes text.toUTF8]
  | .proj type index value => record .projection [← name type, .number index, ← term value]
  | .mdata _ inner => return ← term inner
  | .fvar _ | .mvar _ => fail "a certificate cannot hold a free variable or a metavariable"
  modifyGet fun w => (.term w.terms.size, { w with terms := w.terms.insert e w.terms.size })

private def names (list : List Name) : WriteM (List Field) := counted list fun n => return [← name n]

private def signature (c : ConstantVal) : WriteM (List Field) :=
  return (← name c.name) :: (← names c.levelParams) ++ [← term c.type]

private def declaration : Declaration → WriteM Unit
  | .thmDecl v => do record .theorem ((← signature v.toConstantVal) ++ [← term v.value])
  | .opaqueDecl v => do record .opaque ((← signature v.toConstantVal) ++ [← term v.value])
  | .axiomDecl v => do record .assumption (← signature v.toConstantVal)
  | .defnDecl v => do
    let hint := match v.hints with | .opaque => 0 | .abbrev => 1 | .regular height => height.toNat + 2
    record .definition ((← signature v.toConstantVal) ++ [← term v.value, .number hint])
  | .inductDecl levelParams parameters types _ => do
    let types ← counted types fun type =>
      return [← name type.name, ← term type.type] ++ (← counted type.ctors fun c => return [← name c.name, ← term c.type])
    record .inductive ((← names levelParams) ++ .number parameters :: types)
  | .quotDecl | .mutualDefnDecl _ => fail "a certificate cannot hold this kind of declaration"

/-- Encodes declarations and their claim. -/
def write (contents : Contents) : IO Certificate := do
  let all : WriteM Unit := do
    contents.declarations.forM declaration
    let claimed := (← names contents.claim.levelParams) ++ [← term contents.claim.statement]
    match contents.claim.proof? with
    | none => record .goal claimed
    | some proof => record .proof (claimed ++ [← term proof])
  let (_, writer) ← all.run { output := pushNumber magic version }
  return ⟨writer.output⟩

end Qedmesh.Certificate
