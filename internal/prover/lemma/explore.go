package lemma

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// explorer lists the terms over the goal's functions by size, and conjectures that those which agree on tests are equal.
// Only the first of each class goes into larger terms.
type explorer struct {
	*Prover
	wanted  func(*symbol) bool
	bySize  []map[*sort][]*term
	classes map[fingerprint][]*term
	// failed holds the conjectures that have not been proved so far, and patterns the same with holes.
	failed, patterns []clause
}

type fingerprint struct {
	sort   *sort
	values [tinyTests]eval.ID
}

const (
	// variablesPerSort is how many different ones a conjecture may have.
	variablesPerSort = 3
	// maxTermsPerSize bounds the terms of one size that are looked at.
	maxTermsPerSize = 12_000
)

func (p *Prover) newExplorer(wanted func(*symbol) bool) *explorer {
	e := &explorer{Prover: p, wanted: wanted, bySize: []map[*sort][]*term{{}, {}}, classes: map[fingerprint][]*term{}}
	for i, s := range p.sorts {
		count := variablesPerSort
		if s.isFunction() {
			count = 1
		}
		for k := 0; k < count && s != p.yes.sort && s.Text != ""; k++ {
			e.classify(p.variable(s, i*variablesPerSort+k))
		}
	}
	for _, f := range p.symbols {
		if len(f.arguments) == 0 && f.Template != "" && wanted(f) {
			e.classify(p.call(f))
		}
	}
	return e
}

func (e *explorer) fingerprint(t *term) fingerprint {
	key := fingerprint{sort: t.sort}
	for test := range key.values {
		key.values[test] = e.valueAt(t, test)
	}
	return key
}

// known returns the first term that agrees with t, or nil.
func (e *explorer) known(t *term) *term {
	class := e.classes[e.fingerprint(t)]
	if i := slices.IndexFunc(class, func(other *term) bool { return e.agree(t, other) }); i >= 0 {
		return class[i]
	}
	return nil
}

// classify is known, but keeps a term that is the first of its class.
func (e *explorer) classify(t *term) (first *term) {
	first = e.known(t)
	if key := e.fingerprint(t); first == nil && !slices.Contains(key.values[:], eval.Unknown) {
		e.classes[key] = append(e.classes[key], t)
		e.bySize[t.size][t.sort] = append(e.bySize[t.size][t.sort], t)
	}
	return first
}

// eachConnective visits the conjunctions and disjunctions of two tests of variables, once the terms have been listed
// that those may be equal to, as `elem x (xs ++ ys)` is.
func (e *explorer) eachConnective(size int, visit func(*term)) {
	const atSize, maxAtoms = 5, 24
	if size != atSize {
		return
	}
	atoms := slices.DeleteFunc(slices.Concat(e.bySize[2][e.yes.sort], e.bySize[3][e.yes.sort]), func(t *term) bool { return len(leaves(t)) != t.size-1 })
	atoms = atoms[:min(len(atoms), maxAtoms)]
	for i, a := range atoms {
		for _, b := range atoms[i+1:] {
			visit(e.call(e.branch, a, e.yes, b))
			visit(e.call(e.branch, a, b, e.no))
		}
	}
}

// grow returns the conjectures about the terms of the next size, the most general first.
func (e *explorer) grow() (conjectures []clause) {
	size := len(e.bySize)
	e.bySize = append(e.bySize, map[*sort][]*term{})
	seen := map[string]bool{}
	conjecture := func(a, b *term) {
		if c := e.canonical(clause{{a, b, false}}); !seen[c.key()] {
			seen[c.key()], conjectures = true, append(conjectures, c)
		}
	}
	symbols := slices.DeleteFunc(slices.Clone(e.symbols), func(f *symbol) bool { return len(f.arguments) == 0 || f.Template == "" || f.isMatch() || !e.wanted(f) })
	for _, f := range symbols {
		left := e.widen(maxTermsPerSize) / len(symbols)
		e.eachCall(f, nil, size-1, func(t *term) bool {
			if _, reducible := e.rewriteHead(t); reducible {
				if e.isExhausted() { // a function may have no other calls
					left--
				}
				return left > 0
			}
			left--
			if first := e.classify(t); first != nil && (t.head != first.head || t.isCall()) {
				conjecture(t, first)
			}
			return left > 0 && !e.isExhausted()
		})
	}
	e.eachConnective(size, func(t *term) {
		if first := e.known(t); first != nil && first.isCall() && first.size > 2 && lists.IsSubset(leaves(t), leaves(first)) {
			conjecture(first, t)
		}
	})
	slices.SortStableFunc(conjectures, func(a, b clause) int { return cmp.Or(topRank(a)-topRank(b), generality(b)-generality(a)) })
	return conjectures
}

