package lemma

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
)

// term is a call, a variable, or a hole, which stands for any term in a rule. Equal terms are one pointer.
type term struct {
	head  *symbol // nil for a variable or a hole
	args  []*term
	sort  *sort
	index int // of a variable or a hole
	id    int32
	size  int
	open  bool // it has a hole

	values []eval.ID // on the first tests
	normal rewritten // by the definitions and lemmas, if normalAt is the prover's version
	// normalAt is that version.
	normalAt int
}

type termKey struct {
	head int32
	args [maxArity]int32
}

func (p *Prover) newTerm(t *term) *term {
	p.count++
	t.id = p.count
	return t
}

func (p *Prover) call(f *symbol, args ...*term) *term {
	p.spent++
	key := termKey{head: int32(f.id)} //nolint:gosec // there are few symbols
	for i, arg := range args {
		key.args[i] = arg.id
	}
	if known := p.terms[key]; known != nil {
		return known
	}
	t := p.newTerm(&term{head: f, args: slices.Clone(args), sort: f.result, size: 1})
	for _, arg := range args {
		t.size, t.open = min(t.size+arg.size, 1<<20), t.open || arg.open
	}
	if f == p.branch {
		t.sort = args[1].sort
	}
	p.spent += newTermCost
	p.terms[key] = t
	return t
}

func (p *Prover) variable(s *sort, index int) *term {
	if s.variables[index] == nil {
		s.variables[index] = p.newTerm(&term{sort: s, index: index, size: 1})
	}
	return s.variables[index]
}

func (p *Prover) hole(s *sort, index int) *term {
	if s.holes[index] == nil {
		s.holes[index] = p.newTerm(&term{sort: s, index: index, size: 1, open: true})
	}
	return s.holes[index]
}

func (p *Prover) truth(b bool) *term {
	if b {
		return p.yes
	}
	return p.no
}

func (p *Prover) isTruth(t *term) bool { return t == p.yes || t == p.no }

func (t *term) isHole() bool        { return t.head == nil && t.open }
func (t *term) isVariable() bool    { return t.head == nil && !t.open }
func (t *term) isConstructed() bool { return t.head != nil && t.head.constructor }
func (t *term) isCall() bool        { return t.head != nil && !t.head.constructor }

// subterms yields the term and all its parts, outermost first.
func (t *term) subterms(yield func(*term) bool) { t.walk(yield) }

func (t *term) walk(yield func(*term) bool) bool {
	if !yield(t) {
		return false
	}
	for _, arg := range t.args {
		if !arg.walk(yield) {
			return false
		}
	}
	return true
}

func (t *term) contains(part *term) bool {
	return t == part || t.size > part.size && slices.ContainsFunc(t.args, func(arg *term) bool { return arg.contains(part) })
}

func (t *term) mentions(f *symbol) bool { return !t.walk(func(s *term) bool { return s.head != f }) }

// partsOf lists the distinct wanted parts of terms, in the order of their first occurrence.
func partsOf(wanted func(*term) bool, terms ...*term) (parts []*term) {
	for _, t := range terms {
		t.walk(func(part *term) bool {
			if wanted(part) && !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
			return true
		})
	}
	return parts
}

// leaves lists the variables and holes of terms.
func leaves(terms ...*term) []*term {
	return partsOf(func(t *term) bool { return t.head == nil }, terms...)
}

func bySize(a, b *term) int { return cmp.Compare(a.size, b.size) }

// binding replaces one term by another.
type binding struct{ from, to *term }

type substitution []binding

func (s substitution) of(t *term) *term {
	for _, b := range s {
		if b.from == t {
			return b.to
		}
	}
	return nil
}

// rebuild applies change to each argument of a term.
func (p *Prover) rebuild(t *term, change func(*term) *term) *term {
	var args [maxArity]*term
	changed := false
	for i, arg := range t.args {
		args[i] = change(arg)
		changed = changed || args[i] != arg
	}
	if !changed {
		return t
	}
	return p.call(t.head, args[:len(t.args)]...)
}

func (p *Prover) substitute(t *term, s substitution) *term {
	if to := s.of(t); to != nil {
		return to
	}
	return p.rebuild(t, func(arg *term) *term { return p.substitute(arg, s) })
}

// match extends s so that it takes the pattern's holes to the parts of t.
func match(pattern, t *term, s substitution) (substitution, bool) {
	switch {
	case !pattern.open:
		return s, pattern == t
	case pattern.head == nil:
		if bound := s.of(pattern); bound != nil {
			return s, bound == t
		}
		return append(s, binding{pattern, t}), pattern.sort == t.sort
	case pattern.head != t.head:
		return s, false
	}
	for i, arg := range pattern.args {
		var ok bool
		s, ok = match(arg, t.args[i], s)
		if !ok {
			return s, false
		}
	}
	return s, true
}

// greater is the lexicographic path order, in which variables are the least constants.
func (p *Prover) greater(a, b *term) bool {
	p.spent++
	switch {
	case a == b || a.isHole() || p.isExhausted():
		return false
	case b.isHole():
		return a.contains(b)
	case a.head == nil:
		return b.head == nil && cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.id, b.id)) > 0
	case b.head == nil:
		return true
	}
	dominates := func() bool { return !slices.ContainsFunc(b.args, func(arg *term) bool { return !p.greater(a, arg) }) }
	if a.head == b.head {
		i := 0
		for a.args[i] == b.args[i] {
			i++
		}
		if p.greater(a.args[i], b.args[i]) {
			return dominates()
		}
	} else if cmp.Or(cmp.Compare(a.head.rank, b.head.rank), cmp.Compare(b.head.id, a.head.id)) > 0 {
		return dominates()
	}
	return slices.ContainsFunc(a.args, func(arg *term) bool { return arg == b || p.greater(arg, b) })
}
