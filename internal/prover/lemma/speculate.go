package lemma

import (
	"math/bits"
	"slices"
)

// fertilized returns the states in which equations from the induction hypotheses have been used on the goal, each
// in one direction, and then forgotten. The state itself comes last.
func (s *state) fertilized(equations []fact) (variants []*state) {
	const maxVariants = 6
	i := slices.IndexFunc(s.facts, func(f fact) bool { return f.goal })
	if i < 0 {
		return []*state{s}
	}
	var forward, backward []fact
	for _, e := range equations {
		left, right := s.simplify(e.left), s.simplify(e.right)
		why := both(e.why, both(left.why, right.why))
		forward, backward = append(forward, fact{literal: literal{left.term, right.term, true}, why: why}), append(backward, fact{literal: literal{right.term, left.term, true}, why: why})
	}
	for _, sides := range [][2]bool{{true, false}, {false, true}, {true, true}} {
		for _, used := range [][]fact{forward, backward} {
			goal := s.facts[i]
			for _, e := range used {
				for k, side := range []**term{&goal.left, &goal.right} {
					if sides[k] && e.left.head != nil && (*side).size <= maxTermSize && (*side).contains(e.left) {
						*side, goal.why = s.substitute(*side, substitution{{e.left, e.right}}), both(goal.why, e.why)
					}
				}
			}
			if goal.literal == s.facts[i].literal || len(variants) == maxVariants {
				continue
			}
			variant := s.clone()
			variant.facts = slices.Delete(variant.facts, i, i+1)
			variant.add(goal)
			if variant.closed || !slices.ContainsFunc(variants, func(v *state) bool { return slices.Equal(v.clause(), variant.clause()) }) {
				variants = append(variants, variant)
			}
		}
	}
	return append(variants, s)
}

// conjecture is a lemma that would help a case, as it occurs there.
type conjecture struct {
	facts []fact // which it would show to be contradictory; none if it only equates two parts
	// general is the clause to prove, and instance takes its variables to terms of the case.
	general  clause
	instance substitution
}

// A stuck case tries at most maxConjectures, and none has more than maxLiterals.
const maxConjectures, maxLiterals = 8, 4

// speculate conjectures lemmas from a case that is stuck. It returns a proof if one of them closes the case,
// and otherwise whether it has proved a new one.
func (p *Prover) speculate(full *state, variants []*state, depth int) (_ *proof, learned bool) {
	var all []conjecture
	add := func(conjectures []conjecture) {
		for _, c := range conjectures {
			isSame := func(other conjecture) bool { return slices.Equal(other.general, c.general) }
			if len(c.general) <= p.widen(maxLiterals) && c.general.size() <= p.maxSize && c.general.all(p.isWritable) && !slices.ContainsFunc(all, isSame) {
				all = append(all, c)
			}
		}
	}
	for _, s := range slices.Concat(variants[:len(variants)-1], []*state{full}, variants[len(variants)-1:]) {
		add(p.generalizations(s.facts))
		for _, pair := range p.agreeingParts(s) {
			conjectures := p.generalizations([]fact{{literal: pair}})
			for i := range conjectures {
				conjectures[i].facts = nil
			}
			add(conjectures)
		}
	}
	slices.SortStableFunc(all, func(a, b conjecture) int { return a.general.size() - b.general.size() })
	stir(p, all)
	for _, c := range all[:min(len(all), p.widen(maxConjectures))] {
		version := p.version
		l := p.establish(c.general, depth)
		if l != nil && c.facts != nil {
			why := &reason{use: use{lemma: l}}
			for _, b := range c.instance {
				why.instance = append(why.instance, binding{p.hole(b.from.sort, b.from.index), b.to})
			}
			for _, f := range c.facts {
				why = both(why, f.why)
			}
			return &proof{why: why}, true
		}
		if l != nil && p.version > version {
			return nil, true
		}
	}
	return nil, false
}

// agreeingParts returns the smallest pairs of different parts of a state that look equal, each as the denial of that.
func (p *Prover) agreeingParts(s *state) (pairs []literal) {
	const maxPairs, maxParts = 3, 40
	parts := partsOf(func(t *term) bool { return t.head != p.branch }, append(s.clause().sides(), p.yes, p.no)...)
	slices.SortStableFunc(parts, bySize)
	parts = parts[:min(len(parts), p.widen(maxParts))]
	// Two claims that always hold are better stated one by one.
	isConstant := func(t *term) bool {
		return t.sort == p.yes.sort && t.isCall() && (p.agree(t, p.yes) || p.agree(t, p.no))
	}
	for i, large := range parts {
		for _, small := range parts[:i] {
			follows := func(pair literal) bool {
				equate := substitution{{pair.left, pair.right}}
				return p.substitute(large, equate) == p.substitute(small, equate)
			}
			if len(pairs) < p.widen(maxPairs) && (large.isCall() || small.isCall()) && p.agree(large, small) && !isConstant(small) && !slices.ContainsFunc(pairs, follows) {
				pairs = append(pairs, literal{large, small, false})
			}
		}
	}
	return pairs
}

