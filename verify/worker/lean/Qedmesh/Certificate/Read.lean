import Qedmesh.Certificate

/-! Reads certificates, which anyone may have written. -/

open Lean

namespace Qedmesh.Certificate

/-- Why a certificate was not accepted. Only `wrong` says anything against it. -/
inductive Refusal where
  | wrong (reason : String)
  | undecided (reason : String)
  deriving Inhabited

instance : ToString Refusal := ⟨fun | .wrong reason | .undecided reason => reason⟩

/-- The most bytes in a name, its dots included. -/
def maxNameLength : Nat := 4096
/-- The most nodes in a level, written out. The kernel does not share levels, nor can it be stopped in one. -/
def maxLevelSize : Nat := 4096
/-- The deepest nesting of a term, which bounds de Bruijn indices and field numbers too. -/
def maxDepth : Nat := 100000

private structure Reader where
  position : Nat
  /-- Each entry has its measure: a name's length, a level's size, a term's depth. -/
  names : Array (Name × Nat) := #[(.anonymous, 0)]
  levels : Array (Level × Nat) := #[(.zero, 1)]
  terms : Array (Expr × Nat) := #[]
  declarations : Array Declaration := #[]

private abbrev ReadM := ReaderT ByteArray (EStateM Refusal Reader)

private def malformed (what : String) : ReadM α := throw (.wrong s!"malformed certificate: {what}")

private def atMost (limit : Nat) (what : String) (measure : Nat) : ReadM Nat := do
  if measure > limit then throw (.undecided s!"the certificate passes the limit of {limit} on {what}")
  return measure

private def advance (count : Nat) : ReadM Nat := do
  let start := (← get).position
  if start + count > (← read).size then malformed "it ends early"
  modify ({ · with position := start + count })
  return start

private def number : ReadM Nat := do
  let mut value := 0
  for i in 0...(10 : Nat) do
    let byte := (← read)[← advance 1]!
    value := value + (byte &&& 0x7f).toNat <<< (7 * i)
    if byte < 0x80 then return value
  malformed "a number is too long"

private def byteString : ReadM ByteArray := do
  let size ← number
  let start ← advance size
  return (← read).extract start (start + size)

private def text : ReadM String := do
  let some text := String.fromUTF8? (← byteString) | malformed "a string is not UTF-8"
  return text

private partial def natural (digits : ByteArray) (start size : Nat) : Nat :=
  if size ≤ 1 then (digits[start]?.getD 0).toNat else
    let half := size / 2
    natural digits start half + natural digits (start + half) (size - half) <<< (8 * half)

private def earlier (table : Reader → Array α) : ReadM α := do
  let back ← number
  let entries := table (← get)
  if h : back < entries.size then return entries[entries.size - 1 - back] else malformed "a reference leads nowhere"

private def name : ReadM Name := (·.1) <$> earlier (·.names)
private def level : ReadM Level := (·.1) <$> earlier (·.levels)
private def term : ReadM Expr := (·.1) <$> earlier (·.terms)

/-- Each item takes a byte at least, so a false count ends with the input. -/
private def counted (item : ReadM α) : ReadM (List α) := do
  let mut items := #[]
  for _ in 0...(← number) do items := items.push (← item)
  return items.toList

private def addName (name : Name) (before : Nat) : ReadM Unit := do
  let length ← atMost maxNameLength "a name's length" (before + 1)
  modify fun r => { r with names := r.names.push (name, length) }

private def addLevel (level : Level) (below : Nat) : ReadM Unit := do
  let size ← atMost maxLevelSize "a universe level's size" (below + 1)
  modify fun r => { r with levels := r.levels.push (level, size) }

private def addLevelOfTwo (make : Level → Level → Level) : ReadM Unit := do
  let (a, sizeA) ← earlier (·.levels)
  let (b, sizeB) ← earlier (·.levels)
  addLevel (make a b) (sizeA + sizeB)

private def addTerm (term : Expr) (below := 0) : ReadM Unit := do
  let depth ← atMost maxDepth "a term's depth" (below + 1)
  modify fun r => { r with terms := r.terms.push (term, depth) }

