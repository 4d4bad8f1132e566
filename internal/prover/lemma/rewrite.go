package lemma

import "github.com/qedmesh/qedmesh/internal/prover/lists"

// rule rewrites the instances of its left side.
type rule struct {
	left, right *term
	lemma       *lemma // nil for a definition
	backward    bool   // it uses the lemma from right to left
	// ordered is set if the rule could loop, as commutativity would. It then applies only where it makes a term smaller.
	ordered bool
}

// reason is what a step of a proof rests on: one use of something, or two other reasons. Nil is nothing.
type reason struct {
	use
	first, second *reason
}

// use is that of a definition, a lemma, an induction hypothesis, or else of a hypothesis or a case.
type use struct {
	definition *symbol
	lemma      *lemma
	backward   bool
	induction  *hypothesis
	instance   substitution
	// assumption is the place of a literal in its sequent, counted from 1.
	assumption int
}

func both(a, b *reason) *reason {
	switch {
	case a == nil || a == b:
		return b
	case b == nil:
		return a
	}
	return &reason{first: a, second: b}
}

// uses lists the leaves of a reason.
func (r *reason) uses() (all []use) {
	seen := map[*reason]bool{nil: true}
	var visit func(*reason)
	visit = func(r *reason) {
		if seen[r] {
			return
		}
		seen[r] = true
		if r.first == nil {
			all = append(all, r.use)
		}
		visit(r.first)
		visit(r.second)
	}
	visit(r)
	return all
}

// rewritten is a term, and why it equals the one that it came from.
type rewritten struct {
	*term
	why *reason
}

const (
	// maxNesting bounds the rewrites that are under way at once.
	maxNesting = 150
	// maxTermSize is the size past which a term is not rewritten any further.
	maxTermSize = 150
)

// normalize rewrites a term by the definitions and the lemmas as far as they go.
func (p *Prover) normalize(t *term) rewritten {
	if t.head == nil {
		return rewritten{term: t}
	}
	if t.normalAt == p.version {
		return t.normal
	}
	if p.nesting > maxNesting || t.size > maxTermSize || p.isExhausted() {
		return rewritten{term: t}
	}
	p.nesting++
	var why *reason
	result := rewritten{term: p.rebuild(t, func(arg *term) *term {
		normal := p.normalize(arg)
		why = both(why, normal.why)
		return normal.term
	})}
	if next, ok := p.rewriteHead(result.term); ok {
		result = p.normalize(next.term)
		why = both(why, both(next.why, result.why))
	}
	result.why = why
	if result.size > maxTermSize {
		result = rewritten{term: t}
	}
	p.nesting--
	if !p.isExhausted() {
		t.normal, t.normalAt = result, p.version
	}
	return result
}

// rewriteHead makes one step at the top of a term.
func (p *Prover) rewriteHead(t *term) (rewritten, bool) {
	if simpler := p.simplifyLogic(t); simpler != nil {
		return rewritten{term: simpler}, true
	}
	var buffer [maxArity]binding
	for _, rules := range [][]*rule{t.head.definitions, t.head.lemmas} {
		for _, r := range rules {
			p.spent++
			s, ok := match(r.left, t, buffer[:0])
			if !ok {
				continue
			}
			result := p.substitute(r.right, s)
			switch {
			case r.lemma == nil:
				return rewritten{result, &reason{use: use{definition: t.head}}}, true
			case !r.ordered || p.greater(t, result):
				return rewritten{result, &reason{use: use{lemma: r.lemma, backward: r.backward, instance: append(substitution(nil), s...)}}}, true
			}
		}
	}
	return rewritten{}, false
}

// simplifyLogic returns a simpler form of an `if` or an equation, or nil.
func (p *Prover) simplifyLogic(t *term) *term {
	if t.head == p.branch {
		switch condition, yes, no := t.args[0], t.args[1], t.args[2]; {
		case condition == p.yes || yes == no:
			return yes
		case condition == p.no:
			return no
		case yes == p.yes && no == p.no:
			return condition
		}
	}
	if t.head != p.equals {
		return nil
	}
	switch a, b := t.args[0], t.args[1]; {
	case a == b:
		return p.yes
	case a.isConstructed() && b.isConstructed() && a.head != b.head:
		return p.no
	case a.isConstructed() && b.isConstructed():
		all := p.yes
		for i := len(a.args) - 1; i >= 0; i-- {
			all = p.call(p.branch, p.call(p.equals, a.args[i], b.args[i]), all, p.no)
		}
		return all
	}
	return nil
}

// adopt makes a lemma available to all later proofs.
func (p *Prover) adopt(l *lemma) {
	p.lemmas = append(p.lemmas, l)
	p.version++
	open := p.instantiate(l.clause, p.opening(leaves(l.clause.sides()...)))
	left, right := open[0].left, open[0].right
	rules := []*rule{{left: left, right: right, lemma: l}, {left: right, right: left, lemma: l, backward: true}}
	switch {
	case !open.isEquation():
		p.conditionals = append(p.conditionals, p.newHypothesis(open, l))
		return
	case p.greater(left, right) || p.isTruth(right):
		rules = rules[:1]
	case p.greater(right, left):
		rules = rules[1:]
	default:
		rules[0].ordered, rules[1].ordered = true, true
		if _, permutes := match(left, right, nil); permutes {
			rules = rules[:1]
		}
	}
	for _, r := range rules {
		if r.left.head != nil && lists.IsSubset(leaves(r.right), leaves(r.left)) {
			r.left.head.lemmas = append(r.left.head.lemmas, r)
		}
	}
}
