package arith

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// These moves say enough about |x|, min, max, √x and Complex.I that the other methods can treat them as atoms.

// maxPiecewise is the most terms whose cases are all checked at once.
const maxPiecewise = 5

// piece is the value of |x|, min or max under a condition.
type piece struct{ value, condition *Term }

// pieces returns the two cases of a term, as Mathlib's abs_cases, min_cases and max_cases state them.
func pieces(t *Term) [2]piece {
	a, b := t.Args[0], t.Args[len(t.Args)-1]
	switch t.Op {
	case Abs:
		zero := small(t.Sort, 0)
		return [2]piece{{a, claim(Le, zero, a)}, {apply(Neg, a), claim(Lt, a, zero)}}
	case Min:
		return [2]piece{{a, claim(Le, a, b)}, {b, claim(Lt, b, a)}}
	}
	return [2]piece{{a, claim(Le, b, a)}, {b, claim(Lt, a, b)}}
}

func (p piece) of(t *Term) *Term { return claim(And, claim(Eq, t, p.value), p.condition) }

// casesOf returns a proof that one of a term's pieces holds.
func (s *script) casesOf(t *Term) string {
	switch {
	case t.Op == Abs:
		s.need(mathlib.AbsCases)
		return "abs_cases " + t.Args[0].typed(tightest)
	case s.mathlib:
		s.need(mathlib.MinMaxCases)
		return fmt.Sprintf("%s_cases %s %s", t.Op, t.Args[0].typed(tightest), t.Args[1].argument())
	}
	both := pieces(t)
	return fmt.Sprintf("(by grind : %v)", claim(Or, both[0].of(t), both[1].of(t)))
}

// piecewise takes the cases of |x|, min and max: all at once if each is then linear, and else those of the innermost.
func piecewise(g Goal) []result {
	terms := find(func(t *Term) bool {
		return t.is(Abs, Min, Max) && !g.assumes(claim(Eq, t, pieces(t)[0].value)) && !g.assumes(claim(Eq, t, pieces(t)[1].value))
	}, append([]*Term{g.Target}, claimsOf(g.facts())...)...)
	// omega and grind know min and max, as long as all is linear.
	known := !g.IsNonlinear() && !slices.ContainsFunc(terms, func(t *Term) bool { return t.Op == Abs || !isComputable(t) })
	if len(terms) == 0 || known || g.Target.has(Unknown, Exists, Forall) {
		return nil
	}
	split := caseSplit{term: terms[0]}
	for _, h := range g.places() {
		if len(find(func(t *Term) bool { return t.Op == split.term.Op && t.String() == split.term.String() }, h.Claim)) > 0 {
			split.places = append(split.places, h)
		}
	}
	results := one("pieces", Simplifies, split)
	if g.Mathlib && len(terms) <= maxPiecewise && g.isLinearInEachCase(terms) {
		return append(one("linear pieces", Closes, linearCases{terms, g.Target.Op == Not}), results...)
	}
	return results
}

// isLinearInEachCase reports whether linear arithmetic proves the target for every choice of the terms' pieces.
func (g Goal) isLinearInEachCase(terms []*Term) bool {
	if len(terms) == 0 {
		return !slices.ContainsFunc(halves(g.Target), func(half *Term) bool {
			_, proved := g.inequality(half, linear)
			return !proved
		})
	}
	both := pieces(terms[0])
	return !slices.ContainsFunc(both[:], func(p piece) bool { return !g.assuming(p.of(terms[0])).isLinearInEachCase(terms[1:]) })
}

// linearCases proves a goal that is linear once each of the terms is one of its pieces.
type linearCases struct {
	terms  []*Term
	denies bool // the target is a negation
}

func (c linearCases) write(s *script) {
	if c.denies {
		s.add("intro %s", s.fresh("h"))
	}
	var steps []string
	for _, t := range c.terms {
		steps = append(steps, fmt.Sprintf("rcases %s with %s | %[2]s", s.casesOf(t), s.fresh("h")))
	}
	s.need(mathlib.Linarith)
	s.add("%s <;> linarith", strings.Join(steps, " <;> "))
}

// caseSplit puts each of a term's pieces in its place.
type caseSplit struct {
	term   *Term
	places []Hypothesis // that hold it
}

func (c caseSplit) write(s *script) {
	value, condition := s.fresh("he"), s.fresh("hc")
	tactic := fmt.Sprintf("rcases %s with ⟨%s, %s⟩ | ⟨%[2]s, %[3]s⟩", s.casesOf(c.term), value, condition)
	// A place that cannot be rewritten keeps the term, and needs the equation.
	named := slices.DeleteFunc(slices.Clone(c.places), func(h Hypothesis) bool { return h.Name == "" || h.Claim.Definition != "" })
	if len(named) > 0 {
		tactic += fmt.Sprintf(" <;> rewrite [%s]%s", value, at(named))
	}
	if len(named) == len(c.places) {
		tactic += " <;> clear " + value
	}
	s.add("%s", tactic)
}

// rootFacts states what defines the square roots in a goal, the imaginary unit among them.
type rootFacts struct {
	signed    []*Term // the roots to be called not negative
	squared   []lemma // for each root to be squared, that its argument is not negative
	imaginary bool
}

// roots adds those of the facts about square roots that the hypotheses lack.
func roots(g Goal) []result {
	var c rootFacts
	claims := g.numericClaims()
	square := func(t *Term) *Term { return apply(Pow, t, small(Nat, 2)) }
	for _, root := range find(func(t *Term) bool { return t.Op == Sqrt }, claims...) {
		zero, argument := small(root.Sort, 0), root.Args[0]
		if !g.assumes(claim(Le, zero, root)) {
			c.signed = append(c.signed, root)
		}
		if g.assumes(claim(Eq, square(root), argument)) {
			continue
		}
		wanted := claim(Le, zero, argument)
		if g.isEvident(wanted) {
			c.squared = append(c.squared, lemma{wanted, evidentSign{}})
		} else if proof, ok := g.inequality(wanted, products); ok {
			c.squared = append(c.squared, lemma{wanted, proof})
		}
	}
	for _, unit := range find(func(t *Term) bool { return t.Op == Atom && t.Definition == "Complex.I" }, claims...) {
		c.imaginary = !g.assumes(claim(Eq, square(unit), small(unit.Sort, -1)))
	}
	if len(c.signed)+len(c.squared) == 0 && !c.imaginary || g.Target.Op == Unknown {
		return nil
	}
	return one("roots", Simplifies, c)
}

func (c rootFacts) write(s *script) {
	for _, root := range c.signed {
		s.need(mathlib.SquareRoots)
		s.add("have %s := Real.sqrt_nonneg %s", s.fresh("hroot"), root.Args[0].argument())
	}
	for _, l := range c.squared {
		s.need(mathlib.SquareRoots)
		argument := l.claim.Args[1]
		fact := claim(Eq, apply(Pow, apply(Sqrt, argument), small(Nat, 2)), argument)
		if proof := s.block(l.proof); len(proof) == 1 {
			s.add("have %s : %v := Real.sq_sqrt (by %s)", s.fresh("hsq"), fact, proof[0])
		} else {
			s.have(s.fresh("hsq")+" : "+fact.String(), append([]string{"apply Real.sq_sqrt"}, proof...)...)
		}
	}
	if c.imaginary {
		s.need(mathlib.ImaginaryUnit)
		s.add("have %s := Complex.I_sq", s.fresh("hI"))
	}
}
