package prover

import (
	"context"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/eval"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
)

const (
	// factTests is the time for which a guess is tested.
	factTests = 4 * ms
	// Proving the guesses may take this part of the budget, and so many of one name are tried.
	factShare, triesPerFact = 0.25, 2
)

// helperFact is a guess at what one of the project's functions does, as source.
type helperFact struct {
	Statement eval.Statement `json:"statement"` // with only the code that the guesses before it lack
	Name      string         `json:"name"`      // those that share it are rivals, the strongest first
	Signature string         `json:"signature"`
	Call      string         `json:"call"`
	Function  string         `json:"function"`
	Recursive bool           `json:"recursive"`
	Complete  bool           `json:"complete"` // it equates the call with a term without the function
	// Definitions are the project's others in the claim and in the function.
	Definitions []string `json:"definitions"`

	text string // its `have`, once it is proved
}

// isReplaced reports whether one of the facts says all that there is to know of a function.
func isReplaced(function string, facts []helperFact) bool {
	return slices.ContainsFunc(facts, func(fact helperFact) bool { return fact.Complete && fact.Function == function })
}

// helperFacts returns the guesses about the goal's functions that Lean can prove, each after those that it may use.
func (g *goal) helperFacts(ctx context.Context) (proved []helperFact, _ error) {
	var guesses []helperFact
	if err := g.ask(ctx, askHelpers, &guesses); err != nil {
		return nil, err
	}
	var machine eval.Machine
	f, at, names, tries := g.search.follower(factShare), g.path, newNamer(g.Names), map[string]int{}
	for _, fact := range guesses {
		if machine.Load(fact.Statement.Code) != nil {
			break
		}
		if isReplaced(fact.Function, proved) || tries[fact.Name] >= triesPerFact {
			continue
		}
		var isFalse bool
		err := evaluate(ctx, f.session, &machine, func() { isFalse = machine.Find(fact.Statement, eval.StepsIn(factTests)) != nil })
		if err != nil {
			return proved, unlessSpent(err)
		}
		if isFalse {
			continue
		}
		rivals := fact.Name
		tries[rivals]++
		rest, err := f.proveFact(ctx, at, &fact, names)
		if err != nil {
			return proved, unlessSpent(err)
		}
		if rest != nil {
			proved, at, tries[rivals] = append(proved, fact), rest, triesPerFact
		}
	}
	return proved, nil
}

// proveFact gives a fact its own name and its text, and returns the way to the state that has it. That is nil if it finds no proof.
func (f follower) proveFact(ctx context.Context, at project.Path, fact *helperFact, names namer) (project.Path, error) {
	name := names.fresh(fact.Name)
	stated := "have " + name + " " + fact.Signature + " :="
	own, rest, err := f.state(ctx, at, stated)
	if own == nil {
		return nil, err
	}
	each := lemma.Step{Quick: true, Closers: []string{
		withFacts("grind +lax", fact.Definitions), withFacts("simp_all", fact.Definitions) + " <;> grind",
	}}
	tactic := map[bool]string{true: "fun_induction ", false: "fun_cases "}[fact.Recursive] + fact.Call
	found, err := f.step(ctx, own, lemma.Step{Tactic: tactic, Each: &each})
	var text string
	switch {
	case found != nil:
		text = found.String()
	case err == nil && fact.Complete && !fact.Recursive: // it may be a fold
		text, err = f.invariant(ctx, own, newNamer(strings.FieldsFunc(stated, func(r rune) bool { return strings.ContainsRune(" ()", r) })))
	}
	if text == "" {
		delete(names, name)
		return nil, err
	}
	fact.Name, fact.text = name, stated+" by\n"+strings.Join(indent(strings.Split(text, "\n")), "\n")
	return rest, nil
}

// stating is the move that proves the facts.
func stating(facts []helperFact) move {
	texts := make([]string, len(facts))
	for i, fact := range facts {
		texts[i] = fact.text
	}
	return tryHelperFacts.stating(texts)
}

// stating makes the move one of several `have`s, of which a tidy proof keeps those that it needs.
func (m move) stating(lemmas []string) move {
	m.lemmas, m.setup, m.head = lemmas, lemmas[:len(lemmas)-1], head{name: tacticName(lemmas[len(lemmas)-1])}
	return m
}
