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
	if len(claims) == 1 || len(unknowns) > maxUnknowns || g.Target.has(Exists, Forall) {
		return nil
	}
	s := g.script()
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
	at := point{}
	if cases := volume(box, maxEnumerated); len(box) == len(unknowns) && cases <= maxEnumerated &&
		at.everywhere(box, func() bool { return at.all(claims[:len(claims)-1]) == no || at.truth(g.Target) != no }) {
		for _, a := range box {
			k := &Term{Op: Var, Sort: Nat, Text: s.fresh("k", "j", "i")}
			low := small(a.leaf.Sort, a.low)
			witness := apply(Sub, a.leaf, low).String()
			if a.leaf.Sort == Int {
				witness = "(" + witness + ").toNat"
			}
			s.add("obtain ⟨%v, _, rfl⟩ : ∃ %[1]v : Nat, %[1]v < %d ∧ %v := ⟨%s, by omega⟩",
				k, a.high-a.low+1, claim(Eq, a.leaf, apply(Add, cast(k, a.leaf.Sort), low)), witness)
		}
		return one("enumeration", Closes, append(s.lines, decision(cases))...)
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
		if d > linear {
			s.have(": "+limit(n).String(), g.inequality(limit(n), d)...)
		}
		g.Hypotheses = append(slices.Clone(g.Hypotheses), Hypothesis{Claim: limit(n)})
		return direction * n, true
	}
	return 0, false
}