private def addTermOfTwo (make : Expr → Expr → Expr) (below := 0) : ReadM Unit := do
  let (a, depthA) ← earlier (·.terms)
  let (b, depthB) ← earlier (·.terms)
  addTerm (make a b) (max below (max depthA depthB))

private def declare (declaration : Declaration) : ReadM Unit :=
  modify fun r => { r with declarations := r.declarations.push declaration }

private def index : ReadM Nat := do atMost maxDepth "an index" (← number)

private def signature : ReadM ConstantVal :=
  return { name := ← name, levelParams := ← counted name, type := ← term }

private def hints : ReadM ReducibilityHints :=
  return match ← number with | 0 => .opaque | 1 => .abbrev | height + 2 => .regular height.toUInt32

private def inductiveBlock : ReadM Declaration := do
  let levelParams ← counted name
  let parameters ← index
  let constructor : ReadM Constructor := return { name := ← name, type := ← term }
  let types ← counted do return { name := ← name, type := ← term, ctors := ← counted constructor : InductiveType }
  if types.isEmpty then malformed "an inductive block is empty"
  return .inductDecl levelParams parameters types (isUnsafe := false)

/-- Reads one record, and returns the claim if it is that. -/
private def record : ReadM (Option Claim) := do
  let code ← number
  if code > Tag.proof.ctorIdx then malformed s!"unknown record {code}"
  match Tag.ofNat code with
  | .nameString =>
    let (parent, length) ← earlier (·.names)
    let part ← text
    addName (.str parent part) (length + part.utf8ByteSize)
  | .nameNumber => let (parent, length) ← earlier (·.names); addName (.num parent (← number)) length
  | .levelSucc => let (a, size) ← earlier (·.levels); addLevel (.succ a) size
  | .levelMax => addLevelOfTwo .max
  | .levelIMax => addLevelOfTwo .imax
  | .levelParam => addLevel (.param (← name)) 0
  | .boundVariable => addTerm (.bvar (← index))
  | .sort => addTerm (.sort (← level))
  | .constant => addTerm (.const (← name) (← counted level))
  | .application => addTermOfTwo .app
  | .lambda => addTermOfTwo (.lam `x · · .default)
  | .pi => addTermOfTwo (.forallE `x · · .default)
  | .letIn => let (type, depth) ← earlier (·.terms); addTermOfTwo (.letE `x type · · false) depth
  | .natural => let digits ← byteString; addTerm (mkRawNatLit (natural digits 0 digits.size))
  | .string => addTerm (mkStrLit (← text))
  | .projection =>
    let field := Expr.proj (← name) (← index)
    let (value, depth) ← earlier (·.terms)
    addTerm (field value) depth
  | .theorem => let head ← signature; declare (.thmDecl { head with value := ← term })
  | .definition => let head ← signature; declare (.defnDecl { head with value := ← term, hints := ← hints, safety := .safe })
  | .opaque => let head ← signature; declare (.opaqueDecl { head with value := ← term, isUnsafe := false })
  | .inductive => declare (← inductiveBlock)
  | .assumption => let head ← signature; declare (.axiomDecl { head with isUnsafe := false })
  | .goal => return some { levelParams := ← counted name, statement := ← term, proof? := none }
  | .proof => return some { levelParams := ← counted name, statement := ← term, proof? := some (← term) }
  return none

private partial def records : ReadM Contents := do
  let some claim ← record | records
  unless (← get).position == (← read).size do malformed "bytes follow the claim"
  return { declarations := (← get).declarations, claim }

/-- Decodes a certificate, in time and memory that grow with its size alone. -/
def read (certificate : Certificate) : Except Refusal Contents :=
  let all : ReadM Contents := do
    unless certificate.bytes.extract 0 magic.size == magic do malformed "it does not start with QED"
    let written ← number
    unless written == version do
      throw (.undecided s!"the certificate has version {written}, and this qedmesh reads version {version}: upgrade it")
    records
  match all certificate.bytes { position := magic.size } with
  | .ok contents _ => .ok contents
  | .error refusal _ => .error refusal

end Qedmesh.Certificate
