package lemma

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

func TestAFactTooLargeToWalkIsForgotten(t *testing.T) {
	p := addition(t, &Memory{})
	zero := p.call(p.symbols[0])
	huge := p.variable(zero.sort, 0)
	for range 60 { // each round doubles its size
		huge = p.call(p.symbols[2], huge, huge)
	}
	s := &state{Prover: p}
	s.add(fact{literal: literal{huge, zero, true}})
	require.Empty(t, s.facts)
}

func TestLateWorkCostsTwiceAsMuch(t *testing.T) {
	p := addition(t, &Memory{})
	const second = time.Second
	for work, charged := range map[time.Duration]time.Duration{second: second, crowdedAfter + second: crowdedAfter + 2*second} {
		p.spent = 2 * (eval.StepsIn(work) - p.table.Spent())
		require.Equal(t, charged, p.Spent())
	}
}

func TestCallsThatAllRewriteDoNotOutlastARound(t *testing.T) {
	p := addition(t, &Memory{})
	n := p.sorts[1]
	first := p.declare(Symbol{Name: "first", Template: "first _a0 _a1 _a2 _a3", Result: 1})
	first.arguments = []*sort{n, n, n, n}
	first.definitions = []*rule{{left: p.call(first, p.hole(n, 0), p.hole(n, 1), p.hole(n, 2), p.hole(n, 3)), right: p.hole(n, 0)}}
	e := p.newExplorer(func(f *symbol) bool { return f == first })
	for i := range 20 {
		e.bySize[1][n] = append(e.bySize[1][n], p.variable(n, i))
	}
	e.bySize = append(e.bySize, nil, nil, nil)
	e.grow()
	require.Less(t, len(p.terms), 2*maxTermsPerSize)
}
