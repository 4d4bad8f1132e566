package arith

import (
	"math/big"
	"slices"
)

// These bound the completion of a basis, which may otherwise take very long.
const (
	maxBasis      = 24
	maxReductions = 3000
	maxTerms      = 400
)

// combination is a polynomial, and how it is made: a cofactor for each generator of an ideal.
type combination struct {
	value     polynomial
	cofactors []polynomial
}

func (c combination) plusMultiple(k *big.Rat, m monomial, other combination) combination {
	sum := combination{c.value.plusMultiple(k, m, other.value), slices.Clone(c.cofactors)}
	for i, cofactor := range other.cofactors {
		sum.cofactors[i] = sum.cofactors[i].plusMultiple(k, m, cofactor)
	}
	return sum
}

// ideal holds the sums of multiples of some polynomials over the integers. With
// one generator, asking it is polynomial division. With two in one variable, it
// is the extended Euclidean algorithm. In general it is Buchberger's, cut short.
type ideal struct {
	basis      []combination
	zero       combination
	paired     int // how many of the basis have met all before them
	reductions int
	rational   bool // cofactors may have fractions
}

func newIdeal(generators ...polynomial) *ideal {
	id := &ideal{zero: combination{cofactors: make([]polynomial, len(generators))}}
	for i, generator := range generators {
		if len(generator) > 0 {
			member := combination{generator, slices.Clone(id.zero.cofactors)}
			member.cofactors[i] = scalar(1)
			id.basis = append(id.basis, member)
		}
	}
	return id
}

// express returns the multiples of the generators that add up to p, or nil.
func (id *ideal) express(p polynomial) []polynomial {
	for {
		if rest := id.reduce(combination{p.negated(), id.zero.cofactors}); len(rest.value) == 0 {
			return rest.cofactors
		}
		if !id.grow() {
			return nil
		}
	}
}

// leastConstant returns the least positive integer found in the ideal, or nil.
func (id *ideal) leastConstant() *big.Int {
	for id.grow() {
	}
	var least *big.Int
	for _, member := range id.basis {
		if m, c := member.value.leading(); m == "" && (least == nil || c.Num().CmpAbs(least) < 0) {
			least = new(big.Int).Abs(c.Num())
		}
	}
	return least
}

// reduce takes multiples of the basis from c, until none makes a term of it smaller.
func (id *ideal) reduce(c combination) combination {
	for id.reductions < maxReductions && len(c.value) <= maxTerms {
		smaller, ok := id.reduceOnce(c)
		if !ok {
			break
		}
		c = smaller
		id.reductions++
	}
	return c
}

func (id *ideal) reduceOnce(c combination) (combination, bool) {
	for _, m := range c.value.monomials() {
		for _, member := range id.basis {
			lead, k := member.value.leading()
			if !lead.divides(m) {
				continue
			}
			times := new(big.Rat).Quo(c.value[m], k)
			if !id.rational {
				times = whole(new(big.Int).Quo(times.Num(), times.Denom()))
			}
			if times.Sign() != 0 {
				return c.plusMultiple(times.Neg(times), m.over(lead), member), true
			}
		}
	}
	return c, false
}

// grow pairs one more of the basis with those before it, and reports whether there was one.
func (id *ideal) grow() bool {
	if id.paired == len(id.basis) || id.reductions >= maxReductions {
		return false
	}
	next := id.basis[id.paired]
	for _, earlier := range id.basis[:id.paired] {
		for _, candidate := range id.pair(earlier, next) {
			if rest := id.reduce(candidate); len(rest.value) > 0 && len(rest.value) <= maxTerms && len(id.basis) < maxBasis {
				id.basis = append(id.basis, rest)
			}
		}
	}
	id.paired++
	return true
}

// pair returns the combination of a and b with the least leading coefficient, and
// the one in which their leading terms cancel.
func (id *ideal) pair(a, b combination) []combination {
	m, c := a.value.leading()
	n, d := b.value.leading()
	mix := func(x, y *big.Rat) combination {
		return id.zero.plusMultiple(x, n.over(m), a).plusMultiple(y, m.over(n), b)
	}
	if id.rational {
		return []combination{mix(new(big.Rat).Inv(c), new(big.Rat).Quo(rational(-1), d))}
	}
	x, y := new(big.Int), new(big.Int)
	common := new(big.Int).GCD(x, y, c.Num(), d.Num())
	opposite := new(big.Int).Quo(c.Num(), common)
	return []combination{mix(whole(x), whole(y)), mix(whole(new(big.Int).Quo(d.Num(), common)), whole(opposite.Neg(opposite)))}
}
