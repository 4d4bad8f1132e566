package arith

import (
	"fmt"
	"slices"
	"strings"
)

// These moves take away what keeps a goal about natural numbers from being one about polynomials.

const (
	maxShift = 1000
	maxPeel  = 4
)

// shifts writes a variable that has a lower bound as that bound and some more.
func shifts(g Goal) []Move {
	for _, h := range g.facts() {
		n, least := lowerBound(h.Claim)
		if n == nil || !g.wantsShift(n, least) {
			continue
		}
		s := g.script()
		m := &Term{Op: Var, Sort: Nat, Text: s.fresh("m", "d")}
		name := n.Text
		if least.Op != Num {
			name = m.Text
		}
		proof := fmt.Sprintf("⟨%v, by omega⟩", apply(Sub, n, least))
		if h.Name != "" && h.Claim.is(Le, Lt) {
			proof = "Nat.exists_eq_add_of_le' " + h.Name
		}
		s.add("obtain ⟨%s, rfl⟩ : ∃ %v, %v := %s", name, m, claim(Eq, n, apply(Add, m, least)), proof)
		if h.Name != "" && !strings.Contains(h.Name, ".") {
			s.add("clear %s", h.Name)
		}
		return one("shift", Simplifies, s.lines...)
	}
	return nil
}

// lowerBound reads a claim as least ≤ n, for a natural variable n.
func lowerBound(c *Term) (n, least *Term) {
	switch {
	case c.Op == Not && c.Args[0].Op == Eq && c.Args[0].Args[1].Text == "0":
		n, least = c.Args[0].Args[0], small(Nat, 1)
	case c.Op == Le:
		n, least = c.Args[1], c.Args[0]
	case c.Op == Lt:
		n, least = c.Args[1], apply(Add, c.Args[0], small(Nat, 1))
	default:
		return nil, nil
	}
	if k, ok := smallConstant(least, maxShift); ok {
		least = small(Nat, k)
	}
	if n.Op != Var || n.Sort != Nat || least.Text == "0" || least.mentions(n.Text) {
		return nil, nil
	}
	return n, least
}

func (g Goal) wantsShift(n, least *Term) bool {
	return g.Target.contains(func(t *Term) bool {
		if least.Op != Num {
			return isTruncated(t) && t.Args[0].mentions(n.Text) && t.Args[1].has(Var)
		}
		return (isTruncated(t) || t.Op == Atom) && t.mentions(n.Text) ||
			t.is(Pow, Div) && t.Args[1].mentions(n.Text)
	})
}

// subtraction rewrites the differences of natural numbers whose signs are plain.
type subtraction struct {
	ring      *ring
	equations []string
	left      []*Term // those whose signs are not
}

func (s *subtraction) resolve(t *Term) *Term {
	return t.rewrite(func(part *Term) *Term {
		if !isTruncated(part) || !part.has(Var, Atom) {
			return part
		}
		difference := s.ring.difference(claim(Le, part.Args[1], part.Args[0]))
		if !s.ring.isNatural(difference) {
			s.left = append(s.left, part)
			return part
		}
		value, proof := s.ring.term(difference, Nat), "Nat.sub_eq_of_eq_add (by "+identity+")"
		if part.Args[0].String() == apply(Add, value, part.Args[1]).String() {
			proof = "Nat.add_sub_cancel .."
		}
		if equation := fmt.Sprintf("(%s : %v)", proof, claim(Eq, part, value)); !slices.Contains(s.equations, equation) {
			s.equations = append(s.equations, equation)
		}
		return value
	})
}

// subtractions removes differences of natural numbers, after setting apart the
// first few values of a variable if only they make one negative.
func subtractions(g Goal) []Move {
	s, r := g.script(), newRing()
	var left []*Term
	for _, h := range append(slices.Clone(g.Hypotheses), Hypothesis{"⊢", g.Target}) {
		sub := &subtraction{ring: r}
		if h.Name != "" {
			sub.resolve(h.Claim)
		}
		left = append(left, sub.left...)
		for _, equation := range sub.equations {
			s.add("%s", strings.TrimSuffix("rewrite ["+equation+"] at "+h.Name, " at ⊢"))
		}
	}
	if peel := peeling(left); peel != nil {
		return peel
	}
	if len(s.lines) > 0 {
		return one("subtraction", Simplifies, s.lines...)
	}
	var minuends []*Term
	for _, difference := range left {
		minuends = append(minuends, difference.Args[0])
	}
	if positives(s, minuends); len(s.lines) > 0 {
		return one("subtraction", MayClose, append(s.lines, "grind")...)
	}
	return nil
}

