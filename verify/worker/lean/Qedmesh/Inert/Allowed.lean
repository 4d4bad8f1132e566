import Lean

/-!
The lists of the inert check. Names are text, for they need not exist in every version or project.

Add an entry to an `allowed` list only after reading what it elaborates to. The `forbidden` lists hold what is known to
be dangerous, and is rejected. Whatever is on neither is undecided.
-/

open Lean

namespace Qedmesh.Inert

private def words (text : String) : Std.HashSet String :=
  (text.split Char.isWhitespace).fold (init := {}) fun all word => if word.isEmpty then all else all.insert word.copy

private def names (groups : List (Name × String)) : NameHashSet :=
  groups.foldl (init := {}) fun all (parent, members) =>
    (words members).fold (init := all) fun all member => all.insert ((member.splitOn ".").foldl .str parent)

/-- Terms, tactics and commands by their kind. A macro needs no entry, since what it expands to is checked. -/
def allowedKinds : NameHashSet := names [
  (`Lean.Parser.Term, "
    anonymousCtor app arrow binop binop_lazy binrel binrel_no_prop borrowed byTactic cdot clear defaultOrOfNonempty
    depArrow do dotIdent ensureExpectedType ensureTypeOf explicit explicitUniv forall fun have haveI hole inaccessible
    leftact let let_delayed let_fun let_tmp letI letMVar letrec liftMethod match namedPattern nestedAction
    noErrorIfUnused nofun noImplicitLambda noindex nomatch open paren pipeProj proj prop quotedName
    rightact set_option show sorry sort structInst structInstDefault subst suffices syntheticHole tuple type
    typeAscription typeOf unop valueOf waitForExpectedType waitIfContainsMVar waitIfTypeContainsMVar waitIfTypeMVar
    doBreak doContinue doExpr doFor doHave doIf doLet doLetArrow doLetElse doLetRec doMatch doNested doReassign
    doReassignArrow doRepeat doReturn doTry doUnless forInMacro forInMacro' stateRefT"),
  (`Lean.Parser.Tactic, "
    acNf0 acRfl allGoals anyGoals apply apply? applyAssumption applyRfl applyRules as_aux_lemma assumption case case'
    cases cbv change classical clear clearValue congr constructor constructor! contradiction cutsat decide decide_cbv delta done
    dsimp dsimpTrace eqRefl exact exact? exposeNames extractLets fail failIfSuccess falseOrByContra first focus funCases
    funInduction generalize grind grind_linarith grind_order grobner induction injection injections intro introMatch
    intros left letToHave letrec lia liftLets match normCast0 obtain omega open paren pushCast rcases
    refine refine' rename renameI repeat' repeat1' replace revert rewriteSeq right rintro rotateLeft rotateRight rwSeq
    rwa rwaAt guardExprConv guardHypConv guardTargetConv set_option show showTerm simp simpAll simpAllTrace simpTrace simpa simpaUsingBang skip solveByElim specialize split
    subst substEqs substVars symm symmSaturate traceState unfold withAnnotateState withImplicit withReducible
    withReducibleAndInstances withUnfoldingAll withUnfoldingNone tacticTrivial tacticRfl seq1 tacticSeq
    tacticSeq1Indented tacticSeqBracketed tacticRepeat_ grindTrace guardExpr guardHyp guardTarget rewrites? traceMessage
    massumption mcases mclear mconstructor mdup mexact mexfalso mexists mframe mhave mintro mleft mpure mpureIntro mrefine
    mrenameI mreplace mrevert mright mspecialize mspecializePure mspecNoBind mstart mstop mvcgen"),
  (`Lean.Parser.Tactic.Conv, "
    allGoals anyGoals arg case case' cbv change clear congr conv convConvSeq convTactic delta dsimp enter ext
    extractLets first focus fun letToHave lhs liftLets nestedConv nestedTactic nestedTacticCore normCast paren pattern
    reduce rewrite rhs simp simpMatch skip unfold whnf withAnnotateState zeta convSeq convSeq1Indented convSeqBracketed"),
  (`Lean.Parser.Tactic.Grind, "
    ac allGoals anyGoals case cases casesNext done exposeNames finish first focus have haveSilent instantiate lia
    linarith mbtc nestedTacticCore next paren renameI ring skip use fail failIfSuccess"),
  (`Lean.Parser.Command, "
    declaration mutual namespace section end open variable universe include omit set_option in attribute moduleDoc
    check print printAxioms eoi InternalSyntax.end_local_scope"),
  (`Lean, "calc calcTactic cdot solveTactic modCast withAnnotateTerm Elab.Tactic.Ext.ext Elab.Tactic.Ext.applyExtTheorem"),
  (.anonymous, "
    char choice num scientific str
    term[_] term%[_|_] rawNatLit Std.Do.triple coeNotation coeFunNotation coeSortNotation
    tacticGet_elem_tactic tacticDecreasing_tactic tacticDecreasing_trivial"),
  (`Aesop.Frontend.Parser, "aesopTactic aesopTactic?"),
  (`Lean.Elab.Term.CoeImpl, "term(↑) term(⇑) term(↥)"),
  (`Mathlib.Meta, "setBuilder")]

/-- The roots of the modules whose syntax `allowedKeywords` speaks of. -/
def libraries : List Name := [`Mathlib, `Batteries]

/-- Those libraries' terms and tactics by their first token, for most of their kinds have generated names. -/
def allowedKeywords : Std.HashSet String := words "
  Sort* Type* ⊆ ⊂ ⊇ ⊃ beta% congr( delta% dsimp% fbinop% finset% single₀ update₀ zeta%
  T% MDiff MDiff[ MDiffAt MDiffAt[ CMDiff CMDiff[ CMDiffAt CMDiffAt[
  abel abel1 abel_nf aesop_cat algebra apply apply_congr apply_fun arith_mult assume beta_reduce borelize bound by_cases! by_contra!
  cancel_denoms case case' cases' cases_type cases_type! casesm casesm! cat_disch choose clear clear! clear_ compute_degree
  congr congr! congrm constructorm continuity contrapose contrapose! convert convert_to discharge eapply econstructor
  enat_to_nat equals eta_expand eta_reduce eta_struct exacts fail_if_no_progress fapply fconstructor field field_simp
  filter_upwards fin_cases finiteness fun_prop gcongr generalize' generalize_proofs grewrite group have induction' inhabit
  interval_cases introv itauto let lift linarith linarith? linear_combination linear_combination' linear_combination2
  map_tacs match_scalars measurability mfld_set_tac mod_cases module mono nlinarith nontriviality norm_num norm_num1 on_goal
  order peel pick_goal pnat_to_nat polynomial polynomial_nf positivity pull push push_neg rcongr reduce reduce_mod_char
  reduce_mod_char! refold_let rel rename' replace rewrite! ring ring1 ring1_nf ring_nf rw! set simp_intro simp_rw slice
  split_ifs subsingleton substs suffices tauto tauto_set tfae_finish tfae_have trans try_this unfold_projs use use! whnf
  wlog wlog! haveI letI show"

/-- Attributes that only guide elaboration, by their first word. -/
def allowedAttributes : NameHashSet := names [(.anonymous, "
  simp grind ext congr refl symm trans norm_cast push_cast gcongr instance reducible irreducible semireducible
  implicit_reducible inline expose no_expose elab_as_elim induction_eliminator cases_eliminator match_pattern")]

def allowedDerivations : NameHashSet := names [(.anonymous, "BEq DecidableEq Fintype Hashable Inhabited Nonempty Ord Repr")]

/-- Options that raise a limit, or change what is unfolded or printed. Any linter may also be switched off. -/
def allowedOptions : NameHashSet := names [
  (.anonymous, "maxHeartbeats maxRecDepth maxSynthPendingDepth autoImplicit relaxedAutoImplicit exponentiation.threshold
    shiftLeft.threshold smartUnfolding"),
  (`backward, "defeqAttrib.useBackward isDefEq.instanceTypes isDefEq.respectTransparency isDefEq.throwOnStuckAfterApp"),
  (`synthInstance, "maxHeartbeats maxSize"),
  (`linter, "unusedVariables unusedSimpArgs unusedSectionVars unnecessarySimpa"),
  (`pp, "all coercions coercions.types explicit fullNames funBinderTypes numericTypes piBinderTypes proofs universes")]

/-- The fields that a tactic's configuration may set. Each holds a number, a truth value or one of `allowedChoices`. -/
def allowedSettings : NameHashSet := names [(.anonymous, "
  arith autoUnfold beta bitVecOfNat catchRuntime congrConsts contextual decide dsimp eta etaStruct failIfUnchanged ground
  implicitDefEqProofs index instances iota letToHave locals maxDischargeDepth maxSteps memoize proj singlePass
  unfoldPartialApp warnExponents zeta zetaDelta zetaHave zetaUnused
  allowSynthFailures approx newGoals occs offsetCnstrs synthAssignedInstances transparency kernel revert zetaReduce
  splitDisjunctions splitMinMax splitNatAbs splitNatSub
  descend implicits lift merge onlyGivenNames preserveBinderNames proofs types underBinder useContext usedOnly
  abstractProof ac acSteps canonHeartbeats clean detailed ematch exp ext extAll funCC funext gen genLocal inj lax lia
  liaSteps linarith lookahead markInstances matchEqs mbtc min order qlia reducible ring ringMaxDegree ringSteps splitImp
  splitIndPred splitIte splitMatch splits trace useSorry verbose first hom
  exfalso minimize splitHypotheses splitNe ifUnchanged mode red distrib implicationHyp useKAbstract maxTransitionDepth
  beqEq closePost closePre etaExpand partialApp postTransparency preTransparency preferLHS sameFun typeEqs useCongrSimp")]

/-- The constructors that a setting's value may name, as in `.pos [1]`. -/
def allowedChoices : NameHashSet := names [(.anonymous, "
  all default instances none reducible notClasses neg pos nonDependentFirst nonDependentOnly SOP raw error silent warning")]

/-- The keywords of terms, tactics and commands that:
* run code;
* touch files, programs or the network;
* choose other tactics or lemmas to run;
* compile a definition in the middle of a proof, which Lean would run if it stood for an argument's default tactic;
* define syntax or end the file. -/
def forbiddenKeywords : Std.HashSet String := words "
  run_tac run_cmd run_elab run_meta by_elab #eval #eval! #guard native_decide unsafe idbg
    eval% trace from_lrat lrat_proof success_if_fail_with_msg pi_lower_bound pi_upper_bound plausible
  include_str bv_decide bv_decide? bv_check epr polyrith #leansearch #loogle
  try? hint says infer_param
  private_decl% inferInstanceAs sym
  syntax declare_syntax_cat notation macro macro_rules elab elab_rules binder_predicate simproc_pattern% #exit"

/-- Attributes that make a definition run, or replace its code. -/
def forbiddenAttributes : NameHashSet := names [(.anonymous, "
  implemented_by extern export csimp init builtin_init macro term_elab tactic command_elab app_unexpander app_delab delab
  simproc norm_num positivity")]

/-- Classes whose derived instances hold unsafe code. -/
def forbiddenDerivations : NameHashSet := names [(.anonymous, "TypeName")]

/-- The roots of the options that switch checks off, hide a `sorry`, or change how code is compiled and run. -/
def forbiddenOptions : NameHashSet := names [(.anonymous, "debug compiler interpreter bootstrap internal doc sat warn")]

/-- The settings that hold code, or make a tactic run some. -/
def forbiddenSettings : NameHashSet := names [(.anonymous, "native suggestions discharge discharger oracle preprocessors")]

end Qedmesh.Inert
