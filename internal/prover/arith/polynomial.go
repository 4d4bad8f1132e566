package arith

import (
	"cmp"
	"maps"
	"math/big"
	"slices"
	"strings"
)

// monomial has one byte for each factor, which is the index of an atom, in rising order.
type monomial string

func (m monomial) times(other monomial) monomial {
	factors := []byte(m + other)
	slices.Sort(factors)
	return monomial(factors)
}

// over divides m by the factors that it shares with other.
func (m monomial) over(other monomial) monomial {
	rest := []byte(m)
	for _, factor := range []byte(other) {
		if i := slices.Index(rest, factor); i >= 0 {
			rest = slices.Delete(rest, i, i+1)
		}
	}
	return monomial(rest)
}

func (m monomial) divides(other monomial) bool { return len(m) <= len(other) && m.over(other) == "" }

// compare orders by degree, and then favours the atoms that were met first.
func (m monomial) compare(other monomial) int {
	return cmp.Or(cmp.Compare(len(m), len(other)), strings.Compare(string(other), string(m)))
}

// polynomial holds the coefficients that are not zero. Neither it nor they are ever changed.
type polynomial map[monomial]*big.Rat

func single(c *big.Rat, m monomial) polynomial {
	if c.Sign() == 0 {
		return polynomial{}
	}
	return polynomial{m: c}
}

func scalar(n int) polynomial { return single(rational(n), "") }

// plusMultiple returns p + c * m * q.
func (p polynomial) plusMultiple(c *big.Rat, m monomial, q polynomial) polynomial {
	sum := make(polynomial, len(p)+len(q))
	maps.Copy(sum, p)
	sum.accumulate(c, m, q)
	return sum
}

// accumulate adds c * m * q to a polynomial that is still being built.
func (p polynomial) accumulate(c *big.Rat, m monomial, q polynomial) {
	for n, d := range q {
		at, term := m.times(n), new(big.Rat).Mul(c, d)
		if old, ok := p[at]; ok {
			term.Add(term, old)
		}
		p[at] = term
		if term.Sign() == 0 {
			delete(p, at)
		}
	}
}

func (p polynomial) plus(q polynomial) polynomial  { return p.plusMultiple(rational(1), "", q) }
func (p polynomial) minus(q polynomial) polynomial { return p.plusMultiple(rational(-1), "", q) }
func (p polynomial) scaled(c *big.Rat) polynomial  { return polynomial{}.plusMultiple(c, "", p) }
func (p polynomial) negated() polynomial           { return p.scaled(rational(-1)) }

func (p polynomial) times(q polynomial) polynomial {
	product := polynomial{}
	for m, c := range p {
		product.accumulate(c, m, q)
	}
	return product
}

// monomials lists those of p, the greatest first.
func (p polynomial) monomials() []monomial {
	return slices.SortedFunc(maps.Keys(p), func(a, b monomial) int { return b.compare(a) })
}

// leading returns the greatest monomial, and its coefficient.
func (p polynomial) leading() (monomial, *big.Rat) {
	var greatest monomial
	for m := range p {
		if m.compare(greatest) > 0 {
			greatest = m
		}
	}
	return greatest, p.coefficient(greatest)
}

func (p polynomial) coefficient(m monomial) *big.Rat {
	if c, ok := p[m]; ok {
		return c
	}
	return new(big.Rat)
}

func (p polynomial) degree() int {
	m, _ := p.leading()
	return len(m)
}

// signs splits p into two polynomials without negative coefficients, whose difference it is.
func (p polynomial) signs() (positive, negative polynomial) {
	positive, negative = polynomial{}, polynomial{}
	for m, c := range p {
		if c.Sign() > 0 {
			positive[m] = c
		} else {
			negative[m] = new(big.Rat).Neg(c)
		}
	}
	return positive, negative
}

// primitive scales p by a positive number, so that its coefficients are integers without a common factor.
func (p polynomial) primitive() polynomial {
	if len(p) == 0 {
		return p
	}
	return p.scaled(new(big.Rat).Inv(p.content()))
}

// content is what primitive divides p by.
func (p polynomial) content() *big.Rat {
	common, denominator := new(big.Int), big.NewInt(1)
	for _, c := range p {
		common.GCD(nil, nil, common, c.Num())
		denominator = lcm(denominator, c.Denom())
	}
	return new(big.Rat).SetFrac(common, denominator)
}

func lcm(a, b *big.Int) *big.Int {
	product := new(big.Int).Mul(a, b)
	return product.Abs(product.Quo(product, new(big.Int).GCD(nil, nil, a, b)))
}

func (p polynomial) isIntegral() bool {
	for _, c := range p {
		if !c.IsInt() {
			return false
		}
	}
	return true
}

// in splits p by the powers of one atom: the result's ith entry is the coefficient of its ith power.
func (p polynomial) in(atom monomial) []polynomial {
	var coefficients []polynomial
	for m, c := range p {
		power := strings.Count(string(m), string(atom))
		for len(coefficients) <= power {
			coefficients = append(coefficients, polynomial{})
		}
		coefficients[power][monomial(strings.ReplaceAll(string(m), string(atom), ""))] = c
	}
	return coefficients
}

// squareRoot finds the root's terms one by one, as for a number's digits.
func (p polynomial) squareRoot() (polynomial, bool) {
	m, c := p.leading()
	if c.Sign() <= 0 {
		return p, len(p) == 0
	}
	var half []byte
	for i := 0; i+1 < len(m); i += 2 {
		half = append(half, m[i])
	}
	first, size := monomial(half), new(big.Rat).SetFrac(new(big.Int).Sqrt(c.Num()), new(big.Int).Sqrt(c.Denom()))
	root, twice := single(size, first), new(big.Rat).Add(size, size)
	for range 2 * len(p) {
		rest := p.minus(root.times(root))
		if len(rest) == 0 {
			return root, true
		}
		next, d := rest.leading()
		if next.compare(m) >= 0 || !first.divides(next) {
			break
		}
		root = root.plus(single(new(big.Rat).Quo(d, twice), next.over(first)))
	}
	return nil, false
}
