package prover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
)

// The search for an invariant waits until moves have had invariantAfter, and runs the loop for at most invariantEffort.
const invariantAfter, invariantEffort = 400 * ms, 300 * ms

// loop is a goal about the result of a loop, as source.
type loop struct {
	eval.Loop
	Binders []string `json:"binders"` // of the state
	Initial []string `json:"initial"` // the state in the goal
	Call    string   `json:"call"`    // of the loop in any state
	Claim   string   `json:"claim"`   // the goal, with that call
	Guesses []string `json:"guesses"`
	// Opened names the definitions that lie between the goal and the loop, and Definitions the others that it rests on.
	Opened      []string `json:"opened"`
	Definitions []string `json:"definitions"`
}

// byInvariant proves the goal for every state of its loop in which a guessed invariant holds.
func byInvariant(ctx context.Context, root *goal) (proposal, error) {
	if len(root.Definitions) == 0 {
		return proposal{}, nil
	}
	var l *loop
	var machine eval.Machine
	if err := root.ask(ctx, askLoop, &l); l == nil || err != nil || machine.Load(l.Statement.Code) != nil {
		return proposal{}, err
	}
	s := root.search
	invariants := machine.Invariants(l.Loop, eval.StepsIn(min(invariantEffort, s.budget/8)))
	if err := s.session.Charge(machine.Spent().Duration()); err != nil {
		return proposal{}, err
	}
	if len(invariants) > 1 { // the second try adds only bounds, as more quantifiers drown Lean's tactics
		invariants[1] = slices.DeleteFunc(invariants[1], func(i int) bool {
			return !slices.Contains(invariants[0], i) && (i >= len(l.Guesses) || strings.HasPrefix(l.Guesses[i], "∀"))
		})
	}
	for _, invariant := range slices.CompactFunc(invariants, slices.Equal) {
		text, err := follower{s}.plan(ctx, l.plan(invariant, newNamer(root.Names)))
		if text != "" || err != nil {
			return whole(text), err
		}
	}
	return proposal{}, nil
}

func (l loop) plan(invariant []int, names namer) lemma.Plan {
	name := names.fresh(strings.Trim(l.Function[strings.LastIndex(l.Function, ".")+1:], "«»") + "_spec")
	signature, use := slices.Clone(l.Binders), name
	for _, i := range invariant {
		if i < len(l.Guesses) {
			signature = append(signature, fmt.Sprintf("(%s : %s)", names.fresh("h"), l.Guesses[i]))
		}
	}
	for _, value := range l.Initial {
		if strings.Contains(value, " ") {
			value = "(" + value + ")"
		}
		use += " " + value
	}
	with := func(tactic string, facts ...string) string {
		return move{head: parseHead(tactic), facts: facts}.tactic()
	}
	all := slices.Concat(l.Opened, l.Definitions)
	ih := names.fresh("ih")
	round := lemma.Step{Closers: []string{
		with("grind +lax", l.Definitions...),
		fmt.Sprintf("next %s => apply %[1]s <;> %s", ih, with("grind +lax", l.Definitions...)),
		with("simp_all", l.Definitions...) + " <;> grind",
	}}
	return lemma.Plan{
		Lemmas: []lemma.Lemma{{
			Name: name, Signature: strings.Join(append(signature, ":", l.Claim), " "),
			Proof: lemma.Step{Tactic: "fun_induction " + l.Call, Each: &round},
		}},
		Proof: lemma.Step{
			Closers: []string{"apply " + name + " <;> simp", "apply " + name + " <;> simp +decide", "apply " + name + " <;> " + with("grind +lax", l.Definitions...)},
			Tactic:  "replace " + name + " := " + use,
			Cases:   []lemma.Step{{Closers: []string{with("grind +lax", all...), with("simp_all", all...)}}},
		},
	}
}
