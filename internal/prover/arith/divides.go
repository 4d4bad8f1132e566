package arith

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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

// quotients proves a ∣ b by dividing. In an induction step, that finds the right
// multiple of the hypothesis.
func quotients(g Goal) []result {
	if g.Target.Op != Dvd {
		return nil
	}
	r, sort := newRing(), g.Target.Args[0].Sort
	divisor, dividend := g.Target.Args[0], g.Target.Args[1]
	cofactors := express(r.polynomial(dividend), []polynomial{r.polynomial(divisor)}, r.zeros(g.equations(sort)))
	if cofactors == nil || !r.fits(cofactors[0], sort) {
		return nil
	}
	c := exactQuotient{quotient: r.term(cofactors[0], sort)}
	if added, subtracted := cofactors[0].signs(); sort == Nat && len(subtracted) > 0 {
		c.quotient, c.less = r.term(added, Nat), r.term(subtracted, Nat)
		dividend = apply(Add, apply(Mul, divisor, c.less), dividend)
	}
	c.proof = g.identity(claim(Eq, dividend, apply(Mul, divisor, c.quotient)))
	return one("quotient", Closes, c)
}

// exactQuotient is the certificate of a ∣ b.
type exactQuotient struct {
	quotient *Term
	less     *Term // what is to be subtracted from it, if the numbers are natural
	proof    identity
}

func (c exactQuotient) write(s *script) {
	if c.less != nil {
		s.add("exact (Nat.dvd_add_right ⟨%v, rfl⟩).mp ⟨%v, by %s⟩", c.less, c.quotient, s.inline(c.proof))
	} else {
		s.add("exact ⟨%v, by %s⟩", c.quotient, s.inline(c.proof))
	}
}

// maxCommonDivisor is the largest bound on a greatest common divisor that is split into cases.
const maxCommonDivisor = 60

// gcdCombination is a sum of multiples of a greatest common divisor's two arguments.
type gcdCombination struct {
	ring      *ring
	gcd       *Term
	cofactors []polynomial
}

// gcdMultiple proves that a greatest common divisor divides the combination, or is 1 if that is.
type gcdMultiple struct {
	gcdCombination
	isOne bool
}

// gcdCases splits on the divisors of a combination that is a constant.
type gcdCases struct {
	gcdCombination
	bound      int
	definition string // that hides the divisor in the target
}

// bezout bounds the greatest common divisor of two polynomials by a combination of them.
func bezout(g Goal) []result {
	gcds := find(func(t *Term) bool { return t.Op == GCD && t.isSymbolic() }, g.Target)
	if len(gcds) != 1 {
		return nil
	}
	r, gcd := newRing(), gcds[0]
	id := newIdeal(r.polynomial(gcd.Args[0]), r.polynomial(gcd.Args[1]))
	if g.Target.is(Dvd, Eq) && g.Target.Args[0] == gcd {
		multiple := g.Target.Args[1]
		if cofactors := id.express(r.polynomial(multiple)); cofactors != nil && (g.Target.Op == Dvd || multiple.Text == "1") {
			return one("bezout", Closes, gcdMultiple{gcdCombination{r, gcd, cofactors}, g.Target.Op == Eq})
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
	return one("common divisors", Splits, gcdCases{gcdCombination{r, gcd, cofactors}, bound, g.Target.Definition})
}

func (c gcdMultiple) write(s *script) {
	facts := c.state(s)
	if c.isOne {
		s.add("apply Nat.dvd_one.mp")
	}
	s.Lines = append(s.Lines, c.divides(s, facts)...)
}

func (c gcdCases) write(s *script) {
	facts := c.state(s)
	d, h := s.fresh("d", "g"), s.fresh("hd")
	var cases []string
	for divisor := 1; divisor <= c.bound; divisor++ {
		if c.bound%divisor == 0 {
			cases = append(cases, d+" = "+strconv.Itoa(divisor))
		}
	}
	s.have(fmt.Sprintf("%s : %v ∣ %d", h, c.gcd, c.bound), c.divides(s, facts)...)
	if c.definition != "" {
		s.add("unfold %s", c.definition)
	}
	s.add("generalize %v = %s at *", c.gcd, d)
	s.add("obtain %s := (by decide : ∀ %s ≤ %d, %[2]s ∣ %[3]d → %s) %[2]s (Nat.le_of_dvd (by decide) %[5]s) %[5]s",
		alternatives(len(cases)), d, c.bound, strings.Join(cases, " ∨ "), h)
}

func alternatives(n int) string { return "rfl" + strings.Repeat(" | rfl", n-1) }

// state adds that the divisor divides each of its arguments, and returns the names of those facts.
func (c gcdCombination) state(s *script) []string {
	facts := []string{s.fresh("ha", "hl"), s.fresh("hb", "hr")}
	for i, side := range []string{"left", "right"} {
		s.add("have %s := Nat.gcd_dvd_%s %s %s", facts[i], side, c.gcd.Args[0].argument(), c.gcd.Args[1].argument())
	}
	return facts
}

// divides proves from those facts that the divisor divides the combination.
func (c gcdCombination) divides(s *script, facts []string) []string {
	var added, subtracted []string
	multiple := func(list []string, p polynomial, fact string) []string {
		switch factor := c.ring.term(p, Nat); factor.Text {
		case "0":
			return list
		case "1":
			return append(list, fact)
		default:
			return append(list, fmt.Sprintf("(Nat.dvd_mul_left_of_dvd %s %s)", fact, factor.argument()))
		}
	}
	for i, cofactor := range c.cofactors {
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
	// What is left is an identity in the two arguments.
	proof := identity{ring: c.ring, equation: claim(Eq, c.gcd, c.gcd)}
	return append(lines, "exact Nat.dvd_trans "+sum(added)+" ⟨1, by "+s.inline(proof)+"⟩")
}

// witnessed are hypotheses that say a number is a multiple, or exists.
type witnessed []Hypothesis

// unpacking names the witnesses of such hypotheses.
func unpacking(g Goal) []result {
	found := slices.DeleteFunc(g.facts(), func(h Hypothesis) bool {
		c := h.Claim
		wanted := c.Op == Exists && c.Args[0].Op == Eq || c.Op == Dvd && g.Target.is(Dvd, Exists) && c.isSymbolic()
		return !wanted || !h.isWhole()
	})
	if len(found) == 0 {
		return nil
	}
	return one("unpack", Simplifies, witnessed(found))
}

func (hypotheses witnessed) write(s *script) {
	for _, h := range hypotheses {
		c := h.Claim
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
}