// generalizations returns clauses that tests bear out, and of which the facts hold an instance. Whether parts are replaced or
// facts are dropped first makes a difference: a fact that is true anyway may be just the condition that a general lemma needs.
func (p *Prover) generalizations(facts []fact) (all []conjecture) {
	facts = slices.Clone(facts)
	slices.SortStableFunc(facts, func(a, b fact) int {
		switch {
		case a.goal == b.goal:
			return b.left.size + b.right.size - a.left.size - a.right.size
		case a.goal:
			return 1
		}
		return -1
	})
	c := (&state{facts: facts}).clause()
	if len(c) == 0 || !p.survives(c) {
		return nil
	}
	isCommon := func(t *term, occurrences int) bool { return t.isCall() && occurrences > 1 }
	for _, dropsFirst := range []bool{false, true} {
		g := generalizer{Prover: p, facts: facts, clause: c, fresh: freshIndex(c.sides())}
		if dropsFirst {
			g.drop()
		}
		g.abstract(isCommon)
		g.drop()
		cautious := g.conjecture()
		g.abstract(func(*term, int) bool { return true })
		g.separate()
		all = append(all, g.conjecture(), cautious)
		if len(c) == 1 {
			break
		}
	}
	return all
}

// generalizer drops literals of a clause and replaces its parts by new variables, as long as no test refutes it.
type generalizer struct {
	*Prover
	facts    []fact // that the literals come from
	clause   clause
	fresh    int
	replaced substitution // takes the new variables back
}

func (g *generalizer) drop() {
	for i := 0; i < len(g.clause) && len(g.clause) > 1; {
		if rest := slices.Delete(slices.Clone(g.clause), i, i+1); g.survives(rest) {
			g.clause, g.facts = rest, slices.Delete(slices.Clone(g.facts), i, i+1)
		} else {
			i++
		}
	}
}

func (g *generalizer) try(part *term, change func(x *term) clause) bool {
	x := g.variable(part.sort, g.fresh)
	general := change(x)
	if part.sort == g.yes.sort || !g.survives(general) {
		return false
	}
	g.clause, g.fresh, g.replaced = general, g.fresh+1, append(g.replaced, binding{x, g.substitute(part, g.replaced)})
	return true
}

func (g *generalizer) occurrences(part *term) (count int) {
	for _, side := range g.clause.sides() {
		for t := range side.subterms {
			if t == part {
				count++
			}
		}
	}
	return count
}

// abstract replaces all occurrences of each wanted part, the largest first.
func (g *generalizer) abstract(wanted func(part *term, occurrences int) bool) {
	parts := partsOf(func(t *term) bool { return t.head != nil }, g.clause.sides()...)
	slices.SortStableFunc(parts, func(a, b *term) int { return bySize(b, a) })
	for _, part := range parts {
		if count := g.occurrences(part); count > 0 && wanted(part, count) {
			g.try(part, func(x *term) clause { return g.instantiate(g.clause, substitution{{part, x}}) })
		}
	}
}

// separate replaces some occurrences of a part that has several, as `x + (x + x) = (x + x) + x` needs.
func (g *generalizer) separate() {
	const maxOccurrences = 6
	for _, part := range partsOf(func(*term) bool { return true }, g.clause.sides()...) {
		for progress := true; progress; {
			progress = false
			count := g.occurrences(part)
			for chosen := uint(1); count <= maxOccurrences && chosen < 1<<count-1 && !progress; chosen++ {
				if size := bits.OnesCount(chosen); size <= 3 && (2*size <= count || part.head != nil) {
					progress = g.try(part, func(x *term) clause { return g.replaceSome(part, x, chosen) })
				}
			}
		}
	}
}

// replaceSome replaces the occurrences of a part whose bits are set.
func (g *generalizer) replaceSome(part, x *term, chosen uint) clause {
	var replace func(*term) *term
	replace = func(t *term) *term {
		if t != part {
			return g.rebuild(t, replace)
		}
		isChosen := chosen&1 == 1
		chosen >>= 1
		if isChosen {
			return x
		}
		return t
	}
	general := slices.Clone(g.clause)
	for i, l := range general {
		general[i].left = replace(l.left)
		general[i].right = replace(l.right)
	}
	return general
}

func (g *generalizer) conjecture() conjecture {
	oriented := g.oriented(g.clause)
	c := conjecture{facts: g.facts, general: g.canonical(g.clause)}
	for i, x := range leaves(oriented.sides()...) {
		c.instance = append(c.instance, binding{g.variable(x.sort, i), g.substitute(x, g.replaced)})
	}
	return c
}
