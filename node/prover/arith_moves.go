package prover

import (
	"context"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/node/prover/arith"
)

func arithmeticGenerators() []generator {
	return []generator{
		{chance: 0.5, cost: ms, propose: computing(arith.Goal.Computed)},
		{chance: 0.1, cost: 25 * ms, propose: computing(arith.Goal.Searched)},
		{propose: byCounterexample},
	}
}

// computing has Lean read the goal's arithmetic, and makes moves of what a method works out from that.
func computing(method func(arith.Goal) []arith.Move) func(context.Context, *goal) ([]move, error) {
	return func(ctx context.Context, g *goal) ([]move, error) {
		if g.needsIntro() {
			return nil, nil
		}
		var read arith.Goal
		if err := g.ask(ctx, "arithmetic", &read); read.Target == nil || err != nil {
			return nil, err
		}
		if read.IsFalse() {
			return nil, errHopeless
		}
		read.Names = slices.Concat(read.Names, g.Names)
		var moves []move
		for i, computed := range method(read) {
			m := weigh(computed)
			m.chance /= 1 + 0.1*float64(i)
			moves = append(moves, m)
		}
		return moves, nil
	}
}

// weigh puts a computed move on the agenda's scale.
func weigh(computed arith.Move) move {
	last := len(computed.Lines) - 1
	m := move{setup: computed.Lines[:last], head: computed.Lines[last], kind: computed.Kind, chance: 0.95, cost: 3 * ms}
	switch computed.Effect {
	case arith.Closes:
		m.cost = 15*ms + time.Duration(last)*2*ms
	case arith.MayClose:
		m.chance, m.cost = 0.7, 30*ms
	case arith.Simplifies:
		m.promise = 0.9
	case arith.Splits:
		m.promise = 0.6
	}
	return m
}
