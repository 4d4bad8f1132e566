package prover

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/internal/prover/arith"
)

// byArithmetic has Lean read the goal's arithmetic, and proposes the moves that follow from that.
func byArithmetic(ctx context.Context, g *goal) (p proposal, err error) {
	if g.needsIntro() {
		return p, nil
	}
	var read arith.Goal
	if err := g.ask(ctx, askArithmetic, &read); read.Target == nil || err != nil {
		return p, err
	}
	if read.IsFalse() {
		return proposal{hopeless: true}, nil
	}
	read.Names, read.Mathlib = slices.Concat(read.Names, g.Names), g.Mathlib
	computed, all := read.Computed(), func(move) bool { return true }
	switch {
	case g.Ground && read.Target.Op != arith.Unknown && len(read.Hypotheses) <= g.after(induction):
		if g.Carrier == string(arith.Rat) { // whose operations only the kernel unfolds
			p.outranks = all
		}
		if read.IsComputable() {
			p.moves = []move{*tryEvaluation}
			p.moves[0].computed = true
		}
	case len(computed) > 0 && (computed[0].Effect == arith.Closes || read.IsNonlinear() || g.recursesOnNumbers()):
		p.outranks = all
	case read.Target.Op != arith.Unknown && g.recursesOnNumbers():
		p.outranks = func(m move) bool { return !g.followsRecursion(m) }
	}
	p.moves = append(p.moves, computedMoves(read, computed)...)

	prior := searchLinear
	if read.IsNonlinear() || read.Target.Op == arith.Exists {
		prior = searchNonlinear
	}
	for i, search := range read.Searches() {
		p.later = append(p.later, generator{
			Prior: Prior{Chance: prior.Chance / float64(1+i+len(g.path)), Cost: prior.Cost}, rationed: true,
			propose: func(context.Context, *goal) (proposal, error) {
				return proposal{moves: computedMoves(read, search())}, nil
			},
		})
	}
	return p, nil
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
	unfolded := g.origin != nil && g.origin.move.family == recursionLemmas
	switch m.family {
	case induction:
		return !inducted
	case recursionLemmas: // a sum's only take off a term, and leave as much to prove
		return !unfolded && (inducted || !hasAbstract(g.functions()) || !slices.ContainsFunc(g.Variables, isNatural))
	default:
		return unfolded && m.is(omega)
	}
}

func isNatural(v Variable) bool { return v.Type == "Nat" }

// computedMoves turns arithmetic's results into moves. After one that is sure to close the goal, the rest
// can wait. Each is written with Mathlib's tactics if it can be, and in core Lean if those fail.
func computedMoves(read arith.Goal, results []arith.Move) (moves []move) {
	const caseCost = ms / 3 // of the kernel, to evaluate a claim at one point
	weight := 1.0
	for _, result := range results {
		kind, method := tryComputed[result.Effect], cmp.Or(Weights["arithmetic: "+result.Kind], new(1.0))
		written := func(tactics *arith.Tactics, weight float64) move {
			m, last := kind.of(family(result.Kind)).needing(tactics.Needs...), len(tactics.Lines)-1
			m.setup, m.head = tactics.Lines[:last], parseHead(tactics.Lines[last])
			m.Chance, m.computed = m.Chance*weight**method, true
			if result.Effect == arith.Closes {
				m.Cost, m.sure = m.Cost+time.Duration(tactics.Cases)*caseCost, !read.Truncates()
			}
			return m
		}
		first := written(cmp.Or(result.Mathlib, result.Core), weight)
		if result.Mathlib != nil && result.Core != nil {
			first.otherwise = new(written(result.Core, weight))
			if first.Promise == 0 {
				moves = append(moves, written(result.Core, weight**kind.later))
			}
		}
		moves, weight = append(moves, first), weight**kind.later
	}
	return moves
}
