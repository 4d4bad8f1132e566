package lemma

import (
	"slices"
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

// meaning returns a term of addition as a number. Each variable's value is a digit of values, in base 3.
func meaning(p *Prover, t *term, values int) int {
	at := func(i int) int { return meaning(p, t.args[i], values) }
	switch {
	case t.head == nil:
		digit := values / []int{1, 3, 9}[t.index%3] % 3
		if t.sort == p.yes.sort {
			return digit % 2
		}
		return digit
	case t == p.yes, t.head == p.equals && at(0) == at(1):
		return 1
	case t.head == p.branch:
		return at(2 - at(0))
	case t.head.Name == "next":
		return at(0) + 1
	case t.head.Name == "add":
		return at(0) + at(1)
	}
	return 0
}

func FuzzAnyHintIsWellTypedOrRefusedAndProvedOnlyIfTrue(f *testing.F) {
	p := addition(f, nil)
	sound := addZero(p)
	sum, x := sound[0].left, sound[0].right
	for _, c := range []clause{
		sound,
		{{sum, p.call(p.symbols[1], x), false}},
		{{sum, p.call(p.symbols[0]), true}, {p.call(p.branch, p.call(p.equals, sum, x), x, sum), x, false}},
		{{p.call(p.symbols[1], p.yes), p.call(p.symbols[0]), false}},
	} {
		f.Add([]byte(hintOf(c)))
		f.Add([]byte(hintOf(c)[1:]))
	}
	f.Fuzz(func(t *testing.T, hint []byte) {
		hint = hint[:min(len(hint), crdt.MaxHintBytes)]
		p := addition(t, NewMemory([]crdt.Hint{hint}))
		c := p.newHintReader().clause(hint)
		for _, l := range c {
			require.Same(t, l.left.sort, l.right.sort)
			for _, call := range partsOf(func(part *term) bool { return part.head != nil }, l.left, l.right) {
				require.True(t, p.takes(call.head, call.args))
			}
		}
		if c.all(func(f *symbol) bool { return f.Library || f.constructor }) {
			return // no search uses it
		}
		// No test bears a hint out here, so it is also given to the search as if some did.
		p.limit = eval.StepsIn(Rounds[0].Effort)
		if proved := p.establish(c, 1); proved != nil {
			for values := range 27 {
				fails := func(l literal) bool { return (meaning(p, l.left, values) == meaning(p, l.right, values)) != l.equal }
				require.True(t, slices.ContainsFunc(c, fails), "a false lemma was proved")
			}
		}
		p.Next(Rounds[0])
	})
}

func TestARoundThatIsEndedKeepsItsLemmas(t *testing.T) {
	var memory Memory
	p := addition(t, &memory)
	p.limit = eval.StepsIn(Rounds[0].Effort)
	require.NotNil(t, p.establish(addZero(p), 0))
	p.PauseWith(func() { panic("ended") })
	require.Panics(t, func() { p.Next(Rounds[0]) })
	require.Len(t, memory.Learned(), 1)
}
