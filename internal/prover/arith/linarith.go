package arith

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// fewFacts is the most that are given to `nlinarith` when `linarith` would do: it multiplies every pair of them.
const fewFacts = 6

// suitsLinarith reports whether Mathlib's linear arithmetic can be given the certificate.
// It reads fewer terms than we do, and only `nlinarith` itself can multiply by the target's denial, once.
func (c inequality) suitsLinarith() bool {
	for _, column := range c.sum {
		if len(column.factors) > 2 && len(c.nameable(column.factors)) < len(column.factors)-1 {
			return false
		}
	}
	if slices.ContainsFunc(c.used(), func(p *premise) bool { return c.isHidden(p) && (p.inverse || len(c.lift(p)) > 0) }) {
		return false
	}
	splitsPower := func(t *Term) bool { return t.Op == Pow && t.Args[1].Op == Add && t.Args[1].isSymbolic() }
	if slices.ContainsFunc(c.places(), func(h Hypothesis) bool { return c.subtractsNaturals(h.Claim) || h.Claim.contains(splitsPower) }) {
		return false
	}
	// Turning divisions into products would change such an atom.
	return !c.divides() || !slices.ContainsFunc(c.atoms, func(atom *Term) bool { return strings.Contains(atom.String(), "/") })
}

// isHidden reports whether a premise comes from a denial of the target that has no name.
func (o *ordering) isHidden(p *premise) bool { return p.denial && o.denial == "" }

func (o *ordering) nameable(factors []*premise) []*premise {
	return slices.DeleteFunc(slices.Clone(factors), o.isHidden)
}

// places returns the claims that the certificate takes from the goal.
func (c inequality) places() []Hypothesis {
	var places []Hypothesis
	for _, p := range c.used() {
		switch {
		case p.claim == nil || p.inverse:
		case c.isHidden(p):
			places = append(places, Hypothesis{turnstile, p.claim})
		default:
			places = append(places, Hypothesis{p.name, p.claim})
		}
	}
	return places
}

// divides reports whether the certificate reads x / y as x * y⁻¹, where `linarith` sees an atom.
func (c inequality) divides() bool {
	return slices.ContainsFunc(c.places(), func(h Hypothesis) bool {
		return h.Claim.contains(func(t *Term) bool { return t.Op == Div && !t.Sort.integral() && t.Args[1].isSymbolic() })
	})
}

// writeLinarith adds one call of `linarith` or `nlinarith` that finds the contradictions of all the certificates.
func (s *script) writeLinarith(all ...inequality) {
	var places []Hypothesis
	var facts, hints []string
	multiplies := false
	for _, c := range all {
		places = append(places, c.places()...)
		for _, p := range c.used() {
			facts = lists.AppendNew(facts, c.lift(p)...)
			if p.inverse {
				s.need(mathlib.Inverses)
				facts = lists.AppendNew(facts, inverseFact(p))
			}
		}
		for _, column := range c.sum {
			hints = lists.AppendNew(hints, c.linarithHint(column)...)
			multiplies = multiplies || len(column.factors) > 1 && slices.ContainsFunc(column.factors, c.isHidden)
		}
	}
	first := all[0]
	if first.denial != "" {
		s.add("intro %s", first.denial)
	}
	s.pushCasts(places)
	s.Lines = append(s.Lines, facts...)
	if slices.ContainsFunc(all, inequality.divides) {
		s.need(mathlib.Inverses)
		s.add("simp only [div_eq_mul_inv] at *")
	}
	tactic := mathlib.Linarith
	if multiplies || len(hints) > 0 && len(hints)+len(first.premises)+len(first.equations) <= fewFacts {
		tactic = mathlib.Nlinarith
	}
	s.need(mathlib.Linarith, tactic)
	if len(hints) == 0 {
		s.add("%s", tactic)
	} else {
		s.add("%s [%s]", tactic, strings.Join(hints, ", "))
	}
}

func inverseFact(p *premise) string {
	if p.claim.Op == Eq {
		return fmt.Sprintf("have %s : %v := mul_inv_cancel₀ (ne_of_gt (by linarith))", p.name, pushCasts(p.claim))
	}
	return fmt.Sprintf("have : %v := inv_pos.2 (by linarith)", pushCasts(p.claim))
}

// linarithHint returns the proof of a column, less the denial in it, unless that is a hypothesis already.
func (o *ordering) linarithHint(c column) []string {
	if c.multiple != "" {
		factor := pushCasts(o.product(rational(1), c.multiple, c.equation.sort))
		return []string{fmt.Sprintf("congrArg (· * %s) %s", factor.within(raising), c.equation.name)}
	}
	factors := o.nameable(c.factors)
	if len(factors) == 0 || len(factors) == 1 && factors[0].root == nil {
		return nil
	}
	strict := column{factors: factors}.strict()
	multiply := "mul_nonneg"
	if strict {
		multiply = "mul_pos"
	}
	proof := o.signProof(factors[0], strict)
	for _, p := range factors[1:] {
		proof = multiply + " " + asArgument(proof) + " " + asArgument(o.signProof(p, strict))
	}
	return []string{proof}
}

// signProof is a term that proves that a premise is positive, or else that it is not negative.
func (o *ordering) signProof(p *premise, strict bool) string {
	if p.root != nil {
		return "sq_nonneg " + pushCasts(o.term(p.root, o.sort)).argument()
	}
	// Between integers, a < b is used as a + 1 ≤ b.
	if p.name == "" || p.sort != o.sort || !p.claim.is(Le, Lt) || p.claim.Op == Lt && !p.strict {
		relation, tactic := Le, "linarith"
		if strict {
			relation = Lt
		}
		if o.sort == Int && p.value.degree() <= 1 {
			tactic = "omega"
		}
		return fmt.Sprintf("(by %s : %v)", tactic, pushCasts(claim(relation, small(o.sort, 0), o.term(p.value, o.sort))))
	}
	proof := p.name
	if p.strict && !strict {
		proof += ".le"
	}
	switch {
	case p.claim.Args[0].Text == "0":
		return proof
	case strict:
		return "sub_pos.2 " + proof
	}
	return "sub_nonneg.2 " + proof
}

func asArgument(proof string) string {
	if !strings.Contains(proof, " ") || strings.HasPrefix(proof, "(by ") {
		return proof
	}
	return "(" + proof + ")"
}
