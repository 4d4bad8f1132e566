package lemma

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

// steps measures work, in the evaluator's unit.
type steps = eval.Steps

// newTermCost is that of a term that has not been built before.
const newTermCost = 4

// Prover looks for a plan for one goal. It keeps its lemmas from one round to the next.
type Prover struct {
	theory  Theory
	memory  *Memory
	table   *eval.Table
	sorts   []*sort
	symbols []*symbol
	terms   map[termKey]*term
	count   int32 // of terms

	branch, equals *symbol
	yes, no        *term

	goal    clause
	maxSize int // of a conjecture

	lemmas       []*lemma
	conditionals []*hypothesis
	version      int // rises with each lemma
	attempts     map[string]*attempt
	explorer     *explorer

	// These are the variant's.
	random     *rand.Rand // nil without a seed
	width      int
	unexplored []*symbol

	pacer           eval.Pacer
	spent, ownLimit steps // of rewriting
	limit           steps // of all work
	nesting         int
}

// New returns a prover for a goal.
func New(theory Theory, memory *Memory) (*Prover, error) {
	table, err := eval.NewTable(theory.Code)
	if err != nil {
		return nil, err
	}
	p := &Prover{theory: theory, memory: memory, table: table, terms: map[termKey]*term{}, attempts: map[string]*attempt{}, version: 1, ownLimit: math.MaxInt}
	if err := p.load(); err != nil {
		return nil, err
	}
	for i, claim := range append(theory.Hypotheses, theory.Target) {
		t := p.read(claim, p.variable)
		if t == nil {
			return nil, errMalformed
		}
		l := literal{t, p.yes, true}
		if t.head == p.equals {
			l = literal{t.args[0], t.args[1], true}
		}
		l.equal = i < len(theory.Hypotheses)
		p.goal = append(p.goal, l)
	}
	p.attempts[p.canonical(p.goal).key()] = &attempt{underWay: true} // it is no lemma for itself
	p.maxSize = max(p.goal.size()+8, 24)
	return p, nil
}

// crowdedAfter is the work after which a step takes twice as long. By then the terms and their values fill
// over 100 MB, which miss the caches and which each collection of garbage walks.
const crowdedAfter = 4 * time.Second

// Spent returns about how much CPU time the prover has taken.
func (p *Prover) Spent() time.Duration {
	plain := p.work().Duration()
	return plain + max(plain-crowdedAfter, 0)
}

// work counts a step of rewriting as half of one of evaluation.
func (p *Prover) work() steps { return p.spent/2 + p.table.Spent() }

func (p *Prover) isExhausted() bool {
	p.pacer.Reach(p.spent)
	return p.work() >= p.limit || p.spent >= p.ownLimit
}

// PauseWith has the prover call pause every few milliseconds, as an eval.Pacer does.
func (p *Prover) PauseWith(pause func()) { p.pacer.Pause, p.table.Pause = pause, pause }

// within runs f with at most so much of the work that is left.
func (p *Prover) within(effort steps, f func()) {
	outer := p.limit
	p.limit = min(outer, p.work()+effort)
	f()
	p.limit = outer
}

// briefly is within, but does not count evaluation, whose results serve later conjectures too.
func (p *Prover) briefly(effort steps, f func()) {
	outer := p.ownLimit
	p.ownLimit = min(outer, p.spent+effort)
	f()
	p.ownLimit = outer
}

// Round is one step of the search. It explores the terms up to a size, and then tries the goal.
type Round struct {
	Effort time.Duration // at most
	size   int
	depth  int // how many lemmas the goal may conjecture one for the other
}

// Rounds are all those of a search, in order. The first conjecture only from where the proof is stuck.
var Rounds = []Round{
	{60 * time.Millisecond, 0, 1},
	{100 * time.Millisecond, 0, 2},
	{250 * time.Millisecond, 5, 2},
	{500 * time.Millisecond, 6, 2},
	{900 * time.Millisecond, 7, 3},
	{1500 * time.Millisecond, 8, 3},
	{5 * time.Second, 9, 4},
	{20 * time.Second, 10, 5},
}

// Next makes a round, and returns a plan if it has found one.
func (p *Prover) Next(round Round) *Plan {
	const libraryFactSize, conjecturesPerRound = 5, 60
	// A round that a pause ends keeps its lemmas too.
	var found *proof
	defer func() {
		if found == nil {
			p.memory.keep(p.lemmas, crdt.MaxHints*3/4) // the rest is for those that a proof needs
		}
	}()
	total := eval.StepsIn(round.Effort)
	p.limit = p.work() + total
	if p.explorer == nil {
		if slices.ContainsFunc(p.symbols, func(f *symbol) bool { return f.Library && !f.constructor && f.Template != "" && f.Name != "" }) {
			p.newExplorer(func(f *symbol) bool { return f.Library && f.Name != "" }).reach(libraryFactSize, total)
		}
		p.limit = p.work() + total
		p.explorer = p.newExplorer(func(f *symbol) bool { return !slices.Contains(p.unexplored, f) })
	}
	p.limit = p.work() + total/2
	p.recall(round.depth-1, total/conjecturesPerRound)
	p.limit = p.work() + total
	p.within(total*2/3, func() {
		if round.size > 0 {
			p.tryLaws(4 * total / conjecturesPerRound)
		}
		p.explorer.reach(round.size, total/conjecturesPerRound)
		p.explorer.retry(2, 3*total/conjecturesPerRound)
	})
	found = p.prove(p.goal, round.depth)
	if found == nil {
		return nil
	}
	p.memory.keep(found.lemmas(), crdt.MaxHints)
	return p.plan(found)
}

// isWritable reports whether a symbol can stand in a lemma's statement.
func (p *Prover) isWritable(f *symbol) bool {
	return f.Template != "" || f == p.branch || f == p.equals
}
