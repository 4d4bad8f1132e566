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
