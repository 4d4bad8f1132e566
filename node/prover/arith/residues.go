package arith

import (
	"fmt"
	"slices"
)

// periodicFacts are the hypotheses that speak of residues only.
func (g Goal) periodicFacts() []Hypothesis {
	return slices.DeleteFunc(g.facts(), func(h Hypothesis) bool {
		p := &periodic{moduli: map[string][]int{}}
		return h.Name == "" || p.read(h.Claim) == nil || len(p.leaves) == 0
	})
}

// residues proves a claim about remainders by trying them all.
func residues(g Goal) []Move {
	if moves := coprimeFactors(g); moves != nil {
		return moves
	}
	s, target := g.script(), g.Target
	// Natural numbers with the same remainder have a difference with none, whichever is larger.
	if m, number := multipleOf(target); m != nil && number.Op == Sub && number.Sort == Nat {
		if target.Op == Dvd {
			s.add("apply Nat.dvd_of_mod_eq_zero")
		}
		s.add("apply Nat.sub_mod_eq_zero_of_mod_eq")
		target = claim(Eq, apply(Mod, number.Args[0], m), apply(Mod, number.Args[1], m))
	}
	if byResidues(s, nil, target) || len(g.periodicFacts()) > 0 && byResidues(s, g.periodicFacts(), target) {
		return s.closer("residues")
	}
	return nil
}

// multipleOf reads m ∣ number or number % m = 0, for a numeral m.
func multipleOf(c *Term) (m, number *Term) {
	switch {
	case c.Op == Dvd && c.Args[0].Op == Num:
		return c.Args[0], c.Args[1]
	case c.Op == Eq && c.Args[0].Op == Mod && c.Args[0].Args[1].Op == Num && c.Args[1].Text == "0":
		return c.Args[0].Args[1], c.Args[0].Args[0]
	}
	return nil, nil
}

// coprimeFactors splits divisibility by a large constant into that by two smaller ones.
func coprimeFactors(g Goal) []Move {
	modulus, number := multipleOf(g.Target)
	if modulus == nil || !number.Sort.integral() {
		return nil
	}
	m, ok := smallConstant(modulus, maxModulus)
	box := make([]axis, len(find(isLeaf, number)))
	for i := range box {
		box[i].high = m - 1
	}
	if !ok || volume(box, fewResidues) <= fewResidues {
		return nil
	}
	a, b := 1, 1
	for _, power := range slices.Backward(primePowers(m)) {
		a, b = max(a, b), min(a, b)*power
	}
	if min(a, b) == 1 {
		return nil
	}
	s := g.script()
	if g.Target.Op == Eq {
		s.add("apply %s", (&periodic{sort: number.Sort}).rule("mod_eq_zero_of_dvd"))
	}
	if number.Sort == Nat {
		s.add("refine Nat.lcm_dvd (m := %d) (n := %d) ?_ ?_", min(a, b), max(a, b))
	} else {
		s.add("refine Int.coe_lcm_dvd (a := %d) (b := %d) ?_ ?_", min(a, b), max(a, b))
	}
	return one("coprime factors", Simplifies, s.lines...)
}

// primePowers returns those whose product is m, the least first.
func primePowers(m int) []int {
	var powers []int
	for p := 2; m > 1; p++ {
		if p*p > m {
			p = m
		}
		power := 1
		for ; m%p == 0; m /= p {
			power *= p
		}
		if power > 1 {
			powers = append(powers, power)
		}
	}
	slices.Sort(powers)
	return powers
}

// obstacles are the moduli under which equations most often have no solution.
var obstacles = []int{2, 3, 4, 5, 7, 8, 9, 11, 13, 16, 17, 19, 25, 27, 31, 32, 37}

// obstructions weakens the equations among the hypotheses to congruences, under the
// target's own modulus or under one where they have no solution.
func obstructions(g Goal) []Move {
	start, target, facts := g.script(), g.Target, g.facts()
	if target.Op == Not && target.Args[0].Op == Eq {
		h := start.fresh("h")
		start.add("intro %s", h)
		target, facts = claim(False), append(facts, Hypothesis{h, target.Args[0]})
	}
	own := &periodic{moduli: map[string][]int{}}
	if own.read(target) == nil {
		start.add("exfalso")
		target, own = claim(False), &periodic{}
	}
	var moduli []int
	for _, a := range own.box() {
		moduli = append(moduli, a.high+1, 2*(a.high+1), 4*(a.high+1))
	}
	equations := slices.DeleteFunc(facts, func(h Hypothesis) bool {
		return h.Name == "" || h.Claim.Op != Eq || !h.Claim.Args[0].Sort.integral() || h.Claim.has(Mod)
	})
	if len(equations) == 0 {
		return nil
	}
	for _, m := range append(moduli, obstacles...) {
		premises := g.periodicFacts()
		for _, h := range equations {
			modulus := small(h.Claim.Args[0].Sort, m)
			premises = append(premises, Hypothesis{
				fmt.Sprintf("congrArg (· %% %d) %s", m, h.Name),
				claim(Eq, apply(Mod, h.Claim.Args[0], modulus), apply(Mod, h.Claim.Args[1], modulus)),
			})
		}
		if byResidues(start, premises, target) {
			return start.closer("residues")
		}
	}
	return nil
}
