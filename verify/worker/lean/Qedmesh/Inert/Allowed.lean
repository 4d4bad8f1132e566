import Lean.Data.NameMap

/-!
The allow-lists of the inert check. Names are text, for they need not exist in every version or project.

Left out on purpose are those that run code (`run_tac`, `by_elab`, `#eval`, `#guard`, `native_decide`,
`unsafe`, `idbg`, Mathlib's `eval%`), that touch files, programs or the network (`include_str`, `bv_decide`,
`polyrith`), that search with other tactics (`try?`, `hint`), and that define or quote syntax.
-/

open Lean

namespace Qedmesh.Inert

private def names (groups : List (Name × String)) : NameHashSet :=
  groups.foldl (init := {}) fun all (parent, members) =>
    (members.split Char.isWhitespace).fold (init := all) fun all member =>
      if member.isEmpty then all else all.insert ((member.copy.splitOn ".").foldl .str parent)

/-- Lean's own terms, tactics and commands. A macro needs no entry, since what it expands to is checked. -/
def allowedKinds : NameHashSet := names [
  (`Lean.Parser.Term, "
    anonymousCtor app arrow binop binop_lazy binrel binrel_no_prop borrowed byTactic cdot clear defaultOrOfNonempty
    depArrow do dotIdent ensureExpectedType ensureTypeOf explicit explicitUniv forall fun have haveI hole inaccessible
    inferInstanceAs leftact let let_delayed let_fun let_tmp letI letMVar letrec liftMethod match namedPattern nestedAction
    noErrorIfUnused nofun noImplicitLambda noindex nomatch open paren pipeProj privateDecl proj prop quotedName
    rightact set_option show sorry sort structInst structInstDefault subst suffices syntheticHole tuple type
    typeAscription typeOf unop waitForExpectedType waitIfContainsMVar waitIfTypeContainsMVar waitIfTypeMVar
    doBreak doContinue doExpr doFor doHave doIf doLet doLetArrow doLetElse doLetRec doMatch doNested doReassign
    doReassignArrow doRepeat doReturn doTry doUnless forInMacro forInMacro' stateRefT"),
  (`Lean.Parser.Tactic, "
    acNf0 acRfl allGoals anyGoals apply apply? applyAssumption applyRfl applyRules as_aux_lemma assumption case case'
    cases cbv change classical clear clearValue congr constructor contradiction cutsat decide decide_cbv delta done
    dsimp dsimpTrace eqRefl exact exact? exposeNames extractLets fail failIfSuccess falseOrByContra first focus funCases
    funInduction generalize grind grind_linarith grind_order grobner induction injection injections intro introMatch
    intros left letToHave letrec lia liftLets match normCast0 obtain omega open paren pushCast rcases
    refine refine' rename renameI repeat' repeat1' replace revert rewriteSeq right rintro rotateLeft rotateRight rwSeq
    set_option show showTerm simp simpAll simpAllTrace simpTrace simpa simpaUsingBang skip solveByElim specialize split
    subst substEqs substVars symm symmSaturate traceState unfold withAnnotateState withImplicit withReducible
    withReducibleAndInstances withUnfoldingAll withUnfoldingNone tacticTrivial tacticRfl seq1 tacticSeq
    tacticSeq1Indented tacticSeqBracketed tacticRepeat_ grindTrace guardExpr guardHyp guardTarget rewrites? sym traceMessage
    massumption mcases mclear mconstructor mdup mexact mexfalso mexists mframe mhave mintro mleft mpure mpureIntro mrefine
    mrenameI mreplace mrevert mright mspecialize mspecializePure mspecNoBind mstart mstop mvcgen"),
  (`Lean.Parser.Tactic.Conv, "
    allGoals anyGoals arg case case' cbv change clear congr conv convConvSeq convTactic delta dsimp enter ext
    extractLets first focus fun letToHave lhs liftLets nestedConv nestedTactic nestedTacticCore normCast paren pattern
    reduce rewrite rhs simp simpMatch skip unfold whnf withAnnotateState zeta convSeq convSeq1Indented convSeqBracketed"),
  (`Lean.Parser.Tactic.Grind, "
    ac allGoals anyGoals case cases casesNext done exposeNames finish first focus have haveSilent instantiate lia
    linarith mbtc nestedTacticCore next paren renameI ring skip use fail failIfSuccess symApply symByContra symCbv symDSimp
    symInternalize symInternalizeAll symIntro symIntros symRw symSimp"),
  (`Lean.Parser.Command, "
    declaration mutual namespace section end open variable universe include omit set_option in attribute moduleDoc
    check print printAxioms eoi InternalSyntax.end_local_scope"),
  (`Lean, "calc calcTactic cdot solveTactic modCast withAnnotateTerm Elab.Tactic.Ext.ext Elab.Tactic.Ext.applyExtTheorem"),
  (.anonymous, "
    char choice num scientific str
    rawNatLit Std.Do.triple coeNotation coeFunNotation coeSortNotation
    tacticGet_elem_tactic tacticDecreasing_tactic tacticDecreasing_trivial Aesop.Frontend.Parser.aesopTactic
    Mathlib.Tactic.Conv.dischargeConv")]

/-- Libraries' modules, with those below them, whose elaborators only build terms. Their macros are still expanded. -/
def allowedModules : NameHashSet := names [
  (`Mathlib, "
    Algebra AlgebraicGeometry AlgebraicTopology Analysis CategoryTheory Combinatorics Computability Data Dynamics
    FieldTheory Geometry GroupTheory LinearAlgebra Logic MeasureTheory ModelTheory NumberTheory Order Probability
    RepresentationTheory RingTheory SetTheory Topology Util.Notation3"),
  (`Mathlib.Tactic, "
    Abel ApplyAt ApplyCongr ApplyFun Basic Bound ByCases ByContra CancelDenoms Cases CasesM Choose ClearExcept Coe
    ComputeDegree CongrExclamation CongrM Constructor Contrapose Convert DefEqTransformations
    ExistsI FailIfNoProgress Field FieldSimp FinCases Finiteness FunProp GCongr GRewrite Generalize GeneralizeProofs Group ITauto Inhabit
    IntervalCases Lemma Lift Linarith LinearCombination Measurability ModCases Module Monotonicity NoncommRing
    Nontriviality NormNum NthRewrite Order Peel Positivity Push PushNeg Qify ReduceModChar Rify Ring Set SimpIntro SimpRw
    SplitIfs Subsingleton Substs TFAE Tauto TryThis TypeStar Use WLOG Zify"),
  (`Batteries.Tactic, "Case Congr Exact GeneralizeProofs Init Lemma PermuteGoals SeqFocus Trans")]

/-- Attributes that only guide elaboration, by their first word. -/
def allowedAttributes : NameHashSet := names [(.anonymous, "
  simp grind ext congr refl symm trans norm_cast push_cast gcongr instance reducible irreducible semireducible
  implicit_reducible inline expose no_expose elab_as_elim induction_eliminator cases_eliminator match_pattern")]

def allowedDerivations : NameHashSet := names [(.anonymous, "BEq DecidableEq Fintype Hashable Inhabited Nonempty Ord Repr")]

/-- Options that raise a limit or change what is printed. -/
def allowedOptions : NameHashSet := names [
  (.anonymous, "maxHeartbeats maxRecDepth maxSynthPendingDepth autoImplicit relaxedAutoImplicit exponentiation.threshold"),
  (`synthInstance, "maxHeartbeats maxSize"),
  (`linter, "unusedVariables unusedSimpArgs unusedSectionVars unnecessarySimpa"),
  (`pp, "all coercions coercions.types explicit fullNames funBinderTypes numericTypes piBinderTypes proofs universes")]

/-- The structures whose fields of plain data a tactic's configuration may set. Other fields can hold code. -/
def configurations : NameHashSet := names [
  (`Lean.Meta, "Simp.Config DSimp.Config Rewrite.Config ApplyConfig Omega.OmegaConfig ExtractLetsConfig"),
  (`Lean, "Grind.Config Parser.Tactic.DecideConfig"),
  (.anonymous, "Mathlib.Tactic.Linarith.LinarithConfig Mathlib.Tactic.RingNF.Config Congr!.Config")]

/-- The types of those fields. -/
def plainTypes : NameHashSet := names [
  (.anonymous, "Bool Nat Mathlib.Tactic.RingNF.RingMode"),
  (`Lean.Meta, "TransparencyMode EtaStructMode Occurrences ApplyNewGoals")]

end Qedmesh.Inert
