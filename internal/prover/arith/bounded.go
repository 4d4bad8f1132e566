package arith

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

const (
	maxBound        = 500
	maxUnknowns     = 4
	maxEnumerated   = 5000
	maxAlternatives = 12
)

// exhaustion checks the target at each point of a box, given the premises that it needs.
type exhaustion struct {
	goal     Goal
	bounds   lemmas
	box      []axis
	premises []Hypothesis
}

// valueSplit makes a case of each value of one integer.
type valueSplit struct {
	goal   Goal
	bounds lemmas
	axis   axis
}

// enumeration finds bounds on a goal's integers, and has Lean try all that lie between.
// If only some are bounded, it splits on the one with the fewest values.
func enumeration(g Goal) []result {
	claims := g.numericClaims()
	unknowns := find(func(t *Term) bool { return t.Op == Var }, claims...)
	if len(claims) == 1 || len(unknowns) > maxUnknowns || g.Target.has(Exists, Forall, Unknown) {
		return nil
	}
	var found lemmas
	var box []axis
	known := g
	for _, x := range unknowns {
		if !x.Sort.integral() {
			continue
		}
		high, above, bounded := known.bound(x, 1)
		if !bounded {
			continue
		}
		capped := known.assuming(above.claim)
		if low, below, bounded := capped.bound(x, -1); bounded && low <= high {
			known, found, box = capped.assuming(below.claim), append(found, above, below), append(box, axis{leaf: x, low: low, high: high})
		}
	}
	if len(box) == 0 {
		return nil
	}
	if len(box) == len(unknowns) {
		if premises, ok := g.premisesFor(box); ok {
			return one("enumeration", Closes, exhaustion{g, found, box, premises})
		}
	}
	narrowest := slices.MinFunc(box, func(a, b axis) int { return (a.high - a.low) - (b.high - b.low) })
	if narrowest.high-narrowest.low >= maxAlternatives {
		return nil
	}
	return one("enumeration", Splits, valueSplit{g, found, narrowest})
}

// premisesFor returns few hypotheses under which the target holds throughout a box, if there are any.
func (g Goal) premisesFor(box []axis) ([]Hypothesis, bool) {
	premises := slices.DeleteFunc(g.facts(), func(h Hypothesis) bool { return h.Name == "" || h.Claim.has(Exists, Forall, Unknown) })
	// What Go cannot evaluate, Lean may.
	holds := func(premises []Hypothesis) bool {
		at, whole := point{}, implication(premises, g.Target)
		return at.everywhere(box, func() bool { return at.truth(whole) != no })
	}
	if volume(box, maxEnumerated) > maxEnumerated || !holds(premises) {
		return nil, false
	}
	for i := 0; i < len(premises) && !implication(premises, g.Target).has(Atom); {
		if fewer := slices.Delete(slices.Clone(premises), i, i+1); holds(fewer) {
			premises = fewer
		} else {
			i++
		}
	}
	// Numbers that the kernel cannot evaluate take a tactic for each point.
	return premises, isComputable(implication(premises, g.Target)) || volume(box, maxAlternatives) <= maxAlternatives
}

// intervalCases states those bounds of the box that have no certificate and are no hypotheses, and returns Mathlib's tactic for its points.
func (all lemmas) intervalCases(s *script, g Goal, box []axis) string {
	var steps []string
	for _, a := range box {
		for _, bound := range all {
			if bound.proof == nil && bound.claim.mentions(a.leaf.Text) && !g.statesBound(bound.claim) {
				s.have(": "+bound.claim.String(), "omega")
			}
		}
		steps = append(steps, "interval_cases "+a.leaf.Text)
	}
	s.need(mathlib.IntervalCases)
	return strings.Join(steps, " <;> ")
}

// statesBound reports whether `interval_cases` would find a ≤ b, of which one side is a numeral.
func (g Goal) statesBound(c *Term) bool {
	a, b := c.Args[0], c.Args[1]
	if a.Sort == Nat && a.Text == "0" {
		return true
	}
	shifted := func(t *Term, by int) *Term {
		if value := point(nil).value(apply(Add, t, small(t.Sort, by))); value != nil {
			return fraction(t.Sort, value)
		}
		return t
	}
	return slices.ContainsFunc(g.Hypotheses, func(h Hypothesis) bool {
		return h.Claim.Definition == "" && slices.Contains([]string{c.String(), claim(Lt, shifted(a, -1), shifted(b, 1)).String()}, h.Claim.String())
	})
}

