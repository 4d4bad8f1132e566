package arith

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

const (
	maxModulus = 1 << 30
	// The kernel takes about a third of a millisecond for each combination of residues.
	maxResidues = 6000
	// Past this, a modulus is better split into coprime factors.
	fewResidues = 130
	// Up to this, the elaborator evaluates them too, within its limit on recursion.
	plainDecide = 16
	// With more, Lean gives up on finding the procedure that decides a claim.
	fewRelations = 12
	maxPeriod    = 200
)

// periodic is a claim read as one about residues only.
type periodic struct {
	sort    Sort
	leaves  []*Term          // what the claim is a polynomial in
	moduli  map[string][]int // of each leaf
	periods []period
	lemmas  []string // that push remainders down to the leaves
}

// period says that base ^ exponent repeats, under a modulus.
type period struct {
	power           *Term
	modulus, length int
}

func (p *periodic) uses(lemma string) {
	p.lemmas = lists.AppendNew(p.lemmas, lemma)
}

// pushes notes a lemma that takes a remainder inward, where it may meet another.
func (p *periodic) pushes(stem string) {
	p.uses(p.rule(stem))
	p.uses(p.rule("mod_mod"))
}

// rule names a lemma about remainders in the claim's sort.
func (p *periodic) rule(stem string) string {
	if p.sort == Nat {
		return "Nat." + stem
	}
	return "Int." + strings.ReplaceAll(stem, "mod", "emod")
}

// read returns t with each of its leaves as an atom, or nil if it depends on more than their residues.
func (p *periodic) read(t *Term) *Term {
	if t.is(Var, Atom, Exists, Forall, Unknown) {
		return nil
	}
	if t.Definition != "" {
		p.uses(t.Definition)
	}
	if t.is(Mod, Dvd) && t.isSymbolic() {
		number, modulus := t.Args[0], t.Args[1]
		if t.Op == Dvd {
			number, modulus = modulus, number
		}
		m, ok := smallConstant(modulus, maxModulus)
		if !ok || m == 0 || modulus.Op != Num || !number.Sort.integral() || p.sort != "" && p.sort != number.Sort {
			return nil
		}
		p.sort = number.Sort
		remainder := apply(Mod, p.under(number, m), modulus)
		if t.Op == Mod {
			return remainder
		}
		p.uses(p.rule("dvd_iff_mod_eq_zero"))
		return claim(Eq, remainder, small(p.sort, 0))
	}
	read := *t
	read.Args = make([]*Term, len(t.Args))
	for i, arg := range t.Args {
		read.Args[i] = p.read(arg)
		if read.Args[i] == nil {
			return nil
		}
	}
	return &read
}

// under reads a number of which only the residue matters.
func (p *periodic) under(t *Term, m int) *Term {
	both := func(stem string) *Term {
		p.pushes(stem)
		return apply(t.Op, p.under(t.Args[0], m), p.under(t.Args[1], m))
	}
	switch {
	case !t.isSymbolic():
		return t
	case t.Op == Add:
		return both("add_mod")
	case t.Op == Mul:
		return both("mul_mod")
	case t.Op == Sub && t.Sort == Int:
		return both("sub_mod")
	case t.Op == Neg:
		p.uses("Int.neg_emod_eq_sub_emod")
		p.pushes("sub_mod")
		return apply(Neg, p.under(t.Args[0], m))
	case t.Op == Pow && !t.Args[1].isSymbolic():
		p.pushes("pow_mod")
		return apply(Pow, p.under(t.Args[0], m), t.Args[1])
	case t.Op == Pow && t.Sort == Nat:
		if length := order(t.Args[0], m); length > 0 {
			p.periods = append(p.periods, period{t, m, length})
			return apply(Pow, t.Args[0], apply(Mod, p.under(t.Args[1], length), small(Nat, length)))
		}
	case t.Op == Mod:
		if read := p.read(t); read != nil {
			return read
		}
	}
	text := t.String()
	if p.moduli[text] == nil {
		p.leaves = append(p.leaves, t)
	}
	p.moduli[text] = lists.AppendNew(p.moduli[text], m)
	return &Term{Op: Atom, Sort: t.Sort, Text: text}
}

// order returns the least positive power of base that is 1 under a modulus, or 0.
func order(base *Term, m int) int {
	b, ok := smallConstant(base, maxModulus)
	for n, power := 1, b%m; ok && n <= maxPeriod; n, power = n+1, power*b%m {
		if power == 1 {
			return n
		}
	}
	return 0
}

func (p *periodic) box() []axis {
	box := make([]axis, len(p.leaves))
	for i, leaf := range p.leaves {
		common := big.NewInt(1)
		for _, m := range p.moduli[leaf.String()] {
			common = lcm(common, big.NewInt(int64(m)))
		}
		size, ok := smallConstant(numeral(Nat, common), maxModulus)
		if !ok {
			size = maxModulus
		}
		box[i] = axis{leaf: &Term{Op: Atom, Sort: leaf.Sort, Text: leaf.String()}, high: size - 1}
	}
	return box
}

// residueTable is the certificate of a claim that holds for every residue of its leaves.
type residueTable struct {
	premises []Hypothesis
	// equations are further premises, of which only the congruence under modulus is used.
	equations []Hypothesis
	modulus   int
	target    *Term

	periodic *periodic
	cases    int
}

