package arith

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// These moves take away what keeps a goal about natural numbers from being one about polynomials.

const (
	maxShift = 1000
	maxPeel  = 4
)

// shifts writes a variable that has a lower bound as that bound and some more.
func shifts(g Goal) []result {
	for _, h := range g.facts() {
		if n, least := lowerBound(h.Claim); n != nil && g.wantsShift(n, least) {
			return one("shift", Simplifies, shift{h, n, least})
		}
	}
	return nil
}

// shift holds a hypothesis that says least ≤ variable.
type shift struct {
	bound           Hypothesis
	variable, least *Term
}

func (c shift) write(s *script) {
	h, n := c.bound, c.variable
	m := &Term{Op: Var, Sort: Nat, Text: s.fresh("m", "d")}
	name := n.Text
	if c.least.Op != Num {
		name = m.Text
	}
	proof := fmt.Sprintf("⟨%v, by omega⟩", apply(Sub, n, c.least))
	if h.Name != "" && h.Claim.is(Le, Lt) {
		proof = "Nat.exists_eq_add_of_le' " + h.Name
	}
	s.add("obtain ⟨%s, rfl⟩ : ∃ %v, %v := %s", name, m, claim(Eq, n, apply(Add, m, c.least)), proof)
	if h.isWhole() {
		s.add("clear %s", h.Name)
	}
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
	equations []*Term
	left      []*Term // those whose signs are not
}

func (s *subtraction) resolve(t *Term) *Term {
	return t.rewrite(func(part *Term) *Term {
		if !isTruncated(part) || !part.isSymbolic() {
			return part
		}
		difference := s.ring.difference(claim(Le, part.Args[1], part.Args[0]))
		if !s.ring.isNatural(difference) {
			s.left = append(s.left, part)
			return part
		}
		value := s.ring.term(difference, Nat)
		s.equations = distinct(append(s.equations, claim(Eq, part, value)))
		return value
	})
}

// differences are equations a - b = c, each with the name of the place that it rewrites.
type differences []Hypothesis

func (all differences) write(s *script) {
	for _, h := range all {
		difference, value := h.Claim.Args[0], h.Claim.Args[1]
		sum, proof := apply(Add, value, difference.Args[1]), "Nat.add_sub_cancel .."
		if difference.Args[0].String() != sum.String() {
			proof = "Nat.sub_eq_of_eq_add (by " + s.inline(identity{ring: newRing(), equation: claim(Eq, difference.Args[0], sum)}) + ")"
		}
		s.add("rewrite [(%s : %v)]%s", proof, h.Claim, at([]Hypothesis{h}))
	}
}

// subtractions removes differences of natural numbers, after setting apart the
// first few values of a variable if only they make one negative.
func subtractions(g Goal) []result {
	r := newRing()
	var resolved differences
	var left []*Term
	for _, h := range g.places() {
		sub := &subtraction{ring: r}
		if h.Name != "" {
			sub.resolve(h.Claim)
		}
		left = append(left, sub.left...)
		for _, equation := range sub.equations {
			resolved = append(resolved, Hypothesis{h.Name, equation})
		}
	}
	if peel := peeling(left); peel != nil {
		return peel
	}
	if len(resolved) > 0 {
		return one("subtraction", Simplifies, resolved)
	}
	var minuends []*Term
	for _, difference := range left {
		minuends = append(minuends, difference.Args[0])
	}
	found := positives(minuends)
	if len(found) == 0 {
		return nil
	}
	results := one("subtraction", MayClose, byGrind{found})
	if i := slices.IndexFunc(found, func(t *Term) bool { return t.Op == Pow }); i >= 0 {
		results = append(results, one("positive power", Simplifies, successor{found[i]})...)
	}
	return results
}

// successor writes a positive power as one more than a new variable.
type successor struct{ power *Term }

