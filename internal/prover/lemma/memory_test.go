package lemma

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

// addition is the goal add x y = add y x, over unary numbers. It has no code, so no conjecture passes its tests.
func addition(t *testing.T, module string, memory *Memory) *Prover {
	t.Helper()
	call := func(symbol int, arguments ...Term) Term { return Term{Op: "call", Index: symbol, Arguments: arguments} }
	const zero, next, add = 0, 1, 2
	x, y := Term{Op: "variable", Sort: 1}, Term{Op: "variable", Sort: 1, Index: 1}
	p, err := New(Theory{
		Module: module,
		Sorts:  []Sort{{Text: "Bool"}, {Text: "N", Constructors: []int{zero, next}}},
		Symbols: []Symbol{
			{Name: "zero", Template: "zero", Result: 1},
			{Name: "next", Template: "next _a0", Arguments: []int{1}, Result: 1},
			{Name: "add", Template: "add _a0 _a1", Arguments: []int{1, 1}, Result: 1, Unfold: "add"},
		},
		Equations: [][2]Term{{call(add, call(zero), y), y}, {call(add, call(next, x), y), call(next, call(add, x, y))}},
		Variables: []Variable{{"x", x}, {"y", y}},
		Target:    Term{Op: "eq", Arguments: []Term{call(add, x, y), call(add, y, x)}},
	}, memory)
	require.NoError(t, err)
	return p
}

func TestLemmasServeLaterSearchesOfTheirModule(t *testing.T) {
	var memory Memory
	first := addition(t, "A", &memory)
	require.Nil(t, first.Next(Rounds[0]))
	zero, next, add := first.call(first.symbols[0]), first.symbols[1], first.symbols[2]
	x, y := first.variable(zero.sort, 0), first.variable(zero.sort, 1)
	first.limit = first.work() + eval.StepsIn(Rounds[0].Effort)
	require.NotNil(t, first.establish(clause{{first.call(add, x, zero), x, false}}, 0))
	require.NotNil(t, first.establish(clause{{first.call(add, x, first.call(next, y)), first.call(next, first.call(add, x, y)), false}}, 0))
	stale := &lemma{clause: clause{{first.call(add, x, y), x, false}}, proof: &proof{}}
	memory.keep("A", append(first.lemmas, stale))

	require.Nil(t, addition(t, "B", &memory).Next(Rounds[0]))
	plan := addition(t, "A", &memory).Next(Rounds[0])
	require.NotNil(t, plan)
	var stated []string
	for _, l := range plan.Lemmas {
		stated = append(stated, l.Name+" "+l.Signature)
	}
	require.Equal(t, []string{"add_zero (n : N) : add n zero = n", "add_next (n m : N) : add n (next m) = next (add n m)"}, stated)
}
