package prover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/prover/arith"
)

// outshone is what is left of a blind move's chance beside one that is computed.
const outshone = 0.1

// caseCost is what the kernel takes to evaluate a claim at one point.
const caseCost = ms / 3

func arithmeticGenerators() []generator {
	return []generator{{propose: byArithmetic}, {propose: byCounterexample}}
}

// byArithmetic has Lean read the goal's arithmetic, and makes the moves that follow
// from that. It also knows better than to hope much of the others.
func byArithmetic(ctx context.Context, g *goal) ([]move, error) {
	if g.needsIntro() {
		return nil, nil
	}
	var read arith.Goal
	if err := g.ask(ctx, askArithmetic, &read); read.Target == nil || err != nil {
		return nil, err
	}
	if read.IsFalse() {
		return nil, errHopeless
	}
	read.Names, read.Mathlib = slices.Concat(read.Names, g.Names), g.Mathlib
	computed := read.Computed()
	switch {
	case g.Ground && read.Target.Op != arith.Unknown && len(read.Hypotheses) <= g.after(induction):
		if g.Carrier == string(arith.Rat) { // whose operations only the kernel unfolds
			g.dampen(func(move) bool { return true })
		}
		if read.IsComputable() {
			g.prefer(closer("decide +kernel", 0.5, 6*ms))
		}
	case len(computed) > 0 && (computed[0].Effect == arith.Closes || read.IsNonlinear() || g.recursesOnNumbers()):
		g.dampen(func(move) bool { return true })
	case read.Target.Op != arith.Unknown && g.recursesOnNumbers():
		g.dampen(func(m move) bool { return !g.followsRecursion(m) })
	}
	g.preferAll(read, computed)

	chance := 0.012
	if read.IsNonlinear() || read.Target.Op == arith.Exists {
		chance = 0.6
	}
	for i, search := range read.Searches() {
		g.options = append(g.options, option{generator: &generator{
			chance: chance / float64(1+i+len(g.path)), cost: 2 * ms,
			propose: func(context.Context, *goal) ([]move, error) {
				if g.search.mayCompute() {
					g.preferAll(read, search())
				}
				return nil, nil
			},
		}})
	}
	return nil, nil
}

// mayCompute rations the searches that run in Go, whose time the hole does not see.
func (s *search) mayCompute() bool {
	const free, budgetEach = 3, 500 * ms
	s.computations++
	return s.computations <= free+int(s.budget/budgetEach)
}

// recursesOnNumbers reports whether the goal is about a sum, or any other recursion, and numbers.
func (s State) recursesOnNumbers() bool {
	return slices.ContainsFunc(s.functions(), func(d Definition) bool { return d.Direct && (d.Abstract || d.Recursive) }) &&
		!slices.ContainsFunc(s.Variables, func(v Variable) bool { return !v.Proof && !slices.Contains(numberTypes, v.Type) })
}

var numberTypes = []string{"Nat", "Int", "Rat", "Real", "Complex"}

// followsRecursion reports whether a move is the usual next step in a proof about a recursion on numbers.
func (g *goal) followsRecursion(m move) bool {
	inducted := g.after(induction) > 0
	unfolded := g.origin != nil && g.origin.move.kind == recursionLemmas
	switch m.kind {
	case induction:
		return !inducted
	case recursionLemmas: // a sum's only take off a term, and leave as much to prove
		return !unfolded && (inducted || !hasAbstract(g.functions()) || !slices.ContainsFunc(g.Variables, isNatural))
	default:
		return unfolded && m.head == "omega"
	}
}

func isNatural(v Variable) bool { return v.Type == "Nat" }

// dampen lowers the chances of the wanted moves, and of all that are yet to be proposed.
func (g *goal) dampen(wanted func(move) bool) {
	for i := range g.options {
		if o := &g.options[i]; o.generator != nil {
			later := *o.generator
			later.chance *= outshone
			o.generator = &later
		} else if wanted(o.move) {
			o.move.chance *= outshone
		}
	}
}

// What is left of the later moves' chances after one with each effect.
var outranked = map[arith.Effect]float64{arith.Closes: 0.4, arith.MayClose: 0.7, arith.Simplifies: 0.5, arith.Splits: 0.8}

// preferAll puts computed moves on the agenda. After one that is sure to close the goal, the rest can wait.
// Each is written with Mathlib's tactics if it can be, and in core Lean if those fail.
func (g *goal) preferAll(read arith.Goal, moves []arith.Move) {
	weight := 1.0
	for _, computed := range moves {
		written := func(tactics *arith.Tactics, weight float64) move {
			m := computedMove(computed, tactics, weight)
			m.sure = computed.Effect == arith.Closes && !read.Truncates()
			return m
		}
		first := written(cmp.Or(computed.Mathlib, computed.Core), weight)
		if computed.Mathlib != nil && computed.Core != nil {
			first.otherwise = new(written(computed.Core, weight))
			if first.promise == 0 {
				g.prefer(written(computed.Core, weight*outranked[computed.Effect]))
			}
		}
		g.prefer(first)
		weight *= outranked[computed.Effect]
	}
}

func computedMove(computed arith.Move, tactics *arith.Tactics, weight float64) move {
	last := len(tactics.Lines) - 1
	m := move{setup: tactics.Lines[:last], head: tactics.Lines[last], kind: computed.Kind, chance: 0.95 * weight, cost: ms, needs: tactics.Needs}
	switch computed.Effect {
	case arith.Closes:
		m.cost = 8*ms + time.Duration(tactics.Cases)*caseCost
	case arith.MayClose:
		m.cost = 20 * ms
	case arith.Simplifies:
		m.promise = 0.95
	case arith.Splits:
		m.promise = 0.7
	}
	return m
}

// prefer proposes a move anew if it is already among the options, and gives it at once all the time that a move may take.
func (g *goal) prefer(m move) {
	m.unnamed = g.Unnamed
	script := m.script()
	g.proposed[script] = true
	g.options = slices.DeleteFunc(g.options, func(o option) bool { return o.generator == nil && o.move.script() == script })
	g.options = append(g.options, option{move: m, family: m.family(), limit: max(g.search.topLimit(), computedLimit)})
}