func peeling(differences []*Term) []Move {
	for _, n := range find(func(t *Term) bool { return t.Op == Var && t.Sort == Nat }, differences...) {
		for k := 1; k <= maxPeel; k++ {
			sub := &subtraction{ring: newRing()}
			for _, difference := range differences {
				sub.resolve(difference.substitute(n.Text, apply(Add, n, small(Nat, k))))
			}
			if len(sub.left) == 0 {
				return one("first values", Simplifies, "rcases "+n.Text+" with "+strings.Repeat("_ | ", k)+n.Text)
			}
		}
	}
	return nil
}

// positives adds that the powers and the values of functions among the terms are
// positive, and returns them. For a function that is a guess, to be proved by induction.
func positives(s *script, terms []*Term) []*Term {
	found := find(func(t *Term) bool {
		if t.Op == Pow {
			return t.Sort == Nat && t.Args[0].Op == Num && t.Args[0].Text != "0" && t.Args[1].has(Var, Atom)
		}
		return t.Op == Atom && t.Sort == Nat && t.Definition != ""
	}, terms...)
	lemmas := map[string]string{}
	for _, t := range found {
		if t.Op == Pow {
			s.add("have : 0 < %v := Nat.pow_pos (by decide)", t)
			continue
		}
		if lemmas[t.Definition] == "" {
			lemmas[t.Definition] = s.fresh("pos")
			s.add("have %s (m : Nat) : 0 < %s m := by induction m <;> simp [%[2]s, *]", lemmas[t.Definition], t.Definition)
		}
		s.add("have : 0 < %v := %s _", t, lemmas[t.Definition])
	}
	return found
}

// exactDivisions adds the remainder of each division that always leaves the same one.
func exactDivisions(g Goal) []Move {
	s := g.script()
	isDivision := func(t *Term) bool { return t.Op == Div && t.Sort.integral() && t.Args[1].Op == Num }
	for _, division := range find(isDivision, g.claims()...) {
		remainder, zero := apply(Mod, division.Args...), point{}
		for _, leaf := range find(isLeaf, remainder) {
			zero[leaf.Text] = rational(0)
		}
		value := zero.value(remainder)
		if value == nil || newRing().polynomial(division.Args[0]).degree() < 2 {
			continue
		}
		fact, proof := claim(Eq, remainder, numeral(division.Sort, value.Num())), g.script()
		if !g.assumes(fact) && byResidues(proof, nil, fact) {
			s.have(": "+fact.String(), proof.lines...)
		}
	}
	if len(s.lines) == 0 {
		return nil
	}
	return one("exact division", Simplifies, s.lines...)
}

// powers takes sums and products out of exponents, and casts into sums and products,
// so that the moves about divisibility see the same atoms throughout.
func powers(g Goal) []Move {
	if !g.Target.has(Dvd, Mod, GCD, Exists, Le, Lt) {
		return nil
	}
	var lemmas []string
	var visit func(sort Sort, exponent *Term)
	visit = func(sort Sort, exponent *Term) {
		if !exponent.is(Add, Mul) || !exponent.has(Var, Atom) {
			return
		}
		if lemma := fmt.Sprintf("%s.pow_%s", sort, exponent.Op); !slices.Contains(lemmas, lemma) {
			lemmas = append(lemmas, lemma)
		}
		visit(sort, exponent.Args[0])
		visit(sort, exponent.Args[1])
	}
	for _, power := range find(func(t *Term) bool { return t.Op == Pow && t.Sort.integral() }, g.claims()...) {
		visit(power.Sort, power.Args[1])
	}
	if len(lemmas) > 0 {
		return one("powers", Simplifies, "simp only ["+strings.Join(lemmas, ", ")+"] at *")
	}
	if len(find(func(t *Term) bool { return t.Op == Cast && t.Args[0].is(Add, Mul, Pow) }, g.claims()...)) > 0 {
		return one("casts", Simplifies, "push_cast at *")
	}
	return nil
}
