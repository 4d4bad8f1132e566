package prover

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/prover/lemma"
	"github.com/qedmesh/qedmesh/internal/prover/lists"
)

// A goal about a program is opened once moves have had programAfter, and once more, with facts about its helpers, after helpersAfter.
// Its conjuncts get searches of their own after conjunctsAfter.
const programAfter, helpersAfter, conjunctsAfter = 120 * ms, 320 * ms, 330 * ms

// readings gives, for a constant of Lean's, the rewrites that put it in the words that grind and the guesses know best.
var readings = map[string][]string{
	"Array.foldl":           {"← Array.foldl_toList"},
	"ForIn.forIn":           {"← Array.forIn_toList"},
	"Std.Legacy.Range.size": {"Std.Legacy.Range.size"},
	"List.isPerm":           {"List.isPerm_iff", "List.perm_iff_count"},
	"List.Perm":             {"List.perm_iff_count"},
	"String.length":         {"← String.length_toList"},
	"String.mk":             {"show String.mk = String.ofList from rfl"},
	"Array.empty":           {"Array.empty"},
}

// bridges gives, for a constant of Lean's, the lemmas that tie it to indices or counts, and that grind does not use by itself.
var bridges = map[string][]string{
	"GetElem?.getElem!": entriesAsOptions,
	"GetElem?.getElem?": entriesAsOptions,
	"Membership.mem":    {"List.mem_iff_getElem", "Array.mem_iff_getElem"},
	"List.take":         {"List.take_add_one", "List.take_of_length_le"},
	"Array.take":        {"Array.extract_succ_right", "Array.extract_eq_self_of_le"},
	"List.find?":        {"List.find?_eq_some_iff_getElem"},
	"List.findIdx?":     {"List.findIdx?_eq_some_iff_getElem"},
	"Array.find?":       {"Array.find?_eq_some_iff_getElem"},
	"List.count":        {"List.count_eq_length_filter"},
}

// entriesAsOptions let grind use what is known of `xs[i]?` where it meets `xs[i]`.
var entriesAsOptions = []string{"= List.getElem_eq_getElem?_get", "= Array.getElem_eq_getElem?_get"}

// byParts gives, for a constant of Lean's, the rewrites that take it apart, and that simp does not use by itself.
var byParts = map[string][]string{
	"List.Pairwise": {"List.pairwise_append"},
	"List.Nodup":    {"List.nodup_append"},
}

// byIndex gives, for a constant of Lean's, the rewrites that say the same with indices.
var byIndex = map[string][]string{
	"List.Pairwise": {"List.pairwise_iff_getElem", "Array.getElem_toList", "Array.length_toList"},
	"List.find?":    {"List.find?_eq_some_iff_getElem"},
	"List.findIdx?": {"List.findIdx?_eq_some_iff_getElem"},
	"Array.find?":   {"Array.find?_eq_some_iff_getElem"},
	"List.zipIdx":   {"List.mem_zipIdx_iff_getElem?"},
	"Array.all":     {"Array.all_iff_forall"},
	"Array.any":     {"Array.any_iff_exists"},
}

func lookUp(table map[string][]string, symbols []string) (facts []string) {
	for _, symbol := range symbols {
		facts = lists.AppendNew(facts, table[symbol]...)
	}
	return facts
}

func withFacts(tactic string, facts ...[]string) string {
	return move{head: parseHead(tactic), facts: lists.AppendNew([]string(nil), slices.Concat(facts...)...)}.tactic()
}

// obligation is the plan for a claim that needs no further induction. It takes conjunctions and cases apart,
// and then tries harder. If it is thorough, what is still left gets a search.
func obligation(definitions, symbols []string, thorough bool) *lemma.Step {
	const ample = "grind +lax (splits := 24) (ematch := 8) (gen := 12)"
	bridging, indexed := lookUp(bridges, symbols), lookUp(byIndex, symbols)
	harder := &lemma.Step{Quick: !thorough, Rising: true, Closers: []string{withFacts("simp_all", definitions, lookUp(byParts, symbols)) + " <;> grind"}}
	if len(indexed) > 0 {
		harder.Closers = append(harder.Closers, withFacts("simp only", indexed)+" at * <;> "+withFacts("grind +lax", definitions))
	}
	if slices.Contains(symbols, "GetElem?.getElem!") {
		indexed = append(indexed, "Array.getElem!_eq_getD")
	}
	harder.Closers = append(harder.Closers, withFacts("simp_all", definitions, indexed)+" <;> "+withFacts(ample, bridging), withFacts(ample, definitions, bridging))
	whole := &lemma.Step{Closers: []string{withFacts("grind +lax", definitions)}, Tactic: "apply And.intro"}
	cases := &lemma.Step{Tactic: "split", Each: whole, Else: harder}
	whole.Each, whole.Else = whole, &lemma.Step{Tactic: "apply Iff.intro", Each: whole, Else: cases}
	return whole
}

// branchBy makes a move at once, and returns its branch. That is nil if it fails.
func (g *goal) branchBy(ctx context.Context, m move) (*branch, error) {
	s := g.search
	m.unnamed = g.Unnamed
	isIt := func(b *branch) bool { return b.move.script() == m.script() }
	if !slices.ContainsFunc(g.branches, isIt) {
		g.proposed[m.script()] = true
		if err := s.make(ctx, g, option{move: m, family: family(m.text()), limit: max(s.topLimit(), stepLimit)}); err != nil {
			return nil, err
		}
	}
	if i := slices.IndexFunc(g.branches, isIt); i >= 0 {
		return g.branches[i], nil
	}
	return nil, nil
}

