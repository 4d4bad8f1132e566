package lemma

import (
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

// Every variable has a random value in each test, and a term keeps its results. So a conjecture
// that shares parts with earlier ones costs little.
const (
	// The first tinyTests have values so small that even a tower of powers is computed.
	tinyTests = 20
	// A conjecture with conditions gets more tests, as most of them fail those.
	equationTests, conditionalTests = 120, 400
)

// scaleOf returns the size of the values in a test.
func scaleOf(test int) int {
	if test < tinyTests {
		return 2
	}
	return []int{3, 4, 2, 5, 3, 2, 4, 7}[test%8]
}

// largeScale is the size of a few machine-held numbers, as many false bounds hold of all small ones.
const largeScale = 150

func isLarge(x *term, test int) bool { return (test+5*x.index)%16 == 0 }

// valueAt returns a term's value in a test.
func (p *Prover) valueAt(t *term, test int) eval.ID {
	for len(t.values) <= test {
		t.values = append(t.values, p.compute(t, len(t.values)))
	}
	return t.values[test]
}

func truthID(b bool) eval.ID {
	if b {
		return eval.True
	}
	return eval.False
}

func (p *Prover) compute(t *term, test int) eval.ID {
	p.spent++
	switch {
	case t.head == nil && (t.sort.Name == "Nat" || t.sort.Name == "Int") && test >= tinyTests && isLarge(t, test):
		return p.table.Sample(t.sort.Code, largeScale)
	case t.head == nil:
		return p.table.Sample(t.sort.Code, scaleOf(test))
	case p.isTruth(t):
		return truthID(t == p.yes)
	}
	var arguments [maxArity]eval.ID
	for i, arg := range t.args {
		arguments[i] = p.valueAt(arg, test)
	}
	given := arguments[:len(t.args)]
	switch {
	case slices.Contains(given, eval.Unknown):
		return eval.Unknown
	case t.head == p.equals:
		return truthID(given[0] == given[1])
	case t.head == p.branch && given[0] == eval.True:
		return given[1]
	case t.head == p.branch:
		return given[2]
	}
	result, known := t.head.results[arguments]
	if !known {
		result = p.table.Call(t.head.Code, slices.Clone(given), t.head.Proposition)
		t.head.results[arguments] = result
	}
	return result
}

// survives reports whether no test refutes a clause, and enough of them could be evaluated.
func (p *Prover) survives(c clause) bool {
	tests, unknown, lopsided := conditionalTests, 0, 0
	if c.isEquation() && c[0].left.sort != p.yes.sort {
		tests = equationTests
	}
	for test := range tests {
		p.spent++
		if p.isExhausted() {
			return false
		}
		holds, known := true, true
		for _, l := range c {
			left, right := p.valueAt(l.left, test), p.valueAt(l.right, test)
			known = known && left != eval.Unknown && right != eval.Unknown
			if (left == eval.Unknown) != (right == eval.Unknown) && !p.isTruth(l.right) {
				lopsided++
			}
			holds = holds && (left == right) == l.equal
			if !holds || !known {
				break
			}
		}
		if !known {
			unknown++
		} else if holds {
			return false
		}
	}
	// A side that is often too large to compute, where the other is not, is most likely larger.
	return 5*unknown < 4*tests && 5*lopsided < tests
}

// agree reports whether two terms look equal.
func (p *Prover) agree(a, b *term) bool {
	return a.sort == b.sort && !a.sort.isFunction() && p.survives(clause{{a, b, false}})
}
