package prover

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
)

// invariantEffort is the longest that a loop is run for.
const invariantEffort = 300 * ms

// loop is a goal about the result of a loop, as source.
type loop struct {
	eval.Loop
	Binders []string `json:"binders"` // of the state, and of the entries that it has been through
	State   []string `json:"state"`
	Initial []string `json:"initial"` // the state in the goal
	Call    string   `json:"call"`    // of the loop in any state
	Claim   string   `json:"claim"`   // the goal, with that call
	Guesses []string `json:"guesses"`
	// Walk names, if the loop goes through a list, the entries so far, the next one, and the rest. Step then unfolds one round.
	Walk  []string `json:"walk"`
	Step  string   `json:"step"`
	Whole string   `json:"whole"` // the function that makes that list, if any
	// Branches are the conditions in the body of a `for` loop, which `split` does not reach.
	Branches []string `json:"branches"`
	// Opened names the definitions that lie between the goal and the loop, and Definitions the others that it rests on.
	Opened      []string `json:"opened"`
	Definitions []string `json:"definitions"`
	Symbols     []string `json:"symbols"` // the libraries' constants in it
}

// invariant proves a state's claim for every state of its loop in which a guessed invariant holds. It returns the proof, or nothing.
func (f follower) invariant(ctx context.Context, at project.Path, names namer) (string, error) {
	var l *loop
	var machine eval.Machine
	if err := f.session.Ask(ctx, at, askLoop, &l); l == nil || err != nil || machine.Load(l.Statement.Code) != nil {
		return "", err
	}
	var invariants [][]int
	err := evaluate(ctx, f.session, &machine, func() { invariants = machine.Invariants(l.Loop, eval.StepsIn(min(invariantEffort, f.budget/8))) })
	if err != nil {
		return "", err
	}
	if len(invariants) > 1 { // the second try adds only bounds, as more quantifiers drown Lean's tactics
		invariants[1] = slices.DeleteFunc(invariants[1], func(i int) bool {
			return !slices.Contains(invariants[0], i) && (i >= len(l.Guesses) || strings.Contains(l.Guesses[i], "∀"))
		})
	}
	inner := *f.search
	inner.session = nested{f.session, at}
	invariants = slices.CompactFunc(invariants, slices.Equal)
	for i, invariant := range invariants {
		text, err := follower{&inner}.plan(ctx, l.plan(invariant, maps.Clone(names), i == len(invariants)-1))
		if text != "" || err != nil {
			return text, err
		}
	}
	return "", nil
}

func (l loop) plan(invariant []int, names namer, thorough bool) lemma.Plan {
	name := names.fresh(withSuffix(l.Function[strings.LastIndex(l.Function, ".")+1:], "_spec"))
	signature, use, symbols := slices.Clone(l.Binders), name, slices.Clone(l.Symbols)
	var premises []string
	for _, i := range invariant {
		if i < len(l.Guesses) {
			premises = append(premises, names.fresh("h"))
			signature = append(signature, fmt.Sprintf("(%s : %s)", premises[len(premises)-1], l.Guesses[i]))
			if strings.Contains(l.Guesses[i], "take") {
				symbols = append(symbols, "List.take", "Array.take")
			}
			if strings.Contains(l.Guesses[i], "]!") {
				symbols = append(symbols, "GetElem?.getElem!")
			}
		}
	}
	for _, value := range l.Initial {
		if strings.Contains(value, " ") {
			value = "(" + value + ")"
		}
		use += " " + value
	}
	ih, claim := names.fresh("ih"), obligation(l.Definitions, symbols, thorough)
	rounds := lemma.Step{Tactic: "fun_induction " + l.Call, Each: &lemma.Step{
		Closers: claim.Closers, Tactic: fmt.Sprintf("rename_i %s\napply %[1]s <;> clear %[1]s", ih), Each: claim, Else: &lemma.Step{Tactic: claim.Tactic, Each: claim, Else: claim.Else},
	}}
	if len(l.Walk) == 3 && len(premises) > 0 {
		rounds, use = l.walk(premises[0], ih, symbols, thorough), use+" []"
	}
	return lemma.Plan{
		Lemmas: []lemma.Lemma{{Name: name, Signature: strings.Join(append(signature, ":", l.Claim), " "), Proof: rounds}},
		Proof: lemma.Step{
			Closers: []string{"apply " + use + " <;> simp", "apply " + use + " <;> " + withFacts("grind +lax", l.Definitions)},
			Tactic:  "apply " + use, Each: claim,
			Else: &lemma.Step{Tactic: "replace " + name + " := " + use, Each: obligation(slices.Concat(l.Opened, l.Definitions), symbols, thorough)},
		},
	}
}

// walk is the induction on the rest of the loop's list. frame is the hypothesis that says where in the list that is.
func (l loop) walk(frame, ih string, symbols []string, thorough bool) lemma.Step {
	done, next, rest := l.Walk[0], l.Walk[1], l.Walk[2]
	others := strings.Join(slices.DeleteFunc(slices.Clone(l.State), func(name string) bool { return name == rest }), " ")
	claim := obligation(l.Definitions, symbols, thorough)
	further := fmt.Sprintf("%s%s (%s ++ [%s]) (%s.trans (List.append_cons ..))", ih, clause(" ", others), done, next, frame)
	if others != "" {
		further = "fun " + others + " => " + further
	}
	setup := "replace " + ih + " := " + further
	isRange := l.Whole == "List.range" || l.Whole == "List.range'"
	if isRange || slices.ContainsFunc(symbols, func(symbol string) bool { return strings.HasPrefix(symbol, "GetElem") }) {
		entry := fmt.Sprintf("(congrArg (·[%s.length]?) %s).trans (List.getElem?_append_right (Nat.le_refl _))", done, frame)
		if l.Whole == "Array.toList" {
			entry = "Array.getElem?_toList.symm.trans <| " + entry
		}
		setup += "\nhave := " + entry
		if isRange {
			setup += "\nsimp [List.getElem?_eq_some_iff] at this"
		}
	}
	branch := &lemma.Step{Tactic: fmt.Sprintf("apply %s <;> clear %[1]s", ih), Each: claim}
	branch.Else = &lemma.Step{Tactic: "split", Each: branch, Else: &lemma.Step{Tactic: "clear " + ih, Each: claim}}
	round := branch
	for i, condition := range slices.Backward(l.Branches) {
		tactic := fmt.Sprintf("by_cases branch%d : %s <;> simp only [branch%[1]d, ↓reduceIte, pure_bind]", i, condition)
		round = &lemma.Step{Tactic: tactic, Each: round, Else: round}
	}
	last := l.Definitions
	if !strings.HasPrefix(l.Step, "List.") {
		last = append(slices.Clone(last), l.Step)
	}
	return lemma.Step{
		Tactic: fmt.Sprintf("induction %s generalizing%s %s", rest, clause(" ", others), done),
		Arms:   []string{"nil", strings.Join([]string{"cons", next, rest, ih}, " ")},
		Cases: []lemma.Step{
			{Closers: []string{withFacts("simp_all", last)}, Tactic: fmt.Sprintf("rw [List.append_nil] at %s\nsubst %s", frame, done), Each: obligation(last, symbols, thorough)},
			{Tactic: setup + "\nsimp only [" + l.Step + "]", Each: round},
		},
	}
}