// advanceBy makes a move at once, and returns the goal that it leaves. That is nil if it fails, or leaves none.
func (g *goal) advanceBy(ctx context.Context, m move) (*goal, error) {
	b, err := g.branchBy(ctx, m)
	if b == nil || len(b.subgoals) != 1 {
		return nil, err
	}
	next := b.subgoals[0]
	if next.described {
		return next, nil
	}
	err = g.search.describe(ctx, next)
	_, next.rate = next.best()
	return next, err
}

// opened unfolds all the definitions without recursion, in the target and in the hypotheses, apart from those that facts replace.
func (g *goal) opened(ctx context.Context, hypotheses []Hypothesis, facts []helperFact) (*goal, error) {
	const maxRounds = 3
	var places, rules []string
	for _, h := range hypotheses {
		places = append(places, h.Name)
	}
	for _, fact := range facts {
		if fact.Complete {
			rules = append(rules, fact.Name)
		}
	}
	for round := range maxRounds {
		more := slices.Concat(namesWhere(g.Definitions, func(d Definition) bool { return !d.Recursive && !isReplaced(d.Name, facts) }), lookUp(readings, g.Symbols))
		if round > 0 && lists.IsSubset(more, rules) {
			break
		}
		rules = lists.AppendNew(rules, more...)
		places = slices.DeleteFunc(places, func(name string) bool { return !slices.Contains(g.Names, name) })
		m := tryOpenProgram.with(rules...)
		if len(places) > 0 {
			m = m.at(strings.Join(places, " ") + " ⊢")
		}
		next, err := g.advanceBy(ctx, m)
		if next == nil || err != nil {
			return g, err
		}
		g = next
	}
	return g, nil
}

// hasLoop reports whether the goal may be about the result of a loop.
func (s State) hasLoop() bool {
	return slices.ContainsFunc(s.Definitions, func(d Definition) bool { return d.Recursive }) || s.mentions("List.foldl", "Array.foldl", "ForIn.forIn")
}

// byProgram opens a goal about a program, and proves what is left from an invariant or by cases. It may first state facts about the helpers.
func byProgram(withHelpers bool) func(context.Context, *goal) (proposal, error) {
	return func(ctx context.Context, g *goal) (_ proposal, err error) {
		s := g.search
		if len(g.Definitions) == 0 && !g.hasLoop() {
			return proposal{}, nil
		}
		if g.needsIntro() {
			g, err = g.advanceBy(ctx, intro(g.State, tryIntro))
			if g == nil || err != nil {
				return proposal{}, err
			}
		}
		hypotheses := g.Hypotheses
		var facts []helperFact
		if withHelpers {
			facts, err = g.helperFacts(ctx)
			if len(facts) == 0 || err != nil {
				return proposal{}, err
			}
			g, err = g.advanceBy(ctx, stating(facts))
			if g == nil || err != nil {
				return proposal{}, err
			}
		}
		g, err = g.opened(ctx, hypotheses, facts)
		if s.root.proof != nil || err != nil {
			return proposal{}, err
		}
		s.opened = g
		err = s.consult(ctx, g, generator{propose: func(ctx context.Context, g *goal) (proposal, error) { return g.finishProgram(ctx, facts) }})
		_, g.rate = g.best()
		return proposal{}, err
	}
}

func (g *goal) finishProgram(ctx context.Context, facts []helperFact) (proposal, error) {
	const share = 0.75
	f := g.search.follower(share)
	var text string
	var err error
	if len(facts) > 0 || !g.hasLoop() {
		var found *proof
		definitions := slices.DeleteFunc(allNames(g.State), func(name string) bool { return isReplaced(name, facts) })
		found, err = f.step(ctx, g.path, *obligation(definitions, g.Symbols, len(facts) > 0))
		if found != nil {
			text = found.String()
		}
	}
	if text == "" && err == nil && g.hasLoop() {
		text, err = f.invariant(ctx, g.path, newNamer(g.Names))
	}
	if text == "" {
		return proposal{}, unlessSpent(err)
	}
	return whole(text), nil
}

// isConjunction reports whether the goal has been opened, and is one.
func (s *search) isConjunction() bool { return s.opened != nil && s.opened.Head == "And" }

// byConjuncts gives each conjunct of an opened goal a whole search, since each may need lemmas of its own. It stops at the first that fails.
func byConjuncts(ctx context.Context, root *goal) (proposal, error) {
	const share = 3
	s, split := root.search, *tryConjuncts
	if !s.isConjunction() {
		return proposal{}, nil
	}
	b, err := s.opened.branchBy(ctx, split)
	if b == nil || err != nil {
		return proposal{}, err
	}
	for _, g := range b.subgoals {
		if g.proof != nil {
			continue
		}
		text, err := s.part(g.path, s.budget/share).text(ctx)
		if text == "" {
			return proposal{}, err
		}
		if err := s.consult(ctx, g, generator{propose: func(context.Context, *goal) (proposal, error) { return whole(text), nil }}); err != nil {
			return proposal{}, err
		}
	}
	return proposal{}, nil
}

// follower returns one that may take a part of the budget.
func (s *search) follower(share float64) follower {
	inner := *s
	inner.session = &rationed{Session: s.session, left: project.Heartbeats(share * float64(s.budget/slowHeartbeat))}
	return follower{&inner}
}

// unlessSpent drops the error of a part of the budget that has run out. If the whole has, the next request says so.
func unlessSpent(err error) error {
	if errors.Is(err, project.ErrBudget) {
		return nil
	}
	return err
}
