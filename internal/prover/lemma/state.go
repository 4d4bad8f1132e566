package lemma

import "slices"

// fact is a literal that holds in a case of a proof.
type fact struct {
	literal
	why  *reason
	goal bool // it comes from the denial of the conclusion
}

// state is what follows from the literals of a case. The case is proved once they contradict each other.
type state struct {
	*Prover
	facts  []fact
	closed bool
	why    *reason // it is closed
}

func (s *state) clone() *state {
	return &state{Prover: s.Prover, facts: slices.Clone(s.facts), closed: s.closed, why: s.why}
}

func (s *state) close(why *reason) {
	if !s.closed {
		s.closed, s.why = true, why
	}
}

func (s *state) clause() clause {
	c := make(clause, len(s.facts))
	for i, f := range s.facts {
		c[i] = f.literal
	}
	return c
}

const (
	// maxPasses bounds how often facts are applied to a term, or to each other.
	maxPasses = 6
	// maxFactSize is the size past which a fact is forgotten. Terms share their parts, so a few steps can build one that takes hours to walk.
	maxFactSize = 4 * maxTermSize
)

// simplify rewrites a term by the definitions, the lemmas and the facts.
func (s *state) simplify(t *term) rewritten {
	result := rewritten{term: t}
	var replace func(*term) *term
	replace = func(t *term) *term {
		s.spent++
		for _, f := range s.facts {
			if f.equal && f.left == t {
				result.why = both(result.why, f.why)
				return f.right
			}
			if !f.equal && t.head == s.equals && (t.args[0] == f.left && t.args[1] == f.right || t.args[1] == f.left && t.args[0] == f.right) {
				result.why = both(result.why, f.why)
				return s.no
			}
		}
		return s.rebuild(t, replace)
	}
	for range maxPasses {
		normal := s.normalize(result.term)
		result = rewritten{normal.term, both(result.why, normal.why)}
		replaced := replace(result.term)
		if replaced == normal.term || replaced.size > maxTermSize {
			break
		}
		result.term = replaced
	}
	return result
}

// add simplifies a fact, takes it apart, and keeps what is not known yet.
func (s *state) add(f fact) {
	if max(f.left.size, f.right.size) > maxFactSize {
		return
	}
	left, right := s.simplify(f.left), s.simplify(f.right)
	a, b := left.term, right.term
	f.why = both(f.why, both(left.why, right.why))
	derive := func(a, b *term, equal bool) { s.add(fact{literal{a, b, equal}, f.why, f.goal}) }
	if s.isTruth(a) {
		a, b = b, a
	}
	if s.isTruth(b) && !f.equal {
		b, f.equal = s.truth(b == s.no), true
	}
	clash := a.isConstructed() && b.isConstructed() && a.head != b.head
	switch {
	case s.closed || s.isExhausted():
	case a == b || clash:
		if clash == f.equal {
			s.close(f.why)
		}
	case a.isConstructed() && b.isConstructed() && (f.equal || differences(a, b) == 1):
		for i := range a.args {
			if a.args[i] != b.args[i] {
				derive(a.args[i], b.args[i], f.equal)
			}
		}
	case s.isTruth(b) && a.head == s.equals:
		derive(a.args[0], a.args[1], b == s.yes)
	case s.isTruth(b) && a.head == s.branch && a.args[2] == s.truth(b == s.no):
		derive(a.args[0], s.yes, true)
		derive(a.args[1], b, true)
	case s.isTruth(b) && a.head == s.branch && a.args[1] == s.truth(b == s.no):
		derive(a.args[0], s.no, true)
		derive(a.args[2], b, true)
	default:
		if f.equal && s.rewritesBackward(a, b) {
			a, b = b, a
		}
		f.left, f.right = a, b
		if !slices.ContainsFunc(s.facts, func(other fact) bool { return other.literal == f.literal }) {
			s.facts = append(s.facts, f)
		}
	}
}

func differences(a, b *term) (count int) {
	for i := range a.args {
		if a.args[i] != b.args[i] {
			count++
		}
	}
	return count
}

// rewritesBackward reports whether the fact a = b is better used to replace b.
func (s *state) rewritesBackward(a, b *term) bool {
	switch {
	case a.contains(b) || b.contains(a):
		return b.contains(a)
	case a.isVariable() != b.isVariable():
		return b.isVariable()
	case a.isConstructed() != b.isConstructed():
		return a.isConstructed()
	}
	return s.greater(b, a)
}