// topRank is that of a clause's highest symbol. Lemmas about a function need those about the ones that it calls.
func topRank(c clause) (rank int) {
	for _, t := range partsOf((*term).isCall, c.sides()...) {
		rank = max(rank, t.head.rank)
	}
	return rank
}

// generality favours many variables and few symbols.
func generality(c clause) int { return 3*len(leaves(c.sides()...)) - c.size() }

// eachCall visits the calls of f that go on from args with arguments of so much size in all, while visit returns true.
func (e *explorer) eachCall(f *symbol, args []*term, size int, visit func(*term) bool) bool {
	missing := len(f.arguments) - len(args)
	if missing == 0 {
		return size > 0 || visit(e.call(f, args...))
	}
	for own := 1; own <= size-missing+1; own++ {
		if missing == 1 && own < size {
			continue
		}
		for _, arg := range e.bySize[own][f.arguments[len(args)]] {
			if e.normalize(arg).term != arg && !e.isPermuted(arg) {
				continue
			}
			if !e.eachCall(f, append(args, arg), size-own, visit) {
				return false
			}
		}
	}
	return true
}

// isPermuted reports whether a term's normal form is no smaller, so that the term may be the only one listed of its class.
func (e *explorer) isPermuted(t *term) bool { return e.normalize(t).size >= t.size }

// try proves a conjecture, unless it follows by rewriting or is an instance of one that has failed.
func (e *explorer) try(c clause, depth int, effort steps) {
	c = e.canonical(clause{{e.normalize(c[0].left).term, e.normalize(c[0].right).term, false}})
	covers := func(pattern clause) bool {
		s, left := match(pattern[0].left, c[0].left, nil)
		_, right := match(pattern[0].right, c[0].right, s)
		return left && right
	}
	if c[0].left == c[0].right || c.size() > e.maxSize || slices.ContainsFunc(e.patterns, covers) || e.isCongruence(c[0]) {
		return
	}
	// A lemma that only moves arguments about gets in the way of inductions, so it waits for the second try.
	var proved *lemma
	if depth > 1 || !isPermutation(c[0]) || c.all(func(f *symbol) bool { return f.Library }) {
		e.briefly(effort, func() { proved = e.establish(c, depth) })
	}
	if proved == nil {
		e.failed, e.patterns = append(e.failed, c), append(e.patterns, e.instantiate(c, e.opening(leaves(c.sides()...))))
	}
}

// isCongruence reports whether two calls agree only because their arguments do.
func (e *explorer) isCongruence(l literal) bool {
	return l.left.head == l.right.head && slices.EqualFunc(l.left.args, l.right.args, func(a, b *term) bool { return a == b || e.agree(a, b) })
}

func isPermutation(l literal) bool {
	return l.left.head == l.right.head && l.left.size == len(l.left.args)+1 && l.right.size == l.left.size
}

// retry tries the failed conjectures again.
func (e *explorer) retry(depth int, effort steps) {
	failed := e.failed
	e.failed, e.patterns = nil, nil
	for _, c := range failed {
		e.try(c, depth, effort)
	}
}

// reach explores the terms up to a size. A conjecture gets so much effort.
func (e *explorer) reach(size int, effort steps) {
	for len(e.bySize) <= size && !e.isExhausted() {
		var conjectures []clause
		e.within((e.limit-e.work())/2, func() { conjectures = e.grow() })
		for _, c := range conjectures {
			e.try(c, 1, effort)
		}
	}
}
