package arith

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// congruence is a claim that amounts to an equation in ZMod m.
type congruence struct {
	Hypothesis
	equation *Term // between integers, to be read in ZMod m
	modulus  *Term // nil for a true equation
}

// congruenceOf reads m ∣ a, a % m = r and a = b, for polynomials a and b.
func congruenceOf(h Hypothesis) (congruence, bool) {
	c, found := h.Claim, congruence{Hypothesis: h, equation: h.Claim}
	switch {
	case c.Definition != "" || !c.is(Dvd, Eq):
		return found, false
	case c.Op == Dvd:
		found.equation, found.modulus = claim(Eq, c.Args[1], small(c.Args[1].Sort, 0)), c.Args[0]
	case c.Args[0].Op == Mod && c.Args[1].Op == Num:
		found.equation, found.modulus = claim(Eq, c.Args[0].Args[0], c.Args[1]), c.Args[0].Args[1]
		if point(nil).truth(claim(Lt, c.Args[1], found.modulus)) != yes {
			return found, false
		}
	}
	return found, !found.equation.contains(func(t *Term) bool {
		return !t.is(Eq, Num, Var, Add, Sub, Mul, Neg, Pow) || isTruncated(t) || t.Op == Pow && t.Args[1].Op != Num
	})
}

// inZMod is a residueTable whose claims are all congruences under one small modulus.
type inZMod struct {
	sort      Sort
	modulus   int
	variables []*Term
	premises  []congruence
	target    *congruence // nil for False
	cases     int
}

// inZMod reads the table as a statement about ZMod m, if it is one.
func (t residueTable) inZMod() (inZMod, bool) {
	z := inZMod{sort: t.periodic.sort, modulus: t.modulus, cases: t.cases}
	claims := slices.Concat(t.premises, t.equations)
	if t.target.Op != False {
		claims = append(claims, Hypothesis{turnstile, t.target})
	}
	var equations []*Term
	for _, h := range claims {
		c, ok := congruenceOf(h)
		if !ok {
			return z, false
		}
		if c.modulus != nil {
			m, ok := smallConstant(c.modulus, fewResidues)
			if !ok || z.modulus != 0 && z.modulus != m {
				return z, false
			}
			z.modulus = m
		}
		equations = append(equations, c.equation)
		if h.Name == turnstile {
			z.target = &c
		} else {
			z.premises = append(z.premises, c)
		}
	}
	z.variables = find(isLeaf, equations...)
	return z, z.modulus > 1 && z.cases <= fewResidues && (z.target == nil || z.target.modulus != nil)
}

func (z inZMod) write(s *script) {
	ring := fmt.Sprintf("ZMod %d", z.modulus)
	statement := claim(False)
	if z.target != nil {
		statement = z.target.equation
	}
	for _, premise := range slices.Backward(z.premises) {
		statement = claim(Imp, premise.equation, statement)
	}
	var variables []string
	for _, x := range z.variables {
		variables = append(variables, x.Text)
	}
	key := s.fresh("key")
	s.have(fmt.Sprintf("%s : ∀ %s : %s, %v", key, strings.Join(variables, " "), ring, statement), s.decision(statement, z.cases, ""))
	var places []Hypothesis
	arguments := variables
	for _, premise := range z.premises {
		name := s.fresh("h")
		if premise.modulus == nil {
			s.add("have %s := congrArg (%s.cast : %[2]s → %s) %s", name, z.sort, ring, premise.Name)
		} else {
			s.add("have %s := %s.mpr %s", name, z.equivalence(premise), premise.Name)
		}
		places, arguments = append(places, Hypothesis{Name: name}), append(arguments, name)
	}
	if z.target != nil {
		s.add("refine %s.mp ?_", z.equivalence(*z.target))
		places = append(places, Hypothesis{Name: turnstile})
	}
	s.need(map[Sort]mathlib.Move{Int: mathlib.IntegerZMod, Nat: mathlib.NaturalZMod}[z.sort])
	s.add("push_cast%s", at(places))
	s.add("exact %s %s", key, strings.Join(arguments, " "))
}

// equivalence is the lemma by which a congruence is an equation in ZMod m.
func (z inZMod) equivalence(c congruence) string {
	switch {
	case c.Claim.Op == Eq:
		return fmt.Sprintf("(ZMod.%sCast_eq_%[1]sCast_iff' _ %v %d)", strings.ToLower(string(z.sort)), c.equation.Args[1], z.modulus)
	case z.sort == Nat:
		return fmt.Sprintf("(ZMod.natCast_eq_zero_iff _ %d)", z.modulus)
	}
	return fmt.Sprintf("(ZMod.intCast_zmod_eq_zero_iff_dvd _ %d)", z.modulus)
}
