import Qedmesh.Goals.Library.Rank

/-! The proofs, as written, of the theorems above a hole that are most like it. Go's `prover.precedent`
documents each field. -/

namespace Qedmesh.Goals
open Lean Meta

structure Precedent where
  likeness : Float
  proof : String
  theirs : Array String
  ours : Array String
  deriving ToJson

private def maxProofBytes : Nat := 1200

/-- What follows a declaration's signature in `source`. -/
private def proofText? (source : FileMap) (name : Name) : OptionT MetaM String := do
  let { range, .. } ← OptionT.mk (findDeclarationRanges? name)
  let text := String.Pos.Raw.extract source.source (source.ofPosition range.pos) (source.ofPosition range.endPos)
  let .ok command := Parser.runParserCategory (← getEnv) `command text | failure
  let some value := command.find? fun part => [``Parser.Command.declValSimple, ``Parser.Command.declValEqns].contains part.getKind | failure
  let some start := value.getPos? | failure
  guard (text.utf8ByteSize - start.byteIdx ≤ maxProofBytes)
  return String.Pos.Raw.extract text start text.rawEndPos

private def partsOf : Name → List String
  | name@(.str parent last) => partsOf parent ++ if name.isInternalDetail then [] else last.splitOn "_"
  | _ => []

def Indexes.precedents (indexes : Indexes) (source : FileMap) (goal : MVarId) (declaration : Name) : MetaM (Array Precedent) :=
  goal.withContext do
    let env ← getEnv
    let statements ← statementsOf goal
    let symbols := statements.foldl (fun found statement => symbolsIn env statement found) #[]
    let words (name : Name) (symbols : Array Name) := (partsOf (privateToUserName name)).toArray ++ symbols.filterMap fun
      | .str _ last => some last
      | _ => none
    (indexes.neighbours (Profile.of env statements) (wordsOf declaration)).filterMapM fun (fact, likeness) => OptionT.run do
      return { likeness, proof := ← proofText? source fact.name, theirs := words fact.name fact.symbols, ours := words declaration symbols }

end Qedmesh.Goals