// settle simplifies each fact by the others, until nothing changes.
func (s *state) settle() {
	for range maxPasses {
		before := s.clause()
		for range before {
			if s.closed || len(s.facts) == 0 {
				return
			}
			first := s.facts[0]
			s.facts = s.facts[1:]
			s.add(first)
		}
		if slices.Equal(before, s.clause()) {
			return
		}
	}
}

// hypothesis is a clause with holes that a proof may use: an induction hypothesis, or a lemma with conditions.
type hypothesis struct {
	clause clause
	holes  []*term
	lemma  *lemma // nil for an induction hypothesis
	// place tells the induction hypotheses of one case apart.
	place int
	// unchanged takes each hole of an induction hypothesis to what its variable is in this case.
	unchanged substitution
}

func (p *Prover) newHypothesis(c clause, l *lemma) *hypothesis {
	return &hypothesis{clause: c, lemma: l, holes: partsOf((*term).isHole, c.sides()...)}
}

// maxInstances bounds those of one hypothesis in one state.
const maxInstances = 10

// instances returns the ways to fill a hypothesis's holes so that it speaks of the given calls.
func (s *state) instances(h *hypothesis, calls []*term) (found []substitution) {
	sides := h.clause.sides()
	for _, side := range sides {
		sides = append(sides, s.normalize(side).term)
	}
	triggers := partsOf(func(t *term) bool { return t.isCall() && t.open && t.head != s.branch && t.head != s.equals }, sides...)
	if h.lemma != nil { // which has to fit more closely
		triggers = slices.DeleteFunc(triggers, func(t *term) bool { return !slices.Contains(sides, t) })
	}
	slices.SortStableFunc(triggers, func(a, b *term) int { return bySize(b, a) })
	keep := func(bound substitution) {
		instance := make(substitution, len(h.holes))
		for i, hole := range h.holes {
			instance[i] = binding{hole, append(slices.Clip(bound), h.unchanged...).of(hole)}
			if instance[i].to == nil {
				return
			}
		}
		if len(found) < maxInstances && !slices.ContainsFunc(found, func(other substitution) bool { return slices.Equal(other, instance) }) {
			found = append(found, instance)
		}
	}
	var extend func(bound substitution, triggers []*term)
	extend = func(bound substitution, triggers []*term) {
		for i, trigger := range triggers {
			for _, call := range calls {
				s.spent++
				if len(bound) == len(h.holes) || len(found) == maxInstances || s.isExhausted() {
					break
				}
				if more, ok := match(trigger, call, slices.Clip(bound)); ok && len(more) > len(bound) {
					extend(more, triggers[i+1:])
				}
			}
		}
		keep(bound)
	}
	extend(nil, triggers)
	return found
}

// consequences returns what the instances of hypotheses add to a state, where all their other literals hold.
// It also returns the conditions that are in the way of an induction hypothesis.
func (s *state) consequences(hypotheses []*hypothesis) (derived []fact, conditions []*term) {
	calls := partsOf((*term).isCall, s.clause().sides()...)
	for _, h := range hypotheses {
		for _, instance := range s.instances(h, calls) {
			why := &reason{use: use{lemma: h.lemma, instance: instance}}
			if h.lemma == nil {
				why.induction = h
			}
			open, why, useful := s.undecided(s.instantiate(h.clause, instance), why)
			switch {
			case !useful:
			case len(open) == 0:
				s.close(why)
			case len(open) == 1:
				derived = append(derived, fact{literal: open[0].negated(), why: why})
			case len(open) == 2 && h.lemma == nil:
				conditions = append(conditions, s.simplify(s.atom(open[0])).term)
			}
		}
	}
	return derived, conditions
}

// atom returns the term whose truth decides a literal.
func (p *Prover) atom(l literal) *term {
	if p.isTruth(l.right) {
		return l.left
	}
	return p.call(p.equals, l.left, l.right)
}

// undecided returns the literals of a clause that are not known to hold. The clause is of no use if one is known to fail.
func (s *state) undecided(c clause, why *reason) (open clause, _ *reason, useful bool) {
	for _, l := range c {
		value := s.simplify(s.call(s.equals, l.left, l.right))
		switch {
		case !s.isTruth(value.term):
			open = append(open, l)
		case (value.term == s.yes) != l.equal:
			return nil, nil, false
		default:
			why = both(why, value.why)
		}
	}
	return open, why, true
}
