package arith

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// identity proves an equation of polynomials from those among the hypotheses.
const identity = "grobner"

// equations returns the polynomials that the hypotheses say are zero.
func (g Goal) equations(r *ring, sort Sort) []polynomial {
	var zeros []polynomial
	for _, h := range g.facts() {
		if h.Claim.Op != Eq || h.Claim.Args[0].Sort != sort {
			continue
		}
		zeros = append(zeros, r.difference(h.Claim).primitive())
	}
	return zeros
}

// express returns the multiples of the generators that add up to p, given that the zeros are zero, or nil.
func express(p polynomial, generators, zeros []polynomial) []polynomial {
	if !p.isIntegral() || slices.ContainsFunc(generators, func(g polynomial) bool { return !g.isIntegral() }) {
		return nil
	}
	if cofactors := newIdeal(generators...).express(p); cofactors != nil || len(zeros) == 0 {
		return cofactors
	}
	if cofactors := newIdeal(slices.Concat(zeros, generators)...).express(p); cofactors != nil {
		return cofactors[len(zeros):]
	}
	return nil
}

// identities proves an equation that is a combination of those among the hypotheses.
func identities(g Goal) []Move {
	if g.Target.Op != Eq || !g.IsNonlinear() {
		return nil
	}
	r := newRing()
	difference := r.difference(g.Target).primitive()
	if len(difference) > 0 && newIdeal(g.equations(r, g.Target.Args[0].Sort)...).express(difference) == nil {
		return nil
	}
	return one("identity", Closes, identity)
}

// algebra leaves a nonlinear equation that no other method knows to Lean's own mix of them.
func algebra(g Goal) []Move {
	if g.Target.Op != Eq || !isNonlinear(g.Target) || g.Target.has(Mod, GCD) {
		return nil
	}
	return one("algebra", MayClose, "grind")
}

// quotients proves a ∣ b by dividing. In an induction step, that finds the right
// multiple of the hypothesis.
func quotients(g Goal) []Move {
	if g.Target.Op != Dvd {
		return nil
	}
	r, sort := newRing(), g.Target.Args[0].Sort
	divisor, dividend := g.Target.Args[0], g.Target.Args[1]
	cofactors := express(r.polynomial(dividend), []polynomial{r.polynomial(divisor)}, g.equations(r, sort))
	if cofactors == nil || !r.fits(cofactors[0], sort) {
		return nil
	}
	q := cofactors[0]
	positive, negative := q.signs()
	if sort == Nat && len(negative) > 0 {
		return one("quotient", Closes, fmt.Sprintf("exact (Nat.dvd_add_right ⟨%v, rfl⟩).mp ⟨%v, by %s⟩",
			r.term(negative, Nat), r.term(positive, Nat), identity))
	}
	return one("quotient", Closes, fmt.Sprintf("exact ⟨%v, by %s⟩", r.term(q, sort), identity))
}

// maxCommonDivisor is the largest bound on a greatest common divisor that is split into cases.
const maxCommonDivisor = 60

