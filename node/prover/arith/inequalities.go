package arith

import (
	"fmt"
	"slices"
)

// ordering is a cone, with what it takes to write a certificate down.
type ordering struct {
	cone
	script *script
	sort   Sort // Int, or the one other that the goal uses
}

// inequalities proves a nonlinear inequality, or an equation as two of them.
func inequalities(g Goal) []Move {
	t := g.Target
	if t.Op != Eq {
		if proof := g.inequality(t, triples); proof != nil {
			return one("inequality", Closes, proof...)
		}
		return nil
	}
	if !slices.ContainsFunc(g.facts(), func(h Hypothesis) bool { return h.Claim.is(Le, Lt) || isNonlinear(h.Claim) }) {
		return nil
	}
	s := g.script()
	for _, half := range []*Term{claim(Le, t.Args...), claim(Le, t.Args[1], t.Args[0])} {
		proof := g.inequality(half, products)
		if len(proof) == 0 {
			return nil
		}
		if len(proof) > 1 {
			s.have(": "+half.String(), proof...)
		}
	}
	if len(s.lines) == 0 {
		return nil
	}
	return one("inequality", Closes, append(s.lines, "grind")...)
}

// isNonlinear reports whether a claim is beyond linear arithmetic in one sort.
func isNonlinear(c *Term) bool {
	return c.contains(func(t *Term) bool {
		return t.Op == Mul && t.Args[0].has(Var, Atom) && t.Args[1].has(Var, Atom) ||
			t.is(Pow, Inv) && t.has(Var, Atom) || t.Op == Div && t.Args[1].has(Var, Atom) || t.Op == Cast && t.Sort != Int
	})
}

// inequality returns a proof of the target from the goal's hypotheses, or nil.
func (g Goal) inequality(target *Term, limit depth) []string {
	o := g.ordering(target)
	sum := o.contradiction(limit)
	if sum == nil {
		return nil
	}
	var hints []string
	denies := false
	var state func(p *premise)
	state = func(p *premise) {
		for _, below := range p.restsOn {
			state(below)
		}
		for _, reason := range append(slices.Clone(p.reasons), o.lift(p)...) {
			if denies = denies || p.denial; !slices.Contains(hints, reason) {
				hints = append(hints, reason)
			}
		}
	}
	var multiplied []string
	for _, c := range sum {
		factors := c.factors
		if c.equation != nil {
			factors = []*premise{&c.equation.premise}
		}
		for _, factor := range factors {
			state(factor)
		}
		if hint := o.hint(c); hint != "" && !slices.Contains(multiplied, hint) {
			multiplied = append(multiplied, hint)
			denies = denies || slices.ContainsFunc(factors, func(p *premise) bool { return p.denial })
		}
	}
	var opening []string
	if denies {
		opening = o.script.lines
	}
	return slices.Concat(opening, hints, multiplied, []string{"grind"})
}

// ordering gathers what is known if the target is false.
func (g Goal) ordering(target *Term) *ordering {
	o := &ordering{cone: cone{ring: newRing()}, script: g.script(), sort: Int}
	facts := g.facts()
	claims := append(claimsOf(facts), target)
	if other := find(func(t *Term) bool { return t.Sort != "" && !t.Sort.integral() }, claims...); len(other) > 0 {
		o.sort = other[0].Sort
	}
	if target.Op == Not {
		h := o.script.fresh("h")
		o.script.add("intro %s", h)
		o.assume(Hypothesis{h, target.Args[0]}, true)
	} else {
		o.script.add("false_or_by_contra")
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
	p := premise{value: o.difference(c), strict: c.Op == Lt, sort: c.Args[0].Sort, denial: denial}
	if p.strict && p.sort.integral() {
		p.value, p.strict = p.value.minus(scalar(1)), false
	}
	switch {
	case c.Op != Eq:
		p.value = p.value.primitive()
		o.premises = append(o.premises, &p)
	case p.sort == o.sort || o.sort == Int:
		o.equations = append(o.equations, &equation{p, h.Name})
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
	positive := premise{value: o.polynomial(inverse), strict: true, sort: d.Sort, restsOn: restsOn,
		denial: slices.ContainsFunc(restsOn, func(p *premise) bool { return p.denial })}
	cancels, name, product := positive, o.script.fresh("hinv"), claim(Eq, apply(Mul, d, inverse), small(d.Sort, 1))
	positive.reasons = []string{fmt.Sprintf("have : %v := %s.mpr (by grind)", claim(Lt, zero, inverse), o.lemma("inv_pos"))}
	cancels.reasons = []string{fmt.Sprintf("have %s : %v := Lean.Grind.Field.mul_inv_cancel (by grind)", name, product)}
	cancels.value = o.difference(product)
	o.premises, o.equations = append(o.premises, &positive), append(o.equations, &equation{cancels, name})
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