func (c successor) write(s *script) {
	m, h := s.fresh("m", "d"), s.fresh("hm")
	s.add("obtain ⟨%s, %s⟩ : ∃ %[1]s, %[3]v = %[1]s + 1 := Nat.exists_eq_add_of_le' (Nat.pow_pos (by decide))", m, h, c.power)
	s.add("rewrite [%s]", h)
}

// firstValues sets apart so many values of a variable.
type firstValues struct {
	variable string
	count    int
}

func (c firstValues) write(s *script) {
	s.add("rcases %s with %s%[1]s", c.variable, strings.Repeat("_ | ", c.count))
}

func peeling(differences []*Term) []result {
	for _, n := range find(func(t *Term) bool { return t.Op == Var && t.Sort == Nat }, differences...) {
		for k := 1; k <= maxPeel; k++ {
			sub := &subtraction{ring: newRing()}
			for _, difference := range differences {
				sub.resolve(difference.substitute(n.Text, apply(Add, n, small(Nat, k))))
			}
			if len(sub.left) == 0 {
				return one("first values", Simplifies, firstValues{n.Text, k})
			}
		}
	}
	return nil
}

// positives returns the powers and the values of functions among the terms that are
// positive natural numbers. For a function that is a guess.
func positives(terms []*Term) []*Term {
	return find(func(t *Term) bool {
		if t.Op == Pow {
			return t.Sort == Nat && t.Args[0].Op == Num && t.Args[0].Text != "0" && t.Args[1].isSymbolic()
		}
		return t.Op == Atom && t.Sort == Nat && t.Definition != "" && t.Text != t.Definition
	}, terms...)
}

// statePositive adds that what positives found is positive: for a function, by induction.
func (s *script) statePositive(found []*Term) {
	proved := map[string]string{}
	for _, t := range found {
		if t.Op == Pow {
			s.add("have : 0 < %v := Nat.pow_pos (by decide)", t)
			continue
		}
		if proved[t.Definition] == "" {
			proved[t.Definition] = s.fresh("pos")
			s.add("have %s (m : Nat) : 0 < %s m := by induction m <;> simp [%[2]s, *]", proved[t.Definition], t.Definition)
		}
		s.add("have : 0 < %v := %s _", t, proved[t.Definition])
	}
}

// exactDivisions adds the remainder of each division that always leaves the same one.
func exactDivisions(g Goal) []result {
	var found lemmas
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
		fact := claim(Eq, remainder, numeral(division.Sort, value.Num()))
		if g.assumes(fact) {
			continue
		}
		if table, ok := (residueTable{target: fact}).checked(); ok {
			found = append(found, lemma{fact, table})
		}
	}
	if len(found) == 0 {
		return nil
	}
	return one("exact division", Simplifies, found)
}

// powerLaws are the names of the lemmas that take sums and products out of exponents.
type powerLaws []string

func (laws powerLaws) write(s *script) { s.add("simp only [%s] at *", strings.Join(laws, ", ")) }

// powers takes sums and products out of exponents, and casts into sums and products,
// so that the moves about divisibility see the same atoms throughout.
func powers(g Goal) []result {
	if !g.Target.has(Dvd, Mod, GCD, Exists, Le, Lt) {
		return nil
	}
	var laws powerLaws
	var visit func(sort Sort, exponent *Term)
	visit = func(sort Sort, exponent *Term) {
		if !exponent.is(Add, Mul) || !exponent.isSymbolic() {
			return
		}
		laws = lists.AppendNew(laws, fmt.Sprintf("%s.pow_%s", sort, exponent.Op))
		visit(sort, exponent.Args[0])
		visit(sort, exponent.Args[1])
	}
	for _, power := range find(func(t *Term) bool { return t.Op == Pow && t.Sort.integral() }, g.claims()...) {
		visit(power.Sort, power.Args[1])
	}
	if len(laws) > 0 {
		return one("powers", Simplifies, laws)
	}
	if len(find(func(t *Term) bool { return t.Op == Cast && t.Args[0].is(Add, Mul, Pow) }, g.claims()...)) > 0 {
		return one("casts", Simplifies, castPushing{})
	}
	return nil
}
