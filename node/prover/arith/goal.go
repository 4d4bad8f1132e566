package arith

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Goal is what Lean read of one proof state.
type Goal struct {
	Hypotheses []Hypothesis `json:"hypotheses"`
	Target     *Term        `json:"target"`
	Names      []string     `json:"names"` // those already taken
}

// Hypothesis is a claim in a goal's context.
type Hypothesis struct {
	Name  string `json:"name"` // empty if source cannot name it
	Claim *Term  `json:"claim"`
}

// Effect is what a Move is expected to do.
type Effect uint8

// The effects of a move.
const (
	Closes     Effect = iota // computed to prove the goal
	MayClose                 // it supplies what a closing tactic is likely to lack
	Simplifies               // it leaves goals that are no harder
	Splits                   // it leaves goals that may be easier
)

// Move is a tactic block for a goal.
type Move struct {
	Kind   string // the method that it comes from
	Effect Effect
	Lines  []string
	Cases  int // at how many points it has Lean evaluate a claim
}

// Computed returns the moves that are worked out directly, the likeliest first.
func (g Goal) Computed() []Move {
	if g.isSettled() {
		return g.moves(identities, quotients, bezout, exactWitnesses, residues, unpacking, shifts, subtractions, exactDivisions, denominators, powers, algebra)
	}
	return g.moves(bezout, residues, unpacking, shifts, powers)
}

// Searches returns the methods that take a search, of up to some tenths of a second,
// and that suit the goal. The likeliest come first.
func (g Goal) Searches() []func() []Move {
	var methods []func(Goal) []Move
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

// Truncates reports whether the goal subtracts natural numbers. Lean's algebra does
// not always see, as ours does, that such a difference is not negative.
func (g Goal) Truncates() bool {
	return len(find(func(t *Term) bool { return isTruncated(t) && t.has(Var, Atom) }, g.claims()...)) > 0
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

func (g Goal) moves(methods ...func(Goal) []Move) []Move {
	var moves []Move
	for _, method := range methods {
		moves = append(moves, method(g)...)
	}
	// The dagger marks a local that source cannot name.
	return slices.DeleteFunc(moves, func(m Move) bool { return strings.Contains(strings.Join(m.Lines, ""), "✝") })
}

func one(kind string, effect Effect, lines ...string) []Move {
	return []Move{{Kind: kind, Effect: effect, Lines: lines}}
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

// script is a tactic block in the making, with names that shadow nothing.
type script struct {
	lines []string
	taken []string
	cases int
}

// closer is the move of a script that proves its goal.
func (s *script) closer(kind string) []Move {
	return []Move{{Kind: kind, Effect: Closes, Lines: s.lines, Cases: s.cases}}
}

func (g Goal) script() *script { return &script{taken: slices.Clone(g.Names)} }

func (s *script) add(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

// have adds a fact, whose proof is a tactic block.
func (s *script) have(header string, proof ...string) {
	if len(proof) == 1 {
		s.add("have %s := by %s", header, proof[0])
		return
	}
	s.add("have %s := by", header)
	for _, line := range proof {
		s.add("  %s", line)
	}
}

// fresh returns the first of the names that is free, or else the first with a number.
func (s *script) fresh(names ...string) string {
	for i := 1; ; i++ {
		if at := slices.IndexFunc(names, func(name string) bool { return !slices.Contains(s.taken, name) }); at >= 0 {
			s.taken = append(s.taken, names[at])
			return names[at]
		}
		names = append(names, names[0]+strconv.Itoa(i))
	}
}