// bezout bounds the greatest common divisor of two polynomials by a combination of them.
func bezout(g Goal) []Move {
	gcds := find(func(t *Term) bool { return t.Op == GCD && t.has(Var, Atom) }, g.Target)
	if len(gcds) != 1 {
		return nil
	}
	r, gcd := newRing(), gcds[0]
	id := newIdeal(r.polynomial(gcd.Args[0]), r.polynomial(gcd.Args[1]))
	s := g.script()
	left, right := s.fresh("ha", "hl"), s.fresh("hb", "hr")
	s.add("have %s := Nat.gcd_dvd_left %s %s", left, gcd.Args[0].argument(), gcd.Args[1].argument())
	s.add("have %s := Nat.gcd_dvd_right %s %s", right, gcd.Args[0].argument(), gcd.Args[1].argument())

	if g.Target.is(Dvd, Eq) && g.Target.Args[0] == gcd {
		multiple := g.Target.Args[1]
		if cofactors := id.express(r.polynomial(multiple)); cofactors != nil && (g.Target.Op == Dvd || multiple.Text == "1") {
			if g.Target.Op == Eq {
				s.add("apply Nat.dvd_one.mp")
			}
			return one("bezout", Closes, append(s.lines, dividesCombination(r, cofactors, left, right)...)...)
		}
	}
	least := id.leastConstant()
	if least == nil {
		return nil
	}
	bound, ok := smallConstant(numeral(Nat, least), maxCommonDivisor)
	cofactors := id.express(scalar(bound))
	if !ok || cofactors == nil {
		return nil
	}
	d, h := s.fresh("d", "g"), s.fresh("hd")
	var cases []string
	for divisor := 1; divisor <= bound; divisor++ {
		if bound%divisor == 0 {
			cases = append(cases, d+" = "+strconv.Itoa(divisor))
		}
	}
	s.have(fmt.Sprintf("%s : %v ∣ %d", h, gcd, bound), dividesCombination(r, cofactors, left, right)...)
	if g.Target.Definition != "" {
		s.add("unfold %s", g.Target.Definition)
	}
	s.add("generalize %v = %s at *", gcd, d)
	s.add("obtain %s := (by decide : ∀ %s ≤ %d, %[2]s ∣ %[3]d → %s) %[2]s (Nat.le_of_dvd (by decide) %[5]s) %[5]s",
		alternatives(len(cases)), d, bound, strings.Join(cases, " ∨ "), h)
	return one("common divisors", Splits, s.lines...)
}

func alternatives(n int) string { return "rfl" + strings.Repeat(" | rfl", n-1) }

// dividesCombination proves that what divides some natural numbers, by the named
// facts, divides their combination.
func dividesCombination(r *ring, cofactors []polynomial, facts ...string) []string {
	var added, subtracted []string
	multiple := func(list []string, p polynomial, fact string) []string {
		switch factor := r.term(p, Nat); factor.Text {
		case "0":
			return list
		case "1":
			return append(list, fact)
		default:
			return append(list, fmt.Sprintf("(Nat.dvd_mul_left_of_dvd %s %s)", fact, factor.argument()))
		}
	}
	for i, cofactor := range cofactors {
		positive, negative := cofactor.signs()
		added, subtracted = multiple(added, positive, facts[i]), multiple(subtracted, negative, facts[i])
	}
	sum := func(parts []string) string {
		switch len(parts) {
		case 0:
			return "(Nat.dvd_zero _)"
		case 1:
			return parts[0]
		}
		return "(Nat.dvd_add " + strings.Join(parts, " ") + ")"
	}
	var lines []string
	if len(subtracted) > 0 {
		lines = append(lines, "apply (Nat.dvd_add_right "+sum(subtracted)+").mp")
	}
	return append(lines, "exact Nat.dvd_trans "+sum(added)+" ⟨1, by "+identity+"⟩")
}

// unpacking names the witnesses of hypotheses that say a number is a multiple, or exists.
func unpacking(g Goal) []Move {
	s := g.script()
	for _, h := range g.facts() {
		c := h.Claim
		wanted := c.Op == Exists && c.Args[0].Op == Eq || c.Op == Dvd && g.Target.is(Dvd, Exists) && c.has(Var, Atom)
		if !wanted || h.Name == "" || strings.Contains(h.Name, ".") {
			continue
		}
		subject, equation := c.Args[len(c.Args)-1], h.Name
		if c.Op == Exists {
			subject = subject.Args[0]
		}
		circular := subject.Text == c.Text || c.Op == Dvd && c.Args[0].mentions(subject.Text)
		if subject.Op == Var && !circular {
			equation = "rfl"
		}
		s.add("obtain ⟨%s, %s⟩ := %s", s.fresh("k", "j", "l"), equation, h.Name)
	}
	if len(s.lines) == 0 {
		return nil
	}
	return one("unpack", Simplifies, s.lines...)
}
