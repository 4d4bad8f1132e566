package arith

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/lists"
	"github.com/qedmesh/qedmesh/internal/prover/mathlib"
)

// certificate is what a method has worked out about a goal, such as the squares of
// which an inequality is a sum.
type certificate interface {
	// write adds the tactics that put it to use: Mathlib's if the script wants them
	// and they can do it, and otherwise core Lean's.
	write(s *script)
}

// lemma is a claim with its certificate.
type lemma struct {
	claim *Term
	proof certificate // nil if the tactics that follow need not be told the claim
}

func (l lemma) write(s *script) {
	if l.proof != nil {
		s.have(": "+l.claim.String(), s.block(l.proof)...)
	}
}

// lemmas become hypotheses.
type lemmas []lemma

func (all lemmas) write(s *script) {
	for _, l := range all {
		l.write(s)
	}
}

// result is a certificate, with the method that found it and what it does for the goal.
type result struct {
	kind        string
	effect      Effect
	certificate certificate
}

func one(kind string, effect Effect, c certificate) []result { return []result{{kind, effect, c}} }

// Effect is what a Move is expected to do.
type Effect uint8

// The effects of a move.
const (
	Closes     Effect = iota // computed to prove the goal
	MayClose                 // it supplies what a closing tactic is likely to lack
	Simplifies               // it leaves goals that are no harder
	Splits                   // it leaves goals that may be easier
)

// Move is one certificate, written as tactics in up to two ways.
type Move struct {
	Kind   string // the method that it comes from
	Effect Effect
	// Core needs only Lean itself. It is nil for what only Mathlib can do.
	Core *Tactics
	// Mathlib is nil if the goal's file lacks Mathlib, or if that would add nothing.
	Mathlib *Tactics
}

// Tactics is a tactic block.
type Tactics struct {
	Lines []string
	Cases int            // at how many points it has Lean evaluate a claim
	Needs []mathlib.Move // whose self-checks must pass
}

// move writes a result down, and reports whether that is possible in any way.
func (g Goal) move(r result) (Move, bool) {
	written := func(withMathlib bool) *Tactics {
		s := &script{names: g.names(), mathlib: withMathlib}
		r.certificate.write(s)
		// The dagger marks a local that source cannot name.
		if len(s.Needs) > 0 != withMathlib || strings.Contains(strings.Join(s.Lines, ""), "✝") {
			return nil
		}
		return &s.Tactics
	}
	m := Move{Kind: r.kind, Effect: r.effect, Core: written(false)}
	if g.Mathlib {
		m.Mathlib = written(true)
	}
	return m, m.Core != nil || m.Mathlib != nil
}

// script is a tactic block in the making.
type script struct {
	Tactics
	*names
	mathlib bool // it should use Mathlib's tactics
}

func (s *script) add(format string, args ...any) {
	s.Lines = append(s.Lines, fmt.Sprintf(format, args...))
}

// need notes that the script uses Mathlib. One that was not meant to is thrown away.
func (s *script) need(moves ...mathlib.Move) {
	s.Needs = lists.AppendNew(s.Needs, moves...)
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

// locals returns a local for each hypothesis, and adds one for each whose name is a larger term.
func (s *script) locals(hypotheses []Hypothesis) []string {
	var locals []string
	for _, h := range hypotheses {
		name := h.Name
		if strings.ContainsAny(name, ". ") {
			name = s.fresh("h")
			s.add("have %s := %s", name, h.Name)
		}
		locals = append(locals, name)
	}
	return locals
}

// block returns the tactics of a certificate that proves a part of the script.
func (s *script) block(c certificate) []string {
	inner := &script{names: &names{slices.Clone(s.taken)}, mathlib: s.mathlib}
	c.write(inner)
	s.need(inner.Needs...)
	return inner.Lines
}

// inline is block for a certificate whose tactics fit in one line.
func (s *script) inline(c certificate) string { return strings.Join(s.block(c), "; ") }

// names hands out names that shadow nothing.
type names struct{ taken []string }

func (g Goal) names() *names { return &names{slices.Clone(g.Names)} }

// fresh returns the first of the wanted names that is free, or else the first with a number.
func (n *names) fresh(wanted ...string) string {
	for i := 1; ; i++ {
		at := slices.IndexFunc(wanted, func(name string) bool { return !slices.Contains(n.taken, name) })
		if at >= 0 {
			n.taken = append(n.taken, wanted[at])
			return wanted[at]
		}
		wanted = append(wanted, wanted[0]+strconv.Itoa(i))
	}
}