func (c valueSplit) write(s *script) {
	c.bounds.write(s)
	if s.mathlib {
		s.add("%s", c.bounds.intervalCases(s, c.goal, []axis{c.axis}))
		return
	}
	var cases []string
	for n := c.axis.low; n <= c.axis.high; n++ {
		cases = append(cases, fmt.Sprintf("%v = %d", c.axis.leaf, n))
	}
	s.add("obtain %s : %s := by omega", alternatives(len(cases)), strings.Join(cases, " ∨ "))
}

func (c exhaustion) write(s *script) {
	c.bounds.write(s)
	whole := implication(c.premises, c.goal.Target)
	few := volume(c.box, maxAlternatives) <= maxAlternatives && !whole.has(Atom)
	if !isComputable(whole) || s.mathlib && few {
		c.writeCases(s, whole)
		return
	}
	var binders, arguments []string
	for _, a := range c.box {
		x, count := a.leaf, a.high+1
		// Lean counts through natural numbers only, and from zero.
		if x.Sort == Int || 2*a.low > a.high {
			x, count = &Term{Op: Var, Sort: Nat, Text: s.fresh("k", "j", "i")}, a.high-a.low+1
			r := newRing()
			value := r.term(r.polynomial(x).plus(scalar(a.low)), a.leaf.Sort)
			witness := r.truncated(r.polynomial(a.leaf).minus(scalar(a.low)), a.leaf.Sort)
			if a.leaf.Sort == Int {
				witness = &Term{Op: Atom, Text: witness.argument() + ".toNat"}
			}
			s.add("obtain ⟨%v, rfl⟩ : ∃ %[1]v : Nat, %v := ⟨%v, by omega⟩", x, claim(Eq, a.leaf, value), witness)
			whole = whole.substitute(a.leaf.Text, value)
		}
		binders, arguments = append(binders, fmt.Sprintf("∀ %v : Nat, %[1]v < %d → ", x, count)), append(arguments, x.Text, "(by omega)")
	}
	for _, premise := range c.premises {
		arguments = append(arguments, premise.Name)
	}
	key := s.fresh("key")
	s.have(key+" : "+strings.Join(binders, "")+whole.String(), s.decision(whole, volume(c.box, maxEnumerated), ""))
	s.add("exact %s %s", key, strings.Join(arguments, " "))
}

// writeCases has Mathlib make a goal of each point.
func (c exhaustion) writeCases(s *script, whole *Term) {
	reverted := s.locals(c.premises)
	tactic := c.bounds.intervalCases(s, c.goal, c.box)
	if len(reverted) > 0 {
		tactic += " <;> revert " + strings.Join(reverted, " ")
	}
	if whole.contains(isFractional) {
		s.need(mathlib.NormNum)
		s.add("%s <;> norm_num", tactic)
	} else {
		s.add("%s <;> decide", tactic)
	}
}

// bound finds the tightest bound on x, above for direction 1 and below for -1.
// The lemma has a certificate unless omega can prove it.
func (g Goal) bound(x *Term, direction int) (int, lemma, bool) {
	limit := func(n int) *Term {
		if direction < 0 {
			return claim(Le, small(x.Sort, -n), x)
		}
		return claim(Le, x, small(x.Sort, n))
	}
	tightest, loosest := -maxBound, maxBound
	switch {
	case x.Sort == Nat && direction < 0:
		loosest = 0
	case x.Sort == Nat:
		tightest = 0
	}
	for d := linear; d <= triples; d++ {
		holds := func(n int) bool { return g.ordering(limit(n)).contradiction(d) != nil }
		// Rounding may hide a certificate of a bound that is far too loose.
		start := slices.IndexFunc([]int{min(loosest, maxAlternatives), loosest}, holds)
		if start < 0 {
			continue
		}
		if start == 0 {
			loosest = min(loosest, maxAlternatives)
		}
		n := tightest + sort.Search(loosest-tightest, func(i int) bool { return holds(tightest + i) })
		found := lemma{claim: limit(n)}
		if proof, ok := g.inequality(found.claim, d); ok && (d > linear || proof.sort != Int) {
			found.proof = proof
		}
		return direction * n, found, true
	}
	return 0, lemma{}, false
}
