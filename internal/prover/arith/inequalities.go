package arith

import (
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// ordering is a cone, with what it takes to write a certificate down.
type ordering struct {
	cone
	names  *names
	sort   Sort   // Int, or the one other that the goal uses
	denial string // the name for what a target of the form ¬p denies
}

// inequality is the certificate of one: columns that add up to zero although they must be positive.
type inequality struct {
	*ordering
	sum []column
}

// antisymmetry proves an equation by its two halves.
type antisymmetry struct {
	claims []*Term
	proofs []inequality
}

// halves returns the two inequalities of an equation, and any other claim as it is.
func halves(c *Term) []*Term {
	if c.Op != Eq {
		return []*Term{c}
	}
	return []*Term{claim(Le, c.Args...), claim(Le, c.Args[1], c.Args[0])}
}

// inequalities proves a nonlinear inequality, or an equation as two of them.
func inequalities(g Goal) []result {
	if g.Target.Op != Eq {
		if proof, ok := g.inequality(g.Target, triples); ok {
			return one("inequality", Closes, proof)
		}
		return nil
	}
	if !slices.ContainsFunc(g.facts(), func(h Hypothesis) bool { return h.Claim.is(Le, Lt) || isNonlinear(h.Claim) }) {
		return nil
	}
	both := antisymmetry{claims: halves(g.Target)}
	for _, half := range both.claims {
		proof, ok := g.inequality(half, products)
		if !ok {
			return nil
		}
		both.proofs = append(both.proofs, proof)
	}
	if !slices.ContainsFunc(both.proofs, inequality.needsFacts) {
		return nil
	}
	return one("inequality", Closes, both)
}

func (c antisymmetry) write(s *script) {
	if s.mathlib && c.proofs[0].suitsLinarith() && c.proofs[1].suitsLinarith() {
		s.writeLinarith(c.proofs...)
		return
	}
	for i, proof := range c.proofs {
		if proof.needsFacts() {
			lemma{c.claims[i], proof}.write(s)
		}
	}
	s.add("grind")
}

// isNonlinear reports whether a claim is beyond linear arithmetic in one sort.
func isNonlinear(c *Term) bool {
	return c.contains(func(t *Term) bool {
		return t.Op == Mul && t.Args[0].isSymbolic() && t.Args[1].isSymbolic() ||
			t.is(Pow, Inv) && t.isSymbolic() || t.Op == Div && t.Args[1].isSymbolic() || t.Op == Cast && t.Sort != Int || t.Op == Sqrt
	})
}

// inequality looks for a certificate of the target from the goal's hypotheses.
func (g Goal) inequality(target *Term, limit depth) (inequality, bool) {
	o := g.ordering(target)
	sum := o.contradiction(limit)
	return inequality{o, sum}, sum != nil
}

// used returns the premises in the sum, each after those that it rests on.
func (c inequality) used() []*premise {
	var used []*premise
	var visit func(p *premise)
	visit = func(p *premise) {
		for _, below := range p.restsOn {
			visit(below)
		}
		used = lists.AppendNew(used, p)
	}
	for _, column := range c.sum {
		for _, p := range column.premises() {
			visit(p)
		}
	}
	return used
}

// facts returns the tactics that state what `grind` would not find, and whether they need the target denied.
func (c inequality) facts() (lines []string, denies bool) {
	for _, p := range c.used() {
		reasons := append(c.inverseLemma(p), c.lift(p)...)
		lines, denies = lists.AppendNew(lines, reasons...), denies || p.denial && len(reasons) > 0
	}
	for _, column := range c.sum {
		if hint := c.hint(column); hint != "" {
			lines = lists.AppendNew(lines, hint)
			denies = denies || slices.ContainsFunc(column.premises(), func(p *premise) bool { return p.denial })
		}
	}
	return lines, denies
}

func (c inequality) needsFacts() bool {
	lines, _ := c.facts()
	return len(lines) > 0
}

func (c inequality) write(s *script) {
	if s.mathlib && c.suitsLinarith() {
		s.writeLinarith(c)
		return
	}
	lines, denies := c.facts()
	switch {
	case denies && c.denial != "":
		s.add("intro %s", c.denial)
	case denies:
		s.add("false_or_by_contra")
	}
	s.Lines = append(append(s.Lines, lines...), "grind")
}

// ordering gathers what is known if the target is false.
func (g Goal) ordering(target *Term) *ordering {
	o := &ordering{cone: cone{ring: newRing()}, names: g.names(), sort: Int}
	facts := g.facts()
	claims := append(claimsOf(facts), target)
	if other := find(isFractional, claims...); len(other) > 0 {
		o.sort = other[0].Sort
	}
	if target.Op == Not {
		o.denial = o.names.fresh("h")
		o.assume(Hypothesis{o.denial, target.Args[0]}, true)
	} else {
		o.assume(Hypothesis{Claim: claim(Not, target)}, true)
	}
	for _, h := range facts {
		o.assume(h, false)
	}
	all := divisors(claims...)
	for _, d := range all {
		o.polynomial(d)
	}
	for _, atom := range slices.Clone(o.atoms) {
		if atom.Sort == Nat {
			o.premises = append(o.premises, &premise{value: o.polynomial(atom), sort: Nat})
		}
	}
	for _, d := range all {
		o.invert(d)
	}
	return o
}

func (o *ordering) assume(h Hypothesis, denial bool) {
	c := h.Claim
	if c.Op == Not && c.Args[0].is(Le, Lt) {
		c = claim(map[Op]Op{Le: Lt, Lt: Le}[c.Args[0].Op], c.Args[0].Args[1], c.Args[0].Args[0])
	}
	if !c.is(Eq, Le, Lt) || !c.Args[0].Sort.integral() && c.Args[0].Sort != o.sort {
		return
	}
	p := premise{value: o.difference(c), strict: c.Op == Lt, sort: c.Args[0].Sort, denial: denial, claim: h.Claim, name: h.Name}
	if p.strict && p.sort.integral() {
		p.value, p.strict = p.value.minus(scalar(1)), false
	}
	switch {
	case c.Op != Eq:
		p.value = p.value.primitive()
		o.premises = append(o.premises, &p)
	case p.sort == o.sort || o.sort == Int:
		o.equations = append(o.equations, &equation{p})
	}
}

// invert adds what is known of the inverse of d, if d is plainly positive.
func (o *ordering) invert(d *Term) {
	denied := o.cone
	denial := &premise{value: o.polynomial(d).negated()}
	denied.premises = append(slices.Clone(o.premises), denial)
	sum := denied.contradiction(linear)
	var restsOn []*premise
	for _, c := range sum {
		restsOn = append(restsOn, c.factors...)
	}
	at := slices.Index(restsOn, denial)
	if at < 0 || d.Sort != o.sort {
		return
	}
	restsOn = slices.Delete(restsOn, at, at+1)
	inverse, zero := apply(Inv, d), small(d.Sort, 0)
	signed := premise{value: o.polynomial(inverse), strict: true, sort: d.Sort, claim: claim(Lt, zero, inverse), inverse: true,
		restsOn: restsOn, denial: slices.ContainsFunc(restsOn, func(p *premise) bool { return p.denial })}
	cancels := signed
	cancels.name, cancels.claim = o.names.fresh("hinv"), claim(Eq, apply(Mul, d, inverse), small(d.Sort, 1))
	cancels.value = o.difference(cancels.claim)
	o.premises, o.equations = append(o.premises, &signed), append(o.equations, &equation{cancels})
}

// inverseLemma states a premise in core Lean, if it is one about an inverse.
func (o *ordering) inverseLemma(p *premise) []string {
	switch {
	case !p.inverse:
		return nil
	case p.claim.Op == Eq:
		return []string{fmt.Sprintf("have %s : %v := Lean.Grind.Field.mul_inv_cancel (by grind)", p.name, p.claim)}
	}
	return []string{fmt.Sprintf("have : %v := %s.mpr (by grind)", p.claim, o.lemma("inv_pos"))}
}

// lemma names one about ordered rings, in the sort's own namespace where Lean has it there.
func (o *ordering) lemma(name string) string {
	switch {
	case o.sort == Int || o.sort == Rat && name != "sq_nonneg":
		return string(o.sort) + "." + name
	case name == "inv_pos":
		return "Lean.Grind.Field.IsOrdered.inv_pos_iff"
	}
	return "Lean.Grind.OrderedRing." + name
}

// lift restates a premise about integers in the field.
func (o *ordering) lift(p *premise) []string {
	if o.sort == Int || !p.sort.integral() {
		return nil
	}
	larger, smaller := p.value.signs()
	in := func(sort Sort) *Term { return claim(Le, o.term(smaller, sort), o.term(larger, sort)) }
	return []string{fmt.Sprintf("have : %v := by exact_mod_cast (by %s : %v)", in(o.sort), linearTactic(p.value), in(p.sort))}
}

func linearTactic(p polynomial) string {
	if p.degree() > 1 {
		return "grind"
	}
	return "omega"
}

// hint states a column that linear arithmetic would not find by itself.
func (o *ordering) hint(c column) string {
	if c.multiple != "" {
		return fmt.Sprintf("have := congrArg (· * %s) %s", o.product(rational(1), c.multiple, c.equation.sort).within(raising), c.equation.name)
	}
	if len(c.factors) == 0 || len(c.factors) == 1 && c.factors[0].root == nil {
		return ""
	}
	relation, multiply := Le, o.lemma("mul_nonneg")
	if c.strict() {
		relation, multiply = Lt, o.lemma("mul_pos")
	}
	var product *Term
	var proof string
	for _, p := range c.factors {
		factor, reason := o.term(p.value, o.sort), "by grind"
		switch {
		case p.root != nil && o.sort == Int:
			factor, reason = apply(Pow, o.term(p.root, Int), small(Nat, 2)), o.lemma("sq_nonneg")+" _"
		case p.root != nil:
			factor, reason = apply(Pow, o.term(p.root, o.sort), small(Nat, 2)), o.lemma("sq_nonneg")
		case o.sort == Int:
			reason = "by " + linearTactic(p.value)
		}
		if product == nil {
			product, proof = factor, reason
		} else {
			product, proof = apply(Mul, product, factor), fmt.Sprintf("%s (%s) (%s)", multiply, proof, reason)
		}
	}
	return fmt.Sprintf("have : %v := %s", claim(relation, small(o.sort, 0), product), proof)
}
