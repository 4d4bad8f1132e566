package arith

import (
	"math/big"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// grobner is core Lean's tactic for an equation of polynomials that follows from those among the hypotheses.
const grobner = "grobner"

// identity shows that an equation is a sum of multiples of hypotheses. Core Lean finds
// the multiples again, and Mathlib is told them.
type identity struct {
	ring      *ring
	equation  *Term // nil if no multiples were found
	multiples []multiple
}

// multiple is an equation among the hypotheses, times a polynomial.
type multiple struct {
	Hypothesis
	factor polynomial
}

// equations returns the hypotheses that equate numbers of a sort.
func (g Goal) equations(sort Sort) []Hypothesis {
	return slices.DeleteFunc(g.facts(), func(h Hypothesis) bool { return h.Claim.Op != Eq || h.Claim.Args[0].Sort != sort })
}

// zeros returns the polynomials that equations say are zero.
func (r *ring) zeros(equations []Hypothesis) []polynomial {
	var zeros []polynomial
	for _, h := range equations {
		zeros = append(zeros, r.difference(h.Claim).primitive())
	}
	return zeros
}

// identity looks for the multiples of hypotheses that add up to an equation.
func (g Goal) identity(equation *Term) identity {
	r, sort := newRing(), equation.Args[0].Sort
	difference := r.difference(equation)
	if len(difference) == 0 {
		return identity{ring: r, equation: equation}
	}
	equations := g.equations(sort)
	id := newIdeal(r.zeros(equations)...)
	id.rational = g.isField(sort)
	cofactors := id.express(difference.primitive())
	if cofactors == nil {
		return identity{}
	}
	found := identity{ring: r, equation: equation}
	for i, cofactor := range cofactors {
		if len(cofactor) > 0 {
			scale := new(big.Rat).Quo(difference.content(), r.difference(equations[i].Claim).content())
			found.multiples = append(found.multiples, multiple{equations[i], cofactor.scaled(scale)})
		}
	}
	return found
}

// identities proves an equation that is a combination of those among the hypotheses.
func identities(g Goal) []result {
	if g.Target.Op != Eq || !g.IsNonlinear() {
		return nil
	}
	if found := g.identity(g.Target); found.equation != nil {
		return one("identity", Closes, found)
	}
	return nil
}

func (c identity) write(s *script) {
	if !s.mathlib || !c.suitsRing() {
		s.add(grobner)
		return
	}
	places := []Hypothesis{{turnstile, c.equation}}
	for _, m := range c.multiples {
		places = append(places, m.Hypothesis)
	}
	s.pushCasts(places)
	if len(c.multiples) == 0 {
		s.need(mathlib.Ring)
		s.add("ring")
		return
	}
	s.need(mathlib.LinearCombination)
	s.add("linear_combination %s", c.combination())
}

// suitsRing reports whether Mathlib's `ring` sees the same polynomials as we do, and the multiples can be written.
func (c identity) suitsRing() bool {
	return c.equation != nil && !c.ring.subtractsNaturals(c.equation) && !slices.ContainsFunc(c.multiples, func(m multiple) bool {
		return m.Name == "" || c.ring.subtractsNaturals(m.Claim) || !c.ring.fits(m.factor, c.equation.Args[0].Sort)
	})
}

// combination writes the multiples as `linear_combination` takes them.
func (c identity) combination() string {
	sort := c.equation.Args[0].Sort
	var added, subtracted []string
	times := func(list []string, factor polynomial, name string) []string {
		if len(factor) == 0 {
			return list
		}
		if term := pushCasts(c.ring.term(factor, sort)); term.Text != "1" {
			name = term.within(multiplying) + " * " + name
		}
		return append(list, name)
	}
	for _, m := range c.multiples {
		if positive, negative := m.factor.signs(); sort == Nat || len(positive) == 0 {
			added, subtracted = times(added, positive, m.Name), times(subtracted, negative, m.Name)
		} else {
			added = times(added, m.factor, m.Name)
		}
	}
	if len(added) == 0 {
		return "-(" + strings.Join(subtracted, " + ") + ")"
	}
	return strings.Join(append([]string{strings.Join(added, " + ")}, subtracted...), " - ")
}

// algebra leaves a nonlinear equation that no other method knows to Lean's own mix of them.
func algebra(g Goal) []result {
	if g.Target.Op != Eq || !isNonlinear(g.Target) || g.Target.has(Mod, GCD) {
		return nil
	}
	return one("algebra", MayClose, byGrind{})
}

// byGrind leaves the goal to `grind`, once it is known that some natural numbers are positive.
type byGrind struct{ positive []*Term }

func (c byGrind) write(s *script) {
	s.statePositive(c.positive)
	s.add("grind")
}
