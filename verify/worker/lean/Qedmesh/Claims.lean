import Qedmesh.Declarations

/-! What the elaborator and the judge must derive alike from a goal: its negation, and its use as a given. -/

open Lean

namespace Qedmesh

/-- The root of the names by which a proof refers to other goals, which the judge is asked to take as given. -/
def givenRoot : Name := `_given

/-- The proof of `statement`, when it is given under `name`. A goal's universes are in the order of their first use. -/
def givenProof (name : Name) (statement : Expr) : Expr :=
  .const (givenRoot.appendCore name) ((collectLevelParams {} statement).params.toList.map .param)

/-- Stands for the proof of a theorem that the judge is to recall. It proves nothing to one that does not. -/
def leftOut : Expr := .sort .zero

/-- A statement at the universes that make its types ordinary ones. If it fails there, it is false. -/
def atLowestTypes (statement : Expr) : Expr :=
  let parameters := (collectLevelParams {} statement).params.toList
  statement.instantiateLevelParams parameters <| parameters.map fun u =>
    if (statement.find? (· == .sort (.param u))).isSome then .succ .zero else .zero

/-- What a refutation of `statement` proves. -/
def negation (statement : Expr) : Expr := .app (.const ``Not []) (atLowestTypes (renameTerm id statement))

/-- A statement's outermost `∀`, seen through its `let`s. -/
partial def nextBinder : Expr → Expr
  | .letE _ _ value body _ => nextBinder (body.instantiate1 value)
  | statement => statement

end Qedmesh
