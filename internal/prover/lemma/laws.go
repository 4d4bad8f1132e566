package lemma

import "slices"

// isOperator reports whether a symbol takes two values of a sort to a third.
func (f *symbol) isOperator() bool {
	return !f.constructor && f.Template != "" && slices.Equal(f.arguments, []*sort{f.result, f.result})
}

// laws are the usual equations of an operator. Rewriting sorts its operands only if it has all three, as they stand here.
type laws struct{ assoc, comm, leftComm clause }

func (p *Prover) lawsOf(f *symbol) laws {
	x, y, z := p.variable(f.result, 0), p.variable(f.result, 1), p.variable(f.result, 2)
	op := func(a, b *term) *term { return p.call(f, a, b) }
	law := func(a, b *term) clause { return p.canonical(clause{{a, b, false}}) }
	return laws{law(op(op(x, y), z), op(x, op(y, z))), law(op(x, y), op(y, x)), law(op(x, op(y, z)), op(y, op(x, z)))}
}

// tryLaws proves what tests suggest of each operator, the lowest first: that it distributes over lower ones, and its own laws.
func (p *Prover) tryLaws(effort steps) {
	operators := slices.DeleteFunc(slices.Clone(p.symbols), func(f *symbol) bool { return !f.isOperator() })
	slices.SortStableFunc(operators, func(a, b *symbol) int { return a.rank - b.rank })
	try := func(c clause) {
		if p.survives(c) {
			p.briefly(effort, func() { p.establish(c, 2) })
		}
	}
	for i, f := range operators {
		x, y, z := p.variable(f.result, 0), p.variable(f.result, 1), p.variable(f.result, 2)
		for _, g := range operators[:i] {
			if g.result == f.result && g.rank < f.rank {
				try(p.canonical(clause{{p.call(f, p.call(g, x, y), z), p.call(g, p.call(f, x, z), p.call(f, y, z)), false}}))
				try(p.canonical(clause{{p.call(f, x, p.call(g, y, z)), p.call(g, p.call(f, x, y), p.call(f, x, z)), false}}))
			}
		}
		own := p.lawsOf(f)
		try(own.assoc)
		try(own.comm)
		try(own.leftComm)
	}
}

// completeLaws follows the commutativity of an operator with its other laws.
func (p *Prover) completeLaws(c clause) {
	f := c[0].left.head
	if f == nil || !f.isOperator() {
		return
	}
	if own := p.lawsOf(f); slices.Equal(c, own.comm) && p.survives(own.assoc) && p.establish(own.assoc, 0) != nil {
		p.establish(own.leftComm, 0)
	}
}
