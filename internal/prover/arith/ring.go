package arith

import (
	"math/big"
	"strings"
)

// A product or power that would go past these is left as an atom.
const (
	maxDegree   = 128
	maxProducts = 4096
	// Each atom is one byte of a monomial, and an ASCII one.
	maxAtoms = 128
)

// ring turns numbers into polynomials and back. It looks through casts, and takes
// for an atom whatever else is not a polynomial, such as a difference of natural
// numbers that may be negative.
type ring struct {
	atoms   []*Term
	indices map[string]monomial
}

func newRing() *ring { return &ring{indices: map[string]monomial{}} }

// atom returns the monomial of an atom. All past the limit share one, and what is computed from that fails in Lean.
func (r *ring) atom(t *Term) monomial {
	key := string(t.Sort) + t.String()
	if _, known := r.indices[key]; !known {
		if len(r.atoms) < maxAtoms {
			r.atoms = append(r.atoms, t)
		}
		r.indices[key] = monomial([]byte{byte(len(r.atoms) - 1)})
	}
	return r.indices[key]
}

func (r *ring) polynomial(t *Term) polynomial {
	if p := r.expand(t); p != nil {
		return p
	}
	return single(rational(1), r.atom(t))
}

// difference returns the right side of a relation less its left.
func (r *ring) difference(relation *Term) polynomial {
	left := r.polynomial(relation.Args[0])
	return r.polynomial(relation.Args[1]).minus(left)
}

// expand returns t as a polynomial, or nil if it is an atom.
func (r *ring) expand(t *Term) polynomial {
	if value := point(nil).value(t); value != nil {
		return single(value, "")
	}
	switch t.Op {
	case Cast:
		return r.polynomial(t.Args[0])
	case Neg:
		return r.polynomial(t.Args[0]).negated()
	case Add:
		return r.polynomial(t.Args[0]).plus(r.polynomial(t.Args[1]))
	case Sub:
		if difference := r.polynomial(t.Args[0]).minus(r.polynomial(t.Args[1])); t.Sort != Nat || r.isNatural(difference) {
			return difference
		}
	case Mul:
		return boundedProduct(r.polynomial(t.Args[0]), r.polynomial(t.Args[1]))
	case Div:
		if !t.Sort.integral() {
			return boundedProduct(r.polynomial(t.Args[0]), r.polynomial(apply(Inv, t.Args[1])))
		}
	case Pow:
		if n, ok := smallConstant(t.Args[1], maxDegree); ok {
			return boundedPower(r.polynomial(t.Args[0]), n)
		}
		if base, exponent := t.Args[0], t.Args[1]; exponent.Op == Add {
			return boundedProduct(r.polynomial(apply(Pow, base, exponent.Args[0])), r.polynomial(apply(Pow, base, exponent.Args[1])))
		}
	default:
	}
	return nil
}

func boundedProduct(p, q polynomial) polynomial {
	if len(p)*len(q) > maxProducts || p.degree()+q.degree() > maxDegree {
		return nil
	}
	return p.times(q)
}

func boundedPower(base polynomial, n int) polynomial {
	if base.degree() == 0 && n > 1 {
		return nil // a constant too large to evaluate
	}
	power := scalar(1)
	for i := 0; i < n && power != nil; i++ {
		power = boundedProduct(power, base)
	}
	return power
}

// term writes p in a sort. For Nat, no coefficient may be negative.
func (r *ring) term(p polynomial, sort Sort) *Term {
	positive, negative := p.signs()
	order := p.monomials()
	if len(order) > 0 && negative[order[0]] != nil { // 1 - x reads better than -x + 1
		order = append(positive.monomials(), negative.monomials()...)
	}
	var sum *Term
	for _, m := range order {
		next := r.product(new(big.Rat).Abs(p[m]), m, sort)
		switch minus := p[m].Sign() < 0; {
		case sum == nil && minus:
			sum = apply(Neg, next)
		case sum == nil:
			sum = next
		case minus:
			sum = apply(Sub, sum, next)
		default:
			sum = apply(Add, sum, next)
		}
	}
	if sum == nil {
		return small(sort, 0)
	}
	return spellExponents(sum)
}

// spellExponents gives their sort to the exponents of a long polynomial. Lean's time to
// settle bare ones grows with the square of their number.
func spellExponents(t *Term) *Term {
	const mostBare = 3
	isPower := func(part *Term) bool { return part.Op == Pow && part.Args[1].Op == Num }
	if len(find(isPower, t)) <= mostBare {
		return t
	}
	return t.rewrite(func(part *Term) *Term {
		if !isPower(part) {
			return part
		}
		return apply(Pow, part.Args[0], &Term{Op: Num, Sort: Nat, Text: part.Args[1].Text, spelled: true})
	})
}

func (r *ring) product(c *big.Rat, m monomial, sort Sort) *Term {
	product := numeral(sort, c.Num())
	for first := true; m != ""; first = false {
		rest := monomial(strings.TrimLeft(string(m), string(m[:1])))
		factor := cast(r.atoms[m[0]], sort)
		if power := len(m) - len(rest); power > 1 {
			factor = apply(Pow, factor, small(Nat, power))
		}
		m = rest
		if first && product.Text == "1" {
			product = factor
		} else {
			product = apply(Mul, product, factor)
		}
	}
	if !c.IsInt() {
		return apply(Div, product, numeral(sort, c.Denom()))
	}
	return product
}

// fits reports whether p can be written in a sort, if need be as a difference.
func (r *ring) fits(p polynomial, sort Sort) bool {
	for m := range p {
		for _, i := range []byte(m) {
			if own := r.atoms[i].Sort; own != sort && own != Nat && (own != Int || sort == Nat) {
				return false
			}
		}
	}
	return !sort.integral() || p.isIntegral()
}

// subtractsNaturals reports whether t holds a difference of natural numbers that we see through, and Mathlib's tactics do not.
func (r *ring) subtractsNaturals(t *Term) bool {
	return t.contains(func(part *Term) bool { return isTruncated(part) && part.isSymbolic() && r.expand(part) != nil })
}

// isNatural reports whether p is a sum of products of natural numbers.
func (r *ring) isNatural(p polynomial) bool {
	_, negative := p.signs()
	return len(negative) == 0 && r.fits(p, Nat)
}
