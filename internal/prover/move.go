package prover

import (
	"context"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/learn"
	"github.com/qedmesh/qedmesh/internal/prover/lists"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// generator proposes moves for a goal, and changes nothing. The search asks it once, when its
// chance for its cost is the best on the agenda, or at once if it costs nothing.
type generator struct {
	Prior
	propose  func(ctx context.Context, g *goal) (proposal, error)
	rationed bool // it searches in Go, whose time the session does not count
}

// proposal is a generator's answer.
type proposal struct {
	moves    []move
	later    []generator
	hopeless bool // the goal is false
	settled  bool // its one move is a proof, so nothing else need come first
	// outranks, if set, picks the earlier moves that are mere guesses beside these.
	// They lose most of their chance, as do the generators that have yet to be asked.
	outranks func(move) bool
}

// generators are those that every goal gets.
func generators() []generator {
	return []generator{
		{propose: byReflexivity},
		fromState(closers), fromState(mathlibMoves), fromState(logic), fromState(unfoldings), fromState(rewritings),
		fromState(byLaws), fromState(byMonotonicity), fromState(byBits), fromState(byConditions),
		{propose: splits}, {propose: byPrinciples}, {propose: byGuide},
		{Prior: *askForTerms, propose: byTerms},
		{Prior: *askForPremises, propose: byLibrary},
		{Prior: *askForExamples, propose: byExample},
		{propose: byArithmetic}, {propose: byCounterexample}, {propose: byTesting},
	}
}

// fromState is a generator that needs to ask Lean nothing more.
func fromState(propose func(State) []move) generator {
	return generator{propose: func(_ context.Context, g *goal) (proposal, error) { return proposal{moves: propose(g.State)}, nil }}
}

// family names moves whose failures count against each other.
type family string

const (
	induction       family = "induction" // structural or functional
	recursionLemmas family = "recursion lemmas"
)

// move is one thing to try on a goal. It starts as a copy of a row of priors.go, and tactic.go writes it.
type move struct {
	setup  []string // tactics that go first, each leaving one goal
	lemmas []string // if set, the move consists of these `have`s
	head
	facts           []string // written in brackets after the head; those not needed are dropped
	generalizing    []string
	using, location string
	arms            []string // the patterns of `with | … =>`
	unnamed         []string // as in the State that it is made in

	Prior
	family   family // if empty, it is alone in its own
	finishes bool   // it has promise, and yet its chance is that of closing the goal
	restates bool   // it leaves much the same problem, on which what has failed is likely to fail again
	loops    bool   // it is more likely to go round in circles than to need more time
	computed bool   // it is no guess, so it gets at once all the time that a move may take
	sure     bool   // it was computed to close its goal
	// needs lists the self-checks that have to pass first. If one fails, otherwise takes the move's place.
	needs     []mathlib.Move
	otherwise *move
	learned   *learn.Origin // the step of a finished proof that it follows, whose text may be any block
}

// on adds to the move's argument.
func (m move) on(argument string) move {
	m.argument = strings.TrimPrefix(m.argument+" "+argument, " ")
	return m
}

func (m move) with(facts ...string) move {
	m.facts = facts
	return m
}

func (m move) at(location string) move {
	m.location = location
	return m
}

func (m move) of(f family) move {
	m.family = f
	return m
}

// inSet puts the move in the family of those that give its tactic the same set of facts.
func (m move) inSet(set string) move { return m.of(family(m.text() + " " + set)) }

func (m move) restating() move {
	m.restates = true
	return m
}

func (m move) mayLoop() move {
	m.loops = true
	return m
}

func (m move) needing(needs ...mathlib.Move) move {
	m.needs = needs
	return m
}

// isStep reports whether the move is meant to leave goals.
func (m move) isStep() bool { return m.Promise > 0 && !m.finishes }

// weighted scales the move's promise, and its chance too if that is one of closing the goal.
func (m move) weighted(weight float64) move {
	if !m.isStep() {
		m.Chance *= weight
	}
	m.Promise *= weight
	return m
}

// isBare reports whether the move is its head and nothing else.
func (m move) isBare() bool {
	return len(m.setup)+len(m.facts)+len(m.generalizing) == 0 && m.using == "" && m.location == ""
}

func (m move) isSimp() bool { return m.name == simp || m.name == simpAll }

// takesExclusions reports whether a fact such as `-lemma` keeps the move off a lemma.
func (m move) takesExclusions() bool {
	return (m.isSimp() || m.name == simpa || m.name == grind) && !m.only && !strings.ContainsAny(m.argument, "[\n;")
}

// exhausts reports whether the move leaves nothing for other to do.
func (m move) exhausts(other move) bool {
	covers := m.head == other.head || m.is(simpAll) && other.is(simp)
	return covers && m.finishes && m.location == other.location && lists.IsSubset(other.facts, m.facts)
}
