package arith

import "slices"

// periodicFacts are the hypotheses that speak of residues only.
func (g Goal) periodicFacts() []Hypothesis {
	return slices.DeleteFunc(g.facts(), func(h Hypothesis) bool {
		p := &periodic{moduli: map[string][]int{}}
		return h.Name == "" || p.read(h.Claim) == nil || len(p.leaves) == 0
	})
}

// residues proves a claim about remainders by trying them all.
func residues(g Goal) []result {
	if results := coprimeFactors(g); results != nil {
		return results
	}
	target := g.Target
	m, number := multipleOf(target)
	truncated := m != nil && isTruncated(number)
	if truncated {
		target = claim(Eq, apply(Mod, number.Args[0], m), apply(Mod, number.Args[1], m))
	}
	table, ok := residueTable{target: target}.checked()
	if premises := g.periodicFacts(); !ok && len(premises) > 0 {
		table, ok = residueTable{premises: premises, target: target}.checked()
	}
	switch {
	case !ok:
		return nil
	case truncated:
		return one("residues", Closes, equalResidues{g.Target.Op, table})
	}
	return one("residues", Closes, table)
}

// equalResidues proves that a difference of natural numbers is a multiple, whichever is larger, as they leave the same remainder.
type equalResidues struct {
	relation Op // of the target
	table    residueTable
}

func (c equalResidues) write(s *script) {
	if c.relation == Dvd {
		s.add("apply Nat.dvd_of_mod_eq_zero")
	}
	s.add("apply Nat.sub_mod_eq_zero_of_mod_eq")
	c.table.write(s)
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
func coprimeFactors(g Goal) []result {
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
	return one("coprime factors", Simplifies, factoring{g.Target.Op, number.Sort, min(a, b), max(a, b)})
}

// factoring holds two coprime factors of a modulus.
type factoring struct {
	relation        Op // of the target
	sort            Sort
	lesser, greater int
}

func (c factoring) write(s *script) {
	if c.relation == Eq {
		s.add("apply %s", (&periodic{sort: c.sort}).rule("mod_eq_zero_of_dvd"))
	}
	if c.sort == Nat {
		s.add("refine Nat.lcm_dvd (m := %d) (n := %d) ?_ ?_", c.lesser, c.greater)
	} else {
		s.add("refine Int.coe_lcm_dvd (a := %d) (b := %d) ?_ ?_", c.lesser, c.greater)
	}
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
func obstructions(g Goal) []result {
	var c obstruction
	target, facts := g.Target, g.facts()
	if target.Op == Not && target.Args[0].Op == Eq {
		c.denial = g.names().fresh("h")
		target, facts = claim(False), append(facts, Hypothesis{c.denial, target.Args[0]})
	}
	own := &periodic{moduli: map[string][]int{}}
	if own.read(target) == nil {
		c.exfalso, target, own = true, claim(False), &periodic{}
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
		table, ok := residueTable{premises: g.periodicFacts(), equations: equations, modulus: m, target: target}.checked()
		if ok {
			c.table = table
			return one("residues", Closes, c)
		}
	}
	return nil
}

// obstruction is a table of residues for a goal with equations among its hypotheses.
type obstruction struct {
	denial  string // the name for the equation that the target denies, if it does
	exfalso bool   // the target says nothing of residues
	table   residueTable
}

func (c obstruction) write(s *script) {
	if c.denial != "" {
		s.add("intro %s", s.fresh(c.denial))
	}
	if c.exfalso {
		s.add("exfalso")
	}
	c.table.write(s)
}
