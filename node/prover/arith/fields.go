package arith

import "slices"

// divisors returns what the claims divide by in a field, but for constants.
func divisors(claims ...*Term) []*Term {
	var found []*Term
	for _, division := range find(func(t *Term) bool { return t.is(Div, Inv) && !t.Sort.integral() }, claims...) {
		if divisor := division.Args[len(division.Args)-1]; divisor.has(Var, Atom) {
			found = append(found, divisor)
		}
	}
	return distinct(found)
}

// denominators proves an equation in a field by showing that nothing is divided by zero,
// which lets a Gröbner basis clear the fractions.
func denominators(g Goal) []Move {
	all := divisors(g.claims()...)
	if g.Target.Op != Eq || len(all) == 0 {
		return nil
	}
	var moves []Move
	if !slices.ContainsFunc(all, func(d *Term) bool { return !isSuccessor(d) }) {
		s := g.script()
		for _, d := range all {
			s.have(": "+d.typed(relating+1)+" ≠ 0", "norm_cast")
		}
		moves = one("denominators", MayClose, append(s.lines, "grobner")...)
	}
	s, r := g.script(), newRing()
	for _, t := range positives(s, all) {
		s.have(": "+claim(Lt, small(all[0].Sort, 0), cast(t, all[0].Sort)).String(), "exact_mod_cast ‹0 < "+t.String()+"›")
	}
	var stated []monomial
	for _, d := range all {
		p := r.polynomial(d)
		if !r.isNatural(p.primitive()) {
			g.showNonzero(s, d)
			continue
		}
		for _, m := range p.monomials() {
			if m != "" && !slices.Contains(stated, m) {
				stated = append(stated, m)
				s.have(": "+claim(Le, small(d.Sort, 0), r.product(rational(1), m, d.Sort)).String(),
					"exact_mod_cast Nat.zero_le "+r.product(rational(1), m, Nat).argument())
			}
		}
	}
	if len(s.lines) == 0 {
		return moves
	}
	return append(moves, one("denominators", MayClose, append(s.lines, "grind")...)...)
}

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

// showNonzero adds that d is not zero, if the hypotheses settle its sign.
func (g Goal) showNonzero(s *script, d *Term) {
	zero := small(d.Sort, 0)
	for _, sign := range []*Term{claim(Lt, zero, d), claim(Lt, d, zero)} {
		if proof := g.inequality(sign, products); proof != nil {
			s.have(": "+sign.String(), proof...)
			return
		}
	}
}
