package prover

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// generator proposes moves for a goal. It is asked once, when its chance for its
// cost is the best on the agenda; one that costs nothing is asked at once.
type generator struct {
	chance  float64
	cost    time.Duration
	propose func(ctx context.Context, g *goal) ([]move, error)
}

// errHopeless is how a generator says that its goal is false.
var errHopeless = errors.New("the goal is false")

// generators are those that every goal gets.
func generators() []generator {
	return append([]generator{
		{propose: byReflexivity},
		fromState(closers), fromState(mathlibMoves), fromState(logic), fromState(unfoldings), fromState(rewritings),
		{propose: splits},
		{chance: 0.05, cost: 5 * ms, propose: byTerms},
		{chance: 0.4, cost: 25 * ms, propose: byLibrary},
		{chance: 0.2, cost: 15 * ms, propose: byPrecedent},
	}, arithmeticGenerators()...)
}

// fromState is a generator that needs to ask Lean nothing more.
func fromState(propose func(State) []move) generator {
	return generator{propose: func(_ context.Context, g *goal) ([]move, error) { return propose(g.State), nil }}
}

const ms = time.Millisecond

// move is one thing to try on a goal.
type move struct {
	setup  []string // tactics that go first, each leaving one goal
	head   string
	facts  []string // written in brackets after the head; those not needed are dropped
	suffix string
	arms   []string // the patterns of `with | … =>`

	// kind names a family of moves, whose failures count against each other.
	kind   string
	chance float64       // that it closes the goal or, if it has promise and does not finish, that it applies
	cost   time.Duration // typically
	// promise is the share of the goal's worth that its subgoals inherit. A move
	// without any has to close the goal.
	promise float64
	// finishes marks a move with promise whose chance is that of closing the goal.
	finishes bool
	// restates marks one that leaves much the same problem, on which what has
	// failed is likely to fail again.
	restates bool
	// loops marks a guess that is more likely to go round in circles than to need more time.
	loops bool
	// sure marks one that was computed to close its goal.
	sure bool
	// needs lists the self-checks that have to pass first. If one fails, otherwise takes the move's place.
	needs     []mathlib.Move
	otherwise *move

	unnamed []string // as in the State that it is made in
}

// closer is a move that has to close its goal.
func closer(head string, chance float64, cost time.Duration, facts ...string) move {
	return move{head: head, facts: facts, chance: chance, cost: cost}
}

// simplifier may close its goal, and otherwise restates it.
func simplifier(head string, chance float64, cost time.Duration, promise float64, facts ...string) move {
	return move{head: head, facts: facts, chance: chance, cost: cost, promise: promise, finishes: true, restates: true}
}

// step is a cheap move that is meant to leave goals.
func step(head string, chance, promise float64) move {
	return move{head: head, chance: chance, cost: 2 * ms, promise: promise}
}

func (m move) of(kind string) move {
	m.kind = kind
	return m
}

func (m move) restating() move {
	m.restates = true
	return m
}

func (m move) mayLoop() move {
	m.loops = true
	return m
}

func (m move) at(where string) move {
	m.suffix = " at " + where
	return m
}

func (m move) tactic() string {
	if len(m.facts) == 0 && !strings.HasSuffix(m.head, " only") {
		return m.head + m.suffix
	}
	return m.head + " [" + strings.Join(m.facts, ", ") + "]" + m.suffix
}

// family is what the move shares its failures with.
func (m move) family() string { return cmp.Or(m.kind, m.tactic()) }

// engine is the tactic that does the move's work, which sets what it costs.
func (m move) engine() string {
	word, _, _ := strings.Cut(m.head, " ")
	return word
}

// exhausts reports whether the move leaves nothing for other to do.
func (m move) exhausts(other move) bool {
	covers := m.head == other.head || (m.head == "simp_all" && other.head == "simp")
	return covers && m.finishes && m.suffix == other.suffix &&
		!slices.ContainsFunc(other.facts, func(fact string) bool { return !slices.Contains(m.facts, fact) })
}

// lines are the move's tactics, without its arms.
func (m move) lines() []string {
	text := strings.Join(append(slices.Clone(m.setup), m.tactic()), "\n")
	return slices.Concat(renaming(m.unnamed, text), strings.Split(text, "\n"))
}

// script is the move as Lean runs it, with every subgoal left open.
func (m move) script() string {
	script := strings.Join(m.lines(), "\n")
	if len(m.arms) > 0 {
		script += " with | " + strings.Join(m.arms, " => ?_ | ") + " => ?_"
	}
	return script
}

// renaming gives their names to those of the unnamed locals that text mentions.
func renaming(unnamed []string, text string) []string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("_'!?«»", r)
	})
	var names []string
	for _, name := range unnamed {
		if slices.Contains(words, name) {
			names = append(names, name)
		} else if len(names) > 0 {
			names = append(names, "_")
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{"rename_i " + strings.Join(names, " ")}
}
