package lemma

import (
	"testing"

	"github.com/stretchr/testify/require"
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
