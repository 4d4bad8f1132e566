package arith

import "github.com/qedmesh/qedmesh/internal/prover/mathlib"

// evaluation settles a goal by a claim about fractions that has no variables: a true target, or a false hypothesis.
func evaluation(g Goal) []result {
	truth := func(c *Term) truth {
		if !c.contains(isFractional) || !g.canEvaluate(c) || c.has(Var, Atom) || c.Definition != "" {
			return undecided
		}
		return point(nil).truth(c)
	}
	if truth(g.Target) == yes {
		return one("evaluation", Closes, evaluated{g.Target})
	}
	for _, h := range g.Hypotheses {
		if h.Name != "" && truth(h.Claim) == no {
			return one("evaluation", Closes, falseHypothesis{h})
		}
	}
	return nil
}

// evaluated is the certificate of a claim that Go found true by working it out.
type evaluated struct{ claim *Term }

func (c evaluated) write(s *script) {
	switch {
	case !c.claim.contains(isFractional):
		s.add("decide")
	case s.mathlib:
		s.need(mathlib.NormNum)
		s.add("norm_num")
	case isComputable(c.claim):
		s.add("decide +kernel")
	default:
		s.add("grind")
	}
}

// falseHypothesis is one that Go found false by working it out.
type falseHypothesis struct{ Hypothesis }

func (c falseHypothesis) write(s *script) {
	if s.mathlib {
		s.need(mathlib.NormNumAt)
		s.add("norm_num at %s", c.Name)
	} else {
		s.add("exact absurd %s (by %s)", c.Name, s.inline(evaluated{c.Claim}))
	}
}
