package arith

import (
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// sign is what is evident from a number's form. A product's is the least of its factors'.
type sign int8

const (
	anySign sign = iota
	notNegative
	positive
)

// alwaysPositive are the functions and constants of which `positivity` knows that.
var alwaysPositive = []string{"Nat.factorial", "Real.exp", "Real.pi"}

// sign returns the evident sign of t, by the rules of Mathlib's `positivity`.
func (g Goal) sign(t *Term) sign {
	known := g.signByForm(t)
	if t.Sort == Nat {
		known = max(known, notNegative)
	}
	for _, h := range g.facts() {
		if !h.Claim.is(Le, Lt) || h.Claim.Args[0].Op != Num || h.Claim.Args[1].String() != t.String() {
			continue
		}
		if h.Claim.Op == Lt {
			return positive
		}
		known = max(known, g.signByForm(h.Claim.Args[0]))
	}
	return known
}

func (g Goal) signByForm(t *Term) sign {
	switch {
	case t.Op == Num && t.Text != "0", t.Op == Atom && slices.Contains(alwaysPositive, t.Definition):
		return positive
	case t.Op == Num:
		return notNegative
	case t.is(Cast, Inv):
		return g.sign(t.Args[0])
	case t.is(Abs, Sqrt), t.Op == Pow && isEven(t.Args[1]):
		return max(g.sign(t.Args[0]), notNegative)
	case t.Op == Pow:
		return g.sign(t.Args[0])
	case t.Op == Mul, t.Op == Div && !t.Sort.integral():
		return min(g.sign(t.Args[0]), g.sign(t.Args[1]))
	case t.Op == Add:
		if a, b := g.sign(t.Args[0]), g.sign(t.Args[1]); min(a, b) != anySign {
			return max(a, b)
		}
	}
	return anySign
}

func isEven(t *Term) bool {
	n, ok := constant(t)
	return ok && t.Op == Num && n.Bit(0) == 0
}

// isEvident reports whether a claim compares a number with zero, and holds by that number's form.
func (g Goal) isEvident(c *Term) bool {
	switch {
	case c.Op == Le && c.Args[0].Text == "0":
		return g.sign(c.Args[1]) != anySign
	case c.Op == Lt && c.Args[0].Text == "0":
		return g.sign(c.Args[1]) == positive
	case c.Op == Not && c.Args[0].Op == Eq && c.Args[0].Args[1].Text == "0":
		return g.sign(c.Args[0].Args[0]) == positive
	}
	return false
}

// evidentSign is the certificate of a claim that isEvident.
type evidentSign struct{}

func (evidentSign) write(s *script) {
	s.need(mathlib.Positivity)
	s.add("positivity")
}

// signs proves a nonlinear target that is evident.
func signs(g Goal) []result {
	if !g.Mathlib || !isNonlinear(g.Target) || !g.isEvident(g.Target) {
		return nil
	}
	return one("sign", Closes, evidentSign{})
}

// signOf proves that d is positive or that it is negative, if the hypotheses settle that.
func (g Goal) signOf(d *Term) (lemma, bool) {
	zero := small(d.Sort, 0)
	for _, sign := range []*Term{claim(Lt, zero, d), claim(Lt, d, zero)} {
		if proof, ok := g.inequality(sign, products); ok {
			return lemma{sign, proof}, true
		}
	}
	return lemma{}, false
}
