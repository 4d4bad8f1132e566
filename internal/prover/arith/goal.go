package arith

import (
	"slices"
	"strings"
)

// Goal is what Lean read of one proof state.
type Goal struct {
	Hypotheses []Hypothesis `json:"hypotheses"`
	Target     *Term        `json:"target"`
	Names      []string     `json:"names"` // those already taken
	// Fields are the sorts other than Rat that contain the rational numbers, such as ℝ and ℂ.
	Fields []Sort `json:"fields"`
	// Mathlib says that the goal's file imports some of that.
	Mathlib bool `json:"-"`
}

// Hypothesis is a claim in a goal's context.
type Hypothesis struct {
	Name  string `json:"name"` // empty if source cannot name it
	Claim *Term  `json:"claim"`
}

// isWhole reports whether the name is that of a local, and not of a part of one.
func (h Hypothesis) isWhole() bool { return h.Name != "" && !strings.Contains(h.Name, ".") }

// Computed returns the moves that are worked out directly, the likeliest first.
func (g Goal) Computed() []Move {
	if g.isSettled() {
		return g.moves(evaluation, signs, identities, fractions, quotients, bezout, exactWitnesses, residues, unpacking, piecewise, roots,
			shifts, subtractions, exactDivisions, denominators, powers, algebra)
	}
	return g.moves(bezout, residues, unpacking, roots, shifts, powers)
}

// Searches returns the methods that take a search, of up to some tenths of a second,
// and that suit the goal. The likeliest come first.
func (g Goal) Searches() []func() []Move {
	var methods []func(Goal) []result
	switch {
	case g.Target.Op == Exists:
		methods = append(methods, smallWitnesses)
	case g.Target.Op == Unknown:
	case g.IsNonlinear() && g.isSettled():
		methods = append(methods, obstructions, inequalities, enumeration)
	case len(g.facts()) > 0:
		methods = append(methods, enumeration)
	}
	searches := make([]func() []Move, len(methods))
	for i, method := range methods {
		searches[i] = func() []Move { return g.moves(method) }
	}
	return searches
}

// IsNonlinear reports whether the goal is beyond linear arithmetic in one sort.
func (g Goal) IsNonlinear() bool { return slices.ContainsFunc(g.claims(), isNonlinear) }

// IsComputable reports whether Lean can evaluate the target's numbers, as it cannot real ones.
func (g Goal) IsComputable() bool { return isComputable(g.Target) }

func (g Goal) isField(sort Sort) bool { return sort == Rat || slices.Contains(g.Fields, sort) }

// Truncates reports whether the goal subtracts natural numbers. Lean's algebra does
// not always see, as ours does, that such a difference is not negative.
func (g Goal) Truncates() bool {
	return len(find(func(t *Term) bool { return isTruncated(t) && t.isSymbolic() }, g.claims()...)) > 0
}

// isSettled reports whether algebra could be enough for an equation. It is not while the
// target has an atom of which nothing is known, such as a sum that is yet to be unfolded.
func (g Goal) isSettled() bool {
	if g.Target.Op != Eq {
		return true
	}
	return !slices.ContainsFunc(find(func(t *Term) bool { return t.Op == Atom }, g.Target), func(atom *Term) bool {
		holds := func(t *Term) bool { return t.contains(func(part *Term) bool { return part.Text == atom.Text }) }
		return !slices.ContainsFunc(claimsOf(g.Hypotheses), holds) && (!holds(g.Target.Args[0]) || !holds(g.Target.Args[1]))
	})
}

func (g Goal) moves(methods ...func(Goal) []result) []Move {
	var moves []Move
	for _, method := range methods {
		for _, r := range method(g) {
			if m, ok := g.move(r); ok {
				moves = append(moves, m)
			}
		}
	}
	return moves
}

// facts are the hypotheses that are about numbers, with conjunctions taken apart.
// Their names are terms, such as h.1.
func (g Goal) facts() []Hypothesis {
	var facts []Hypothesis
	var add func(name string, c *Term)
	add = func(name string, c *Term) {
		switch {
		case c.Op == And && name == "":
			add("", c.Args[0])
			add("", c.Args[1])
		case c.Op == And:
			add(name+".1", c.Args[0])
			add(name+".2", c.Args[1])
		case c.Op != Unknown:
			facts = append(facts, Hypothesis{name, c})
		}
	}
	for _, h := range g.Hypotheses {
		add(h.Name, h.Claim)
	}
	return facts
}

// claims are the hypotheses and the target.
func (g Goal) claims() []*Term { return append(claimsOf(g.Hypotheses), g.Target) }

// numericClaims are the facts and the target.
func (g Goal) numericClaims() []*Term { return append(claimsOf(g.facts()), g.Target) }

// places are the hypotheses and the target, each by the name that `at` takes.
func (g Goal) places() []Hypothesis {
	return append(slices.Clone(g.Hypotheses), Hypothesis{turnstile, g.Target})
}

func claimsOf(hypotheses []Hypothesis) []*Term {
	claims := make([]*Term, len(hypotheses))
	for i, h := range hypotheses {
		claims[i] = h.Claim
	}
	return claims
}

func implication(premises []Hypothesis, conclusion *Term) *Term {
	for _, premise := range slices.Backward(premises) {
		conclusion = claim(Imp, premise.Claim, conclusion)
	}
	return conclusion
}

func (g Goal) assumes(c *Term) bool {
	return slices.ContainsFunc(g.facts(), func(h Hypothesis) bool { return h.Claim.Op == c.Op && h.Claim.String() == c.String() })
}

// assuming returns the goal with one more hypothesis, which has no name.
func (g Goal) assuming(c *Term) Goal {
	g.Hypotheses = append(slices.Clone(g.Hypotheses), Hypothesis{Claim: c})
	return g
}
