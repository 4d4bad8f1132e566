import Qedmesh.Goals.Place
import Qedmesh.Inert.Changes

/-! Certifies a mended proof, which stands in its file exactly as it is given. It may be a peer's. -/

namespace Qedmesh.Goals
open Lean Elab

/-- `by exact term`, at the term's place. Only tactics can be watched. -/
private def asTactics (term : Syntax) : Syntax :=
  if term.isOfKind ``Parser.Term.byTactic then term else Unhygienic.run (withRef term `(by exact $(⟨term⟩)))

/-- Fits the cases of a theorem that has no `:=`, whose stand-in is `:= sorry`. It returns them as a function. -/
private def Placed.fitCases? (placed : Placed) (layout : Layout) : Option (Fitted × Syntax) := do
  let { state, parsed, span } ← placed.splice? layout
  let isValue (stx : Syntax) := stx.isOfKind ``Parser.Command.declValEqns && Span.of stx[0][0] == span
  let value ← parsed.stx.find? isValue
  let blank ← placed.step.stx.find? fun stx => stx.isOfKind ``Parser.Command.declValSimple && (Span.of stx).start == span.start
  guard (value[0][1].structEq blank[2] && value[0][2].structEq blank[3])
  let cases := value[0][0]
  let function := Unhygienic.run (withRef cases `(@fun $(⟨cases⟩):matchAlts))
  let simple := blank.setArgs #[mkAtom ":=", asTactics function, value[0][1], value[0][2]]
  let stx := Id.run (parsed.stx.replaceM fun stx => pure (if isValue stx then some simple else none))
  return ({ state, span, parsed := { parsed with stx } }, cases)

/-- Parses the command with a whole proof in the place of the stand-in. It also returns the proof as it is written. -/
private def Placed.fitProof? (placed : Placed) (layout : Layout) : Option (Fitted × Syntax) := placed.fitCases? layout <|> do
  let standIn := Syntax.atom (.synthetic ⟨layout.start⟩ ⟨placed.hole.stop⟩) ""
  let fitted ← { placed with hole.stx := standIn }.fit? layout
  let parts := filling fitted.span fitted.parsed.stx
  if placed.hole.kind == .tactic then return (fitted, mkNullNode parts)
  let term ← parts[0]?
  guard (Span.of term == fitted.span && layout.start == placed.hole.start)
  let isTerm (stx : Syntax) := stx.getKind == term.getKind && Span.of stx == fitted.span
  let stx := Id.run (fitted.parsed.stx.replaceM fun stx => pure (if isTerm stx then some (asTactics stx) else none))
  return ({ fitted with parsed.stx := stx }, term)

/-- Places the request's one layout, which mends the author's proof `original`. Only what it changes must be inert. -/
def Placed.placeMended (placed : Placed) (request : PlaceRequest) (original : String) (cancel : IO.CancelToken) : IO Placement :=
  PlaceM.answer do
    let some layout := request.layouts[0]? | object "no layout fits"
    let some (fitted, proof) := placed.fitProof? layout | object "the source does not stay inside its hole"
    match placed.fitProof? { layout with text := original } with
    | none => checkInert fitted.state.env proof -- the author's text does not parse
    | some (_, authors) =>
      if let .error { reason, undecided } := Inert.checkChanges fitted.state.env authors proof Inert.unwantedInProof (command := fitted.parsed.stx) then
        throw { objection? := reason, limited := undecided }
    let { site, claim, env, .. } ← placed.solve fitted cancel
    site.certify request.goal claim env

end Qedmesh.Goals
