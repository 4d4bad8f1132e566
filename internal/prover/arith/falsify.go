package arith

// quickPoints is how many points are tried on every state.
const quickPoints = 40

// canEvaluate reports whether the numbers in a claim behave as the rationals do. In another ring, 1 + 1 may be 0.
func (g Goal) canEvaluate(c *Term) bool {
	return !c.contains(func(t *Term) bool { return isFractional(t) && !g.isField(t.Sort) })
}

// falsePoint returns values of the variables at which a claim is false, or nil.
func (g Goal) falsePoint(c *Term, variables []*Term, points int) point {
	if !g.canEvaluate(c) {
		return nil
	}
	if at := (point{}); !at.everywhere(g.around(variables, points), func() bool { return at.truth(c) != no }) {
		return at
	}
	return nil
}

// IsFalse reports whether the goal fails at some small values of its variables.
func (g Goal) IsFalse() bool {
	whole := implication(g.Hypotheses, g.Target)
	return g.falsePoint(whole, find(func(t *Term) bool { return t.Op == Var }, whole), quickPoints) != nil
}
