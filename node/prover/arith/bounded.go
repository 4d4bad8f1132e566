package arith

import (
	"fmt"
	"slices"
	"sort"
	"strings"
)

const (
	maxBound        = 500
	maxUnknowns     = 4
	maxEnumerated   = 5000
	maxAlternatives = 12
)

// enumeration finds bounds on a goal's integers, and has Lean try all that lie between.
// If only some are bounded, it splits on the one with the fewest values.
func enumeration(g Goal) []Move {
	claims := append(claimsOf(g.facts()), g.Target)
	unknowns := find(func(t *Term) bool { return t.Op == Var }, claims...)
	if len(claims) == 1 || len(unknowns) > maxUnknowns || g.Target.has(Exists, Forall, Unknown) {
		return nil
	}
	s := g.script()
	named := slices.DeleteFunc(g.facts(), func(h Hypothesis) bool { return h.Name == "" || h.Claim.has(Exists, Forall, Unknown) })
	var box []axis
	for _, x := range unknowns {
		if !x.Sort.integral() {
			continue
		}
		before, known := len(s.lines), g
		high, bounded := g.bound(s, x, 1)
		low := 0
		if bounded {
			low, bounded = g.bound(s, x, -1)
		}
		if !bounded || low > high {
			s.lines, g = s.lines[:before], known
			continue
		}
		box = append(box, axis{x, low, high})
	}
	if len(box) == 0 {
		return nil
	}
	if len(box) == len(unknowns) && tryAll(s, box, named, g.Target) {
		return s.closer("enumeration")
	}
	narrowest := slices.MinFunc(box, func(a, b axis) int { return (a.high - a.low) - (b.high - b.low) })
	if narrowest.high-narrowest.low >= maxAlternatives {
		return nil
	}
	var cases []string
	for n := narrowest.low; n <= narrowest.high; n++ {
		cases = append(cases, fmt.Sprintf("%v = %d", narrowest.leaf, n))
	}
	s.add("obtain %s : %s := by omega", alternatives(len(cases)), strings.Join(cases, " ∨ "))
	return one("enumeration", Splits, s.lines...)
}

// tryAll has Lean check the target at each point of a box, given the premises that it needs.
func tryAll(s *script, box []axis, premises []Hypothesis, target *Term) bool {
	// What Go cannot evaluate, Lean may.
	holds := func(premises []Hypothesis) bool {
		at, whole := point{}, implication(premises, target)
		return at.everywhere(box, func() bool { return at.truth(whole) != no })
	}
	if volume(box, maxEnumerated) > maxEnumerated || !holds(premises) {
		return false
	}
	for i := 0; i < len(premises) && !implication(premises, target).has(Atom); {
		if fewer := slices.Delete(slices.Clone(premises), i, i+1); holds(fewer) {
			premises = fewer
		} else {
			i++
		}
	}
	whole := implication(premises, target)
	var binders, arguments []string
	for _, a := range box {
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
	for _, premise := range premises {
		arguments = append(arguments, premise.Name)
	}
	key := s.fresh("key")
	s.have(key+" : "+strings.Join(binders, "")+whole.String(), s.decision(whole, volume(box, maxEnumerated), ""))
	s.add("exact %s %s", key, strings.Join(arguments, " "))
	return true
}

// bound finds the tightest bound on x, above for direction 1 and below for -1.
// It becomes a hypothesis, and is proved in the script unless omega can do that.
func (g *Goal) bound(s *script, x *Term, direction int) (int, bool) {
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
		if d > linear || g.ordering(limit(n)).sort != Int {
			s.have(": "+limit(n).String(), g.inequality(limit(n), d)...)
		}
		g.Hypotheses = append(slices.Clone(g.Hypotheses), Hypothesis{Claim: limit(n)})
		return direction * n, true
	}
	return 0, false
}