// congruences returns all the premises. Their names are terms.
func (t residueTable) congruences() []Hypothesis {
	premises := slices.Clone(t.premises)
	for _, h := range t.equations {
		modulus := small(h.Claim.Args[0].Sort, t.modulus)
		premises = append(premises, Hypothesis{
			fmt.Sprintf("congrArg (· %% %d) %s", t.modulus, h.Name),
			claim(Eq, apply(Mod, h.Claim.Args[0], modulus), apply(Mod, h.Claim.Args[1], modulus)),
		})
	}
	return premises
}

// checked tries every residue, and reports whether the target follows from the premises at each.
func (t residueTable) checked() (residueTable, bool) {
	t.periodic = &periodic{moduli: map[string][]int{}}
	read, at := t.periodic.read(implication(t.congruences(), t.target)), point{}
	box := t.periodic.box()
	t.cases = volume(box, maxResidues)
	return t, read != nil && len(box) > 0 && t.cases <= maxResidues && at.everywhere(box, func() bool { return at.truth(read) == yes })
}

func (t residueTable) write(s *script) {
	if z, ok := t.inZMod(); ok && s.mathlib {
		z.write(s)
		return
	}
	premises, p := t.congruences(), t.periodic
	if reverted := s.locals(premises); len(reverted) > 0 {
		s.add("revert %s", strings.Join(reverted, " "))
	}
	var equations []string
	lemmas := p.state(s)
	for i, a := range p.box() {
		h := p.nameResidue(s, p.leaves[i], a.high+1)
		equations, lemmas = append(equations, h), append(lemmas, "↓"+h)
	}
	s.add("simp only [%s]", strings.Join(lemmas, ", "))
	s.add("clear %s", strings.Join(equations, " "))
	s.add("%s", s.decision(implication(premises, t.target), t.cases, " +revert"))
}

// decision is the tactic that evaluates a claim in so many cases.
func (s *script) decision(c *Term, cases int, options string) string {
	s.Cases += cases
	tactic := "decide" + options
	if cases > plainDecide || c.contains(isFractional) {
		tactic += " +kernel"
	}
	relations := 0
	for part := range c.parts() {
		if part.is(Eq, Le, Lt, Dvd) {
			relations++
		}
	}
	if relations > fewRelations {
		return "set_option synthInstance.maxSize 4096 in " + tactic
	}
	return tactic
}

// state proves the lemmas that Lean's library lacks, and returns all that are needed.
func (p *periodic) state(s *script) []string {
	lemmas := slices.Clone(p.lemmas)
	if i := slices.Index(lemmas, "Int.pow_emod"); i >= 0 {
		lemmas[i] = s.fresh("pow_emod")
		s.add("have %s (a m : Int) (k : Nat) : a ^ k %% m = (a %% m) ^ k %% m := by", lemmas[i])
		s.add("  induction k <;> simp only [Int.pow_zero, Int.pow_succ, Int.mul_emod, Int.emod_emod, *]")
	}
	laws := map[string]string{}
	for _, period := range p.periods {
		law := fmt.Sprintf("(k : Nat) : %s ^ k %% %d = %[1]s ^ (k %% %[3]d) %% %[2]d", period.power.Args[0].argument(), period.modulus, period.length)
		if laws[law] == "" {
			laws[law] = s.fresh("period")
			s.have(laws[law]+" "+law,
				fmt.Sprintf("conv => lhs; rw [← Nat.div_add_mod k %d, Nat.pow_add, Nat.pow_mul, Nat.mul_mod, Nat.pow_mod]", period.length),
				"simp")
		}
		lemmas = lists.AppendNew(lemmas, "↓"+laws[law]+" "+period.power.Args[1].argument())
	}
	return lemmas
}

// nameResidue brings in a leaf's residue, and returns the name of the fact that it is that.
func (p *periodic) nameResidue(s *script, leaf *Term, m int) string {
	r := s.fresh("r", "s", "t")
	remainder := func(m int) *Term { return apply(Mod, leaf, small(leaf.Sort, m)) }
	var facts []string
	for _, part := range p.moduli[leaf.String()] {
		if part == m {
			facts = append(facts, fmt.Sprintf("%v = %s", remainder(m), r))
		} else {
			facts = append(facts, fmt.Sprintf("%v = %s %% %d", remainder(part), r, part))
		}
	}
	h, witness := s.fresh("h"+r), remainder(m).String()+", by omega"
	// omega would take longer than all the rest of the proof.
	switch sole := slices.Equal(p.moduli[leaf.String()], []int{m}); {
	case sole && leaf.Sort == Int:
		s.add("obtain ⟨%s, %s⟩ : ∃ %[1]s : Nat, %[3]s := Int.eq_ofNat_of_zero_le (Int.emod_nonneg _ (by decide))", r, h, facts[0])
		s.add("have : %s < %d := Int.ofNat_lt.mp (%s ▸ Int.emod_lt_of_pos _ (by decide))", r, m, h)
		return h
	case sole:
		witness = "_, Nat.mod_lt _ (by decide), rfl"
	case leaf.Sort == Int:
		witness = remainder(m).argument() + ".toNat, by omega"
	}
	s.add("obtain ⟨%s, _, %s⟩ : ∃ %[1]s : Nat, %[1]s < %[3]d ∧ %s := ⟨%s⟩", r, h, m, strings.Join(facts, " ∧ "), witness)
	return h
}
