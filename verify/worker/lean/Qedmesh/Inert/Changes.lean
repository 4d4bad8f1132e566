import Qedmesh.Inert

/-!
Checks an edit of the repository's own text: only what it changes must be inert.

The two syntax trees are matched from the root down, and lists in their order. So text that has moved, or now parses
otherwise, is new, and so is every node above a change. Unchanged text that a change could hand a new goal is *exposed*:
it may be syntax that the lists do not know, but nothing that runs code.
-/

open Lean

namespace Qedmesh.Inert

private def isValue (stx : Syntax) : Bool :=
  [``Parser.Command.declValSimple, ``Parser.Command.declValEqns, ``Parser.Command.whereStructInst].contains stx.getKind

/-- What a command declares with a value, each as the node that starts with its keyword. -/
private partial def declarations (stx : Syntax) : Array Syntax :=
  if stx.getArgs.any isValue then #[stx] else stx.getArgs.flatMap declarations

/-- Whether a command declares theorems or examples, and nothing else. Their values are never run. -/
partial def isTheorem (command : Syntax) : Bool :=
  if command.isOfKind ``Parser.Command.in then isTheorem command[2]
  else if command.isOfKind ``Parser.Command.mutual then command[1].getArgs.all isTheorem
  else ["theorem", "lemma", "example"].any (command[1][0].isToken ·)

private partial def withoutValues (stx : Syntax) : Syntax :=
  if isValue stx then .missing else stx.modifyArgs (·.map withoutValues)

/-- Whether two commands differ at most in the values of what they declare. -/
def sameHeader (a b : Syntax) : Bool := (withoutValues a).structEq (withoutValues b)

/-- Whether two commands declare the same names, or else have the same header. -/
def sameDeclaration (a b : Syntax) : Bool :=
  let names (command : Syntax) := (declarations command).filterMap fun declaration =>
    (declaration.getArgs.find? (·.isOfKind ``Parser.Command.declId)).map (·[0].getId)
  sameHeader a b || !(names a).isEmpty && names a == names b

/-- The nodes that run what is under them once, and in its order. -/
private def sequential : List SyntaxNodeKind := [
  nullKind, ``Parser.Command.declValSimple, ``Parser.Term.byTactic, ``Parser.Tactic.tacticSeq, ``Parser.Tactic.tacticSeq1Indented,
  ``Parser.Tactic.tacticSeqBracketed, ``Parser.Tactic.paren, ``Lean.cdot]

private def mark (stx : Syntax) (standing : Standing) : StateM Standings Unit :=
  modify (·.insert (unsafe ptrAddrUnsafe stx) standing)

/-- Pairs the items of two lists in their order: each new one with the next old one that is equal, or else with the
next one of its kind, unless a later item is equal to that. -/
private def pairUp : (old new : List Syntax) → List (Syntax × Syntax)
  | _, [] => []
  | old, item :: rest =>
    let isKept (stx : Syntax) := rest.any (·.structEq stx)
    let similar? := ((old.takeWhile (!isKept ·)).findIdx? (·.getKind == item.getKind))
    match old.findIdx? (·.structEq item) <|> similar? with
    | some index => (old[index]!, item) :: pairUp (old.drop (index + 1)) rest
    | none => pairUp old rest

/-- Whether only the value of a `let rec`, or what follows a `set_option`, differs. The `let rec` must state its type. -/
private def isEnclosing (old new : Syntax) : Bool :=
  let signature (stx : Syntax) := mkNullNode (stx[2][0].getArgs.take 3)
  if new.isOfKind ``Parser.Term.letRecDecl then old[1].isNone && new[1].isNone && !new[2][0][2].isNone && (signature old).structEq (signature new)
  else [``Parser.Tactic.set_option, ``Parser.Term.set_option].contains new.getKind &&
    (mkNullNode old.getArgs.pop).structEq (mkNullNode new.getArgs.pop)

private def holds (kind : SyntaxNodeKind) (stx : Syntax) : Bool := (stx.find? (·.isOfKind kind)).isSome

/--
Marks the nodes of `new` that are those of `old`. `first` says that no change runs before it. In an example, a `let rec`
that a change can bear on is taken as new.
-/
private partial def align (inExample first : Bool) (old new : Syntax) : StateM Standings Unit := do
  if first && old.structEq new then return ← mark new .untouched
  unless old.getKind == new.getKind do return
  unless inExample && holds ``Parser.Term.letRecDecl new do
    if old.structEq new then return ← mark new .exposed
    if isEnclosing old new then mark new .enclosing
  -- A separator carries no meaning, and would pair with any other.
  let items (stx : Syntax) := stx.getArgs.toList.filter fun item => !item.isAtom && !item.matchesNull 0
  let pairs := if new.isOfKind nullKind then pairUp (items old) (items new) else old.getArgs.toList.zip new.getArgs.toList
  let inOrder := if new.isOfKind nullKind then (items old).zip (items new) else pairs
  let unchanged := (inOrder.takeWhile fun (a, b) => a.structEq b).length
  for ((a, b), index) in pairs.zipIdx do
    let isNext := index == unchanged && inOrder[index]?.any fun (c, d) => c.structEq a && d.structEq b && !a.structEq b
    -- An attribute or a modifier could have the changed value run.
    unless b.isOfKind ``Parser.Command.declModifiers || b[0].isOfKind ``Parser.Term.attributes do
      align inExample (first && sequential.contains new.getKind && (index < unchanged || isNext)) a b

/-- The `@[…]` of a command's declarations. -/
private partial def attributesOf (stx : Syntax) : Array Syntax :=
  if stx.isOfKind ``Parser.Term.attributes then #[stx] else if isValue stx then #[] else stx.getArgs.flatMap attributesOf

/--
Checks `changed`, which was parsed in `env` and takes the place of the repository's own `original`. They are two commands,
terms or tactics. Set `disturbed` if others have also changed what precedes them, in a way that could change what a name
means or what the goal is. `command` is the one that holds `changed`.
-/
def checkChanges (env : Environment) (original changed : Syntax) (unwanted : List SyntaxNodeKind := []) (disturbed := false)
    (command := changed) : Except Refusal Findings := do
  -- What an example defines is compiled, and then gone before anything could judge it.
  let inExample := holds ``Parser.Command.example command
  let unwanted := if inExample then ``Parser.Term.letRecDecl :: unwanted else unwanted
  let checkPair (first : Bool) (old new : Syntax) (standings : Standings := {}) :=
    check env new unwanted ((align inExample first old new).run standings).2
  let theorems := isTheorem original && isTheorem changed
  if theorems && !disturbed && sameHeader original changed then
    let values (command : Syntax) := (declarations command).filterMap (·.getArgs.find? isValue)
    let pairs := (values original).zip (values changed)
    return ← pairs.foldlM (init := {}) fun all (old, new) => do
      let found ← checkPair (pairs.size == 1) old new
      return { defines := all.defines || found.defines, evaluated? := all.evaluated? <|> found.evaluated? }
  let kept := (attributesOf changed).filter fun stx => theorems && (attributesOf original).any (·.structEq stx)
  checkPair (!disturbed) original changed ((kept.forM (mark · .exposed)).run {}).2

end Qedmesh.Inert
