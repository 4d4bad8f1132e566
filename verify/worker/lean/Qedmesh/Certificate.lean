import Qedmesh.Protocol

/-!
A certificate holds kernel declarations and one claim that rests on them.

Its bytes are `QED`, a version, and records. A record is a tag followed by numbers (LEB128) and byte strings. It
adds a name, a level, a term or a declaration, and refers to earlier records by how far back they are, so nothing
can be circular. The claim is the last record. There is no way to write a free variable, a metavariable, a
recursor or anything unsafe.
-/

open Lean

namespace Qedmesh

/-- The bytes of a goal or of a proof. -/
structure Certificate where
  bytes : ByteArray
  deriving BEq

/-- What a certificate is about. A goal's has no proof. -/
structure Claim where
  levelParams : List Name
  statement : Expr
  proof? : Option Expr

/-- A certificate's meaning. Each declaration uses only imports and those before it. -/
structure Contents where
  declarations : Array Declaration
  claim : Claim

namespace Certificate

def magic : ByteArray := "QED".toUTF8
def version : Nat := 1

/-- The roots of the names that goals and proofs declare, which keep them apart from each other and from imports. -/
def goalRoot : Name := `_goal
@[inherit_doc goalRoot] def proofRoot : Name := `_proof

/-- The kinds of record. Their order is part of the format. -/
inductive Tag where
  | nameString | nameNumber
  | levelSucc | levelMax | levelIMax | levelParam
  | boundVariable | sort | constant | application | lambda | pi | letIn | natural | string | projection
  | theorem | definition | opaque | inductive | assumption
  | goal | proof
  deriving DecidableEq

private def alphabet : ByteArray := "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/".toUTF8

private def digitValues : ByteArray :=
  alphabet.size.fold (init := ⟨.replicate 256 0⟩) fun value _ table => table.set! alphabet[value]!.toNat value.toUInt8

/-- The bytes in base64, as Go writes a `[]byte` in JSON. -/
def toBase64 (certificate : Certificate) : String := Id.run do
  let bytes := certificate.bytes
  let mut text := ""
  for triple in 0...(bytes.size + 2) / 3 do
    let i := 3 * triple
    let byte (k : Nat) : UInt32 := (bytes[i + k]?.getD 0).toUInt32
    let group := byte 0 <<< 16 ||| byte 1 <<< 8 ||| byte 2
    for k in 0...(4 : Nat) do
      let digit := alphabet[(group >>> (18 - 6 * k).toUInt32 &&& 63).toNat]!
      text := text.push (if i + k ≤ bytes.size then Char.ofUInt8 digit else '=')
  return text

/-- Undoes `toBase64`. Only Go writes its input. -/
def ofBase64 (text : String) : Certificate := Id.run do
  let mut bytes := ByteArray.emptyWithCapacity text.utf8ByteSize
  let mut pending : UInt32 := 0
  let mut bits : UInt32 := 0
  for digit in text.toUTF8 do
    if digit == '='.toUInt8 then break
    pending := pending <<< 6 ||| digitValues[digit.toNat]!.toUInt32
    bits := bits + 6
    if bits ≥ 8 then
      bits := bits - 8
      bytes := bytes.push (pending >>> bits).toUInt8
  return ⟨bytes⟩

instance : ToJson Certificate := ⟨fun certificate => toJson certificate.toBase64⟩
instance : FromJson Certificate := ⟨fun json => ofBase64 <$> json.getStr?⟩

end Qedmesh.Certificate
