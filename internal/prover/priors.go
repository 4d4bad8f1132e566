package prover

import (
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/internal/prover/arith"
)

// Prior is what the search expects of a kind of move, or of a generator, before it has tried any.
type Prior struct {
	Chance float64       // that it closes the goal or, for a step, that it applies. Zero switches it off
	Cost   time.Duration // typically
	// Promise is the share of the goal's worth that its subgoals inherit. Without any, it has to close the goal.
	Promise float64
	Row     string // its name in Priors
}

// Priors and Weights hold every row of the table below by its name, so that a program
// can fit them or ablate one. They must not change while a search runs.
var (
	Priors  = map[string]*Prior{}
	Weights = map[string]*float64{}
)

const ms = time.Millisecond

// The table. A row gives a tactic, the use that tells it from that tactic's other rows, and its Prior.
var (
	crowding = weight("crowding of a goal's branches", 0.8)

	tryRfl             = closer("rfl", "", 0.14, 2*ms)
	tryRflFirst        = closer("rfl", "whole goal", 0.48, 2*ms)
	trySimpBeforeIntro = simplifier("simp", "before intro", 0.11, 3*ms, 0.28)
	trySimp            = simplifier("simp", "", 0.26, 2*ms, 0.33)
	tryGrind           = closer("grind", "", 0.25, 10*ms)
	tryAesop           = closer("aesop", "", 0.2, 40*ms)
	tryTauto           = closer("tauto", "", 0.03, 30*ms)
	tryAssumption      = closer("assumption", "", 0.015, 2*ms)
	tryContradiction   = closer("contradiction", "", 0.019, 3*ms)
	trySimpAll         = simplifier("simp_all", "", 0.33, 5*ms, 0.29)
	trySimpStar        = simplifier("simp", "hypotheses", 0.027, 4*ms, 0.15)
	trySolveByElim     = closer("solve_by_elim", "", 0.029, 8*ms)
	tryDecide          = closer("decide", "", 0.57, 3*ms)
	tryKernel          = closer("decide +kernel", "", 0.28, 60*ms)
	tryOmega           = closer("omega", "", 0.21, ms)
	trySimpArith       = closer("simp +arith", "", 0.02, 5*ms)
	tryBvOmega         = closer("bv_omega", "", 0.2, 30*ms)
	tryAcRfl           = closer("ac_rfl", "", 0.01, 5*ms)

	// The chance of one of Mathlib's closers is the share of the counted proofs that use it,
	// among those with such a target: see docs/internals/prover.md.
	tryNormNum   = closer("norm_num", "", 0.16, 8*ms)
	tryEquations = []*move{
		closer("ring", "equation", 0.73, 8*ms),
		closer("norm_num", "equation", 0.37, 8*ms),
		simplifier("field_simp", "equation", 0.33, 40*ms, 0.4),
		closer("linarith", "equation", 0.05, 30*ms),
		closer("nlinarith", "equation", 0.03, 80*ms),
		simplifier("ring_nf", "equation", 0.03, 15*ms, 0.25),
		closer("abel", "equation", 0.02, 10*ms),
	}
	tryInequalities = []*move{
		closer("linarith", "inequality", 0.19, 25*ms),
		closer("positivity", "inequality", 0.12, 8*ms),
		simplifier("field_simp", "inequality", 0.11, 40*ms, 0.25),
		closer("norm_num", "inequality", 0.09, 8*ms),
		closer("nlinarith", "inequality", 0.02, 80*ms),
		simplifier("gcongr", "inequality", 0.02, 20*ms, 0.4),
	}
	chanceWithoutMathlib = weight("chance without Mathlib", 0.02)
	tryPushNot           = step("push Not", "", 0.6, 0.3)
	tryNormNumAt         = simplifier("norm_num", "at a hypothesis", 0.02, 8*ms, 0.15)
	tryNormNumRecursion  = closer("norm_num", "recursion lemmas", 0.22, 15*ms)

	// The target and the hypotheses, taken apart.
	tryIntro           = step("intro", "", 1, 0.97)
	tryIntroUnfolding  = step("intro", "after unfolding", 1, 0.56)
	tryBothSides       = step("constructor", "and, iff", 1, 0.68)
	tryLeft, tryRight  = step("left", "", 1, 0.2), step("right", "", 1, 0.2)
	tryWitnessByRfl    = closer("exact ⟨_, rfl⟩", "", 0.038, 2*ms)
	tryWitnessAssumed  = closer("exact ⟨_, ‹_›⟩", "", 0.029, 2*ms)
	tryWitnessBuilt    = closer("repeat' first | assumption | constructor", "", 0.052, 3*ms)
	tryConstructor     = step("constructor", "", 0.8, 0.73)
	tryCongr           = step("congr 1", "", 0.4, 0.26)
	tryBoolIff         = step("rw [Bool.eq_iff_iff]", "", 0.9, 0.15)
	tryAntisymmetry    = step("apply", "antisymmetry", 0.9, 0.03)
	tryFunext          = step("funext", "", 1, 0.92)
	tryExtOfList       = step("ext1", "list, option", 0.9, 0.15)
	tryExt, tryExt1    = step("ext", "", 0.9, 0.55), step("ext1", "", 0.9, 0.2)
	trySplit           = step("split", "", 0.9, 0.88)
	trySplitAt         = step("split", "at a hypothesis", 0.9, 0.6)
	trySplitAtFirst    = step("split", "at a hypothesis, before the target", 0.9, 0.25)
	trySubst           = step("subst", "", 0.95, 0.78)
	tryObtainWitness   = step("obtain", "exists", 1, 0.74)
	tryObtainBoth      = step("obtain", "and", 1, 0.55)
	tryEitherCase      = step("rcases", "or", 1, 0.44)
	tryCasesOfOnlyRule = step("cases", "one rule", 0.9, 0.59)
	tryCasesOfRules    = step("cases", "several rules", 0.7, 0.39)

	// Single hypotheses, and the terms in a goal.
	plainHypothesis     = weight("hypothesis of no induction", 0.5)
	tryRewrite          = step("rw", "hypothesis", 0.4, 0.69)
	tryRewriteBack      = step("rw", "hypothesis backwards", 0.3, 0.4)
	trySimpBack         = simplifier("simp", "hypothesis backwards", 0.038, 4*ms, 0.15)
	tryApply            = step("apply", "hypothesis", 0.3, 0.7)
	tryApplyAssumptions = closer("apply", "hypothesis and assumptions", 0.036, 2*ms)
	trySimpa            = closer("simpa using", "hypothesis", 0.02, 5*ms)
	askForTerms         = prior("terms", &Prior{Chance: 0.05, Cost: 5 * ms})
	termDecay           = weight("decay by a term's place", 0.5)
	tryCasesOfTerm      = step("cases", "term", 0.9, 0.28)
	tryByCases          = step("by_cases", "", 0.9, 0.29)
	tryWitnessTerm      = step("refine", "witness in the goal", 0.9, 0.39)
	tryWitnessConstant  = step("refine", "constant witness", 0.9, 0.1)
	tryRemainderBound   = step("have", "bound of a remainder", 0.8, 0.82)
	tryPointwise        = step("suffices", "values of a function", 0.9, 0.5)
	tryInductionOfCall  = step("fun_induction", "call", 0.9, 0.15)

	// Induction and cases.
	tryInduction         = step("induction", "", 0.9, 0.82)
	nestedInduction      = weight("induction inside another", 0.12)
	generalizedNat       = weight("generalizing on a number", 0.6)
	ungeneralizedOther   = weight("not generalizing on any other type", 0.4)
	generalizedFunction  = weight("generalizing functions", 0.2)
	tryCases             = step("cases", "variable", 0.9, 0.61)
	tryCasesOfStructure  = step("cases", "structure", 0.9, 0.41)
	tryCasesOfRecursive  = step("cases", "recursive type", 0.9, 0.24)
	trySmallCases        = closer("rcases", "small numbers", 0.2, 15*ms)
	tryMutualInduction   = step("induction", "mutual or nested type", 0.9, 0.75)
	tryStrongInduction   = step("induction", "strong", 0.9, 0.06)
	tryRepresentative    = step("induction", "quotient", 0.9, 0.7)
	tryFixedInduction    = step("induction", "fixed indices", 0.9, 0.5)
	tryInductionAndCases = step("induction", "and cases on another derivation", 0.9, 0.39)
	tryInductionAndGrind = closer("induction", "and cases and grind", 0.4, 60*ms)
	// Lean may first have to derive the principle of these two, and cannot be stopped.
	tryFunInduction  = kind("fun_induction", "", move{Prior: Prior{Chance: 0.8, Cost: 8 * ms, Promise: 0.7}})
	tryFunCases      = kind("fun_cases", "", move{Prior: Prior{Chance: 0.4, Cost: 8 * ms, Promise: 0.3}})
	externalFunction = weight("function of a library", 0.25)
	oneCallDoubt     = weight("doubt of a variable that one call matches on", 0.2)
	derivation       = weight("derivation", 0.6)
	writtenInTarget  = weight("variable written in the target", 0.55)
	hiddenInTarget   = weight("variable hidden in the target", 0.3)
	outsideTarget    = weight("variable outside the target", 0.2)

	// The fields of classes, monotonicity and bits.
	tryGrindLaws      = closer("grind +lax", "laws", 0.31, 20*ms)
	trySimpLaws       = simplifier("simp", "laws", 0.21, 5*ms, 0.3)
	tryChainLaws      = closer("solve_by_elim", "laws", 0.097, 10*ms)
	tryRewriteLaw     = step("rw", "law", 0.3, 0.3)
	tryRewriteLawBack = step("rw", "law backwards", 0.2, 0.2)
	tryApplyLaw       = step("apply", "law", 0.2, 0.4)
	tryMonotonicity   = step("apply", "monotonicity", 0.6, 0.3)
	tryBits           = kind("simp", "each bit", move{Prior: Prior{Chance: 0.5, Cost: 8 * ms, Promise: 0.8}, finishes: true})

	// The names that a user gives.
	tryNamedSimp        = simplifier("simp", "named", 0.6, 3*ms, 0.6)
	tryNamedSimpAll     = simplifier("simp_all", "named", 0.5, 5*ms, 0.5)
	tryNamedGrind       = closer("grind", "named", 0.7, 10*ms)
	tryNamedChain       = closer("solve_by_elim", "named", 0.2, 8*ms)
	tryNamedRewrite     = step("rw", "named", 0.6, 0.8)
	tryNamedRewriteBack = step("rw", "named backwards", 0.3, 0.4)
	tryNamedApply       = step("apply", "named", 0.6, 0.8)

	// Definitions.
	trySimpDefinitions    = simplifier("simp", "definitions", 0.29, 4*ms, 0.63)
	tryGrindDefinitions   = closer("grind +lax", "definitions", 0.29, 14*ms)
	tryGrindRules         = closer("grind +lax", "definitions and rules", 0.42, 18*ms)
	trySimpAllDefinitions = simplifier("simp_all", "definitions", 0.29, 8*ms, 0.26)
	tryOpen               = step("simp only", "definitions", 0.7, 0.27)
	tryUnfold             = step("unfold", "", 0.8, 0.18)
	tryRecursionLemmas    = step("simp only", "recursion lemmas", 0.95, 0.95)
	besideAbstract        = weight("unfolding beside an abstract definition", 0.1)
	openableSet           = weight("definitions to open", 0.5)
	wholeSet              = weight("all definitions", 0.5)
	externalSet           = weight("definitions of libraries", 0.25)
	externalDefinition    = weight("one definition of a library", 0.35)
	outermostDefinition   = weight("outermost definition", 1.6)

	// The library, and the proofs above the hole.
	askForPremises           = prior("premises", &Prior{Chance: 0.4, Cost: 25 * ms})
	scoreFloor, scoreShare   = weight("lemma without score", 0.15), weight("lemma's score", 0.85)
	lemmaDecay               = weight("decay by a lemma's place", 0.3)
	simpLemmaDivisor         = weight("divisor for a lemma that simp knows", 3)
	tryExactLemma            = closer("exact", "lemma", 0.9, ms)
	tryApplyLemma            = closer("apply", "lemma and assumptions", 0.27, 2*ms)
	tryRefineLemma           = step("refine", "lemma", 0.9, 0.41)
	tryRewriteLemma          = step("rw", "lemma", 0.8, 0.41)
	tryRewriteLemmaBack      = step("rw", "lemma backwards", 0.8, 0.27)
	tryRewriteLemmaAt        = step("rw", "lemma at a hypothesis", 0.8, 0.3)
	trySimpLemma             = simplifier("simp", "lemma", 0.074, 4*ms, 0.33)
	trySimpLemmaBack         = closer("simp", "lemma backwards", 0.037, 5*ms)
	trySimpaLemma            = closer("simpa", "lemma", 0.042, 6*ms)
	tryHave                  = step("have", "consequence", 0.9, 0.29)
	tryHaveAll               = step("have", "all consequences", 0.9, 0.55)
	trySimpConsequences      = simplifier("simp", "consequences", 0.12, 6*ms, 0.28)
	trySimpConsequencesAlone = simplifier("simp", "consequences alone", 0.08, 6*ms, 0.3)
	trySimpFitting           = simplifier("simp", "fitting lemmas", 0.1, 8*ms, 0.22)
	trySimpEquations         = simplifier("simp", "equations", 0.064, 10*ms, 0.18)
	trySimpAllEquations      = simplifier("simp", "definitions and equations", 0.088, 10*ms, 0.19)
	tryChain                 = closer("solve_by_elim", "lemmas", 0.093, 12*ms)
	tryGrindFew              = closer("grind +lax", "few lemmas", 0.25, 25*ms)
	tryGrindSome             = closer("grind +lax", "some lemmas", 0.21, 55*ms)
	tryGrindMany             = closer("grind +lax", "many lemmas", 0.19, 120*ms)
	askForExamples           = prior("examples", &Prior{Chance: 0.2, Cost: 10 * ms})
	exampleDecay             = weight("decay by a learned step's place", 0.08)
	tryLearnedEnding         = simplifier("", "learned ending", 0.64, 10*ms, 0.37)
	tryLearnedStep           = step("", "learned step", 0.6, 0.88)
	trySimpLearned           = simplifier("simp_all", "learned facts", 0.16, 10*ms, 0.28)
	tryGrindLearned          = closer("grind +lax", "learned facts", 0.32, 25*ms)

	// Arithmetic. A weight that is added as "arithmetic: KIND" scales the moves of that arith.Move.Kind.
	searchLinear    = prior("search of a linear goal", &Prior{Chance: 0.012, Cost: 2 * ms})
	searchNonlinear = prior("search of a nonlinear goal", &Prior{Chance: 0.6, Cost: 2 * ms})
	blindDiscount   = weight("guess beside a computed move", 0.1)
	tryEvaluation   = closer("decide +kernel", "numbers", 0.47, 6*ms)
	tryComputed     = map[arith.Effect]struct {
		*move
		later *float64 // what it leaves of the chances of the computed moves after it
	}{
		arith.Closes:     {closer("", "computed to close", 0.95, 8*ms), weight("after a move that closes", 0.4)},
		arith.MayClose:   {closer("", "computed to help", 0.95, 20*ms), weight("after a move that may close", 0.7)},
		arith.Simplifies: {kind("", "computed to simplify", move{Prior: Prior{Chance: 0.95, Cost: ms, Promise: 0.95}}), weight("after a move that simplifies", 0.5)},
		arith.Splits:     {kind("", "computed to split", move{Prior: Prior{Chance: 0.95, Cost: ms, Promise: 0.7}}), weight("after a move that splits", 0.8)},
	}

	tryPatientGrind = closer("grind +lax", "patient", 0.9, 10*ms)
	tryConditions   = step("mvcgen", "", 0.9, 0.9)
	tryOpenProgram  = step("simp", "a program's definitions", 1, 0.94)
	tryConjuncts    = step("and_intros", "", 1, 0.91)
	tryHelperFacts  = step("have", "facts about helpers", 1, 0.96)
	// A proof with lemmas, which has been followed step by step.
	tryPlan = closer("have", "plan", 1, ms)

	// Counterexamples.
	askForTests        = prior("tests", &Prior{Chance: 0.15, Cost: 5 * ms})
	tryAbsurdByCbv     = closer("exact absurd", "cbv", 0.9, 8*ms)
	tryNotNot          = step("apply not_not_intro", "", 0.2, 0.9)
	tryAbsurdByNormNum = closer("exact absurd", "norm_num", 0.95, 4*ms)
	tryAbsurdByGrind   = closer("exact absurd", "grind", 0.7, 10*ms)
	tryAbsurdByDecide  = closer("exact absurd", "decide", 0.95, 2*ms)
	tryAbsurdByKernel  = closer("exact absurd", "kernel", 0.9, 4*ms)
	tryAbsurd          = step("refine absurd", "", 0.95, 0.95)
)

// closer adds a kind of move that has to close its goal.
func closer(tactic, use string, chance float64, cost time.Duration) *move {
	return kind(tactic, use, move{Prior: Prior{Chance: chance, Cost: cost}})
}

// simplifier adds one that may close its goal, and otherwise restates it.
func simplifier(tactic, use string, chance float64, cost time.Duration, promise float64) *move {
	return kind(tactic, use, move{Prior: Prior{Chance: chance, Cost: cost, Promise: promise}, finishes: true, restates: true})
}

// step adds a cheap one that is meant to leave goals.
func step(tactic, use string, chance, promise float64) *move {
	return kind(tactic, use, move{Prior: Prior{Chance: chance, Cost: 2 * ms, Promise: promise}})
}

func kind(tactic, use string, m move) *move {
	m.head = parseHead(tactic)
	prior(strings.Trim(tactic+": "+use, ": "), &m.Prior)
	return &m
}

func prior(name string, p *Prior) *Prior {
	Priors[name], p.Row = p, name
	return p
}

func weight(name string, value float64) *float64 {
	Weights[name] = &value
	return &value
}
