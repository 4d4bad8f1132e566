package arith

// quickPoints is how many points are tried on every state.
const quickPoints = 40

// trials are the sizes of the boxes in which a counterexample is sought, so that a small one is found first.
var trials = []int{quickPoints, 300, 2000, 15_000}

// quickTrials is how many of those take no more than a few milliseconds.
const quickTrials = 2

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

// Counterexample returns the arguments at which the statement that the target denies is false, with an
// empty one for each hypothesis. It tries real numbers at rational points, and if thorough it
// reaches much further than Lean's evaluation.
func (g Goal) Counterexample(thorough bool) (arguments []string, found bool) {
	if g.Target.Op != Not {
		return nil, false
	}
	var binders, variables []*Term
	var hypotheses []Hypothesis
	statement := g.Target.Args[0]
	for ; statement.is(Forall, Imp); statement = statement.Args[len(statement.Args)-1] {
		binders = append(binders, statement)
		if statement.Op == Imp {
			hypotheses = append(hypotheses, Hypothesis{Claim: statement.Args[0]})
		} else {
			variables = append(variables, &Term{Op: Var, Sort: statement.Sort, Text: statement.Text})
		}
	}
	whole := implication(hypotheses, statement)
	if whole.has(Atom, Unknown, Exists, Forall) {
		return nil, false
	}
	boxes := trials
	if !thorough {
		boxes = trials[:quickTrials]
	}
	for _, points := range boxes {
		at := g.falsePoint(whole, variables, points)
		if at == nil {
			continue
		}
		arguments = make([]string, len(binders))
		for i, binder := range binders {
			if binder.Op == Forall {
				arguments[i] = fraction(binder.Sort, at[binder.Text]).String()
			}
		}
		return arguments, true
	}
	return nil, false
}
