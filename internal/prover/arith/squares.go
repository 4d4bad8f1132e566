package arith

import (
	"math/big"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// maxRoots bounds the monomials that go into squares.
const maxRoots = 14

// squares lists those that complete a square in what is known, and then those of
// monomials, and of their sums and differences.
func (c *cone) squares(degree int) []*premise {
	var roots []polynomial
	halves := []monomial{""}
	for atom := range c.atoms {
		halves = append(halves, monomial([]byte{byte(atom)}))
	}
	singles := len(halves)
	for _, p := range slices.Concat(c.known(), c.cleared()) {
		roots = append(roots, c.completions(p.negated())...)
		for _, m := range p.monomials() {
			if half, ok := single(rational(1), m).squareRoot(); ok {
				if h, _ := half.leading(); !slices.Contains(halves, h) {
					halves = append(halves, h)
				}
			}
		}
	}
	// The squares of a quartic may hold a product whose own square cancels out.
	for i := 1; degree >= 4 && i < singles && len(halves) < maxRoots; i++ {
		for _, earlier := range halves[1:i] {
			halves = lists.AppendNew(halves, earlier.times(halves[i]))
		}
	}
	halves = halves[:min(len(halves), maxRoots)]
	for i, m := range halves {
		roots = append(roots, single(rational(1), m))
		for _, n := range halves[:i] {
			roots = append(roots, polynomial{m: rational(1), n: rational(-1)}, polynomial{m: rational(1), n: rational(1)})
		}
	}
	var squares []*premise
	for _, root := range roots {
		if root.degree() > 0 && 2*root.degree() <= degree {
			squares = append(squares, &premise{value: root.times(root), root: root})
		}
	}
	return squares
}

// cleared multiplies each denial by the divisors in it, so that the squares that fractions hide can be seen.
// Each divisor multiplies the number of terms, so it leaves out a denial that grows too large.
func (c *cone) cleared() []polynomial {
	var all []polynomial
premises:
	for _, p := range c.premises {
		value, changed := p.value, false
		for i, atom := range c.atoms {
			powers := value.in(monomial([]byte{byte(i)}))
			if !p.denial || atom.Op != Inv || len(powers) < 2 {
				continue
			}
			value, changed = polynomial{}, true
			divisor := c.polynomial(atom.Args[0])
			for _, coefficient := range powers {
				if len(value)*len(divisor) > maxProducts {
					continue premises
				}
				value = value.times(divisor).plus(coefficient)
			}
		}
		if changed {
			all = append(all, value)
		}
	}
	return all
}

// completions takes squares out of p for as long as its leading term is one, and returns their roots.
func (c *cone) completions(p polynomial) []polynomial {
	var roots []polynomial
	for range maxRoots {
		m, size := p.leading()
		half, ok := single(rational(1), m).squareRoot()
		if !ok || m == "" || size.Sign() < 0 || len(p) > maxRows {
			break
		}
		// The root is h + (the rest of p that h divides) / 2.
		h, _ := half.leading()
		root := single(rational(1), h)
		for n, k := range p {
			if n != m && h.divides(n) {
				root[n.over(h)] = new(big.Rat).Quo(k, new(big.Rat).Add(size, size))
			}
		}
		roots, p = append(roots, root.primitive()), p.minus(root.times(root).scaled(size))
	}
	return roots
}
