package lemma

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

// addition is the goal add x y = add y x, over unary numbers. It has no code, so no conjecture passes its tests.
func addition(t testing.TB, memory *Memory) *Prover {
	t.Helper()
	call := func(symbol int, arguments ...Term) Term { return Term{Op: "call", Index: symbol, Arguments: arguments} }
	const zero, next, add = 0, 1, 2
	x, y := Term{Op: "variable", Sort: 1}, Term{Op: "variable", Sort: 1, Index: 1}
	p, err := New(Theory{
		Sorts: []Sort{{Text: "Bool"}, {Text: "N", Constructors: []int{zero, next}}},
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

// addZero is add x zero = x.
func addZero(p *Prover) clause {
	zero := p.call(p.symbols[0])
	x := p.variable(zero.sort, 0)
	return clause{{p.call(p.symbols[2], x, zero), x, false}}
}

func TestAHintIsReadByAnotherProverAndReportedOnlyOnce(t *testing.T) {
	var memory Memory
	first := addition(t, &memory)
	first.limit = eval.StepsIn(Rounds[0].Effort)
	proved := []*lemma{first.establish(addZero(first), 0)}
	memory.keep(proved, crdt.MaxHints)
	require.Len(t, memory.Learned(), 1)

	given := NewMemory(memory.Learned())
	second := addition(t, given)
	require.Equal(t, addZero(second), second.newHintReader().clause(memory.Learned()[0]))
	given.keep(proved, crdt.MaxHints)
	require.Empty(t, given.Learned())
}

func TestAHintThatTestsDoNotBearOutIsNotUsed(t *testing.T) {
	p := addition(t, NewMemory([]crdt.Hint{hintOf(addZero(addition(t, nil)))}))
	p.limit = eval.StepsIn(Rounds[0].Effort)
	p.recall(0, p.limit)
	require.Empty(t, p.lemmas)
}

func FuzzAnyHintIsWellTypedOrRefused(f *testing.F) {
	p := addition(f, nil)
	sound := hintOf(addZero(p))
	f.Add([]byte(sound))
	f.Add([]byte(sound[:len(sound)-1]))
	f.Add([]byte(hintOf(clause{{p.call(p.symbols[1], p.yes), p.call(p.symbols[0]), false}})))
	f.Fuzz(func(t *testing.T, hint []byte) {
		for _, l := range p.newHintReader().clause(hint) {
			require.Same(t, l.left.sort, l.right.sort)
			for _, call := range partsOf(func(part *term) bool { return part.head != nil }, l.left, l.right) {
				require.True(t, p.takes(call.head, call.args))
			}
		}
	})
}
