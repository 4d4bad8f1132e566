package arith

import (
	"math/rand/v2"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// divisors returns what the claims divide by in a field, but for constants.
func divisors(claims ...*Term) []*Term {
	var found []*Term
	for _, division := range find(func(t *Term) bool { return t.is(Div, Inv) && !t.Sort.integral() }, claims...) {
		if divisor := division.Args[len(division.Args)-1]; divisor.isSymbolic() {
			found = append(found, divisor)
		}
	}
	return distinct(found)
}

// denominators proves an equation in a field by showing that nothing is divided by zero,
// which lets a Gröbner basis clear the fractions.
func denominators(g Goal) []result {
	all := divisors(g.claims()...)
	if g.Target.Op != Eq || len(all) == 0 {
		return nil
	}
	var results []result
	if !slices.ContainsFunc(all, func(d *Term) bool { return !isSuccessor(d) }) {
		results = one("denominators", MayClose, successors(all))
	}
	c, r := divisorSigns{sort: all[0].Sort, positive: positives(all)}, newRing()
	var stated []monomial
	for _, d := range all {
		p := r.polynomial(d)
		if !r.isNatural(p.primitive()) {
			if sign, ok := g.signOf(d); ok {
				c.lemmas = append(c.lemmas, sign)
			}
			continue
		}
		for _, m := range p.monomials() {
			if m != "" && !slices.Contains(stated, m) {
				stated = append(stated, m)
				sign := claim(Le, small(d.Sort, 0), r.product(rational(1), m, d.Sort))
				c.lemmas = append(c.lemmas, lemma{sign, castNatural{r.product(rational(1), m, Nat)}})
			}
		}
	}
	if len(c.positive)+len(c.lemmas) == 0 {
		return results
	}
	return append(results, result{"denominators", MayClose, c})
}

// successors are divisors of which isSuccessor holds.
type successors []*Term

func (divisors successors) write(s *script) {
	for _, d := range divisors {
		s.have(": "+d.typed(relating+1)+" ≠ 0", "norm_cast")
	}
	s.add(grobner)
}

// divisorSigns holds what shows that no divisor is zero.
type divisorSigns struct {
	sort     Sort
	positive []*Term // natural numbers
	lemmas   lemmas
}

func (c divisorSigns) write(s *script) {
	s.statePositive(c.positive)
	for _, t := range c.positive {
		s.have(": "+claim(Lt, small(c.sort, 0), cast(t, c.sort)).String(), "exact_mod_cast ‹0 < "+t.String()+"›")
	}
	c.lemmas.write(s)
	s.add("grind")
}

// castNatural proves that the cast of a natural number is not negative.
type castNatural struct{ number *Term }

func (c castNatural) write(s *script) { s.add("exact_mod_cast Nat.zero_le %s", c.number.argument()) }

// isSuccessor reports whether t is a natural number that is positive by its very form.
func isSuccessor(t *Term) bool {
	if t.has(Sub, Neg, Div, Inv, Mod) || t.contains(func(part *Term) bool { return part.Op == Pow && part.Args[1].Op != Num }) ||
		slices.ContainsFunc(find(isLeaf, t), func(leaf *Term) bool { return leaf.Sort != Nat }) {
		return false
	}
	switch t.Op {
	case Num:
		return t.Text != "0"
	case Add:
		return isSuccessor(t.Args[1])
	case Mul:
		return isSuccessor(t.Args[0]) && isSuccessor(t.Args[1])
	case Cast, Pow:
		return isSuccessor(t.Args[0])
	default:
		return false
	}
}

// fractionIdentity proves an equation that holds wherever no divisor is zero. Only Mathlib has the tactic for that.
type fractionIdentity struct {
	rewrites []string // the hypotheses to rewrite by, such as that of an induction
	equation *Term    // as they leave it
	signs    lemmas   // of the divisors whose signs are not evident
}

// fractions proves an identity of rational functions.
func fractions(g Goal) []result {
	if !g.Mathlib || g.Target.Op != Eq || !g.isField(g.Target.Args[0].Sort) {
		return nil
	}
	c := fractionIdentity{equation: g.Target}
	for _, h := range g.equations(g.Target.Args[0].Sort) {
		leaf, value := h.Claim.Args[0], h.Claim.Args[1]
		isIt := func(t *Term) bool { return t.Op == leaf.Op && t.Text == leaf.Text }
		if h.Name != "" && isLeaf(leaf) && c.equation.contains(isIt) && !value.contains(isIt) {
			c.rewrites, c.equation = append(c.rewrites, h.Name), c.equation.replace(isIt, value)
		}
	}
	all := divisors(pushCasts(c.equation))
	if len(all) == 0 || c.equation.contains(isTruncated) || !holdsAtRandom(c.equation) {
		return nil
	}
	for _, d := range factorsOf(all) {
		if g.sign(d) == positive || g.assumes(claim(Not, claim(Eq, d, small(d.Sort, 0)))) {
			continue
		}
		sign, ok := g.signOf(d)
		if !ok {
			return nil
		}
		c.signs = append(c.signs, sign)
	}
	return one("fractions", Closes, c)
}

func (c fractionIdentity) write(s *script) {
	c.signs.write(s)
	for _, h := range c.rewrites {
		s.add("rw [%s]", h)
	}
	s.pushCasts([]Hypothesis{{turnstile, c.equation}})
	s.need(mathlib.Field)
	s.add("field")
}

// factorsOf takes products and powers apart.
func factorsOf(terms []*Term) []*Term {
	var factors []*Term
	for _, t := range terms {
		switch {
		case t.is(Mul, Div):
			factors = append(factors, factorsOf(t.Args)...)
		case t.is(Pow, Inv):
			factors = append(factors, factorsOf(t.Args[:1])...)
		case t.isSymbolic():
			factors = append(factors, t)
		}
	}
	return distinct(factors)
}

// holdsAtRandom reports whether a claim is true at a few points, which are the same on every run.
// They are small enough to serve as exponents.
func holdsAtRandom(c *Term) bool {
	const points, least, spread = 4, 11, 180
	random, leaves := rand.New(rand.NewPCG(1, 1)), find(isLeaf, c)
	for range points {
		at := point{}
		for _, leaf := range leaves {
			at[leaf.Text] = rational(least + random.IntN(spread))
		}
		if at.truth(c) != yes {
			return false
		}
	}
	return true
}
