package learn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

const (
	// minMatch is the least likeness at which one local stands in for another.
	minMatch = 0.3
	// A step keeps this much of its weight for each local that has no match, and for each likelier reading before it.
	missingOdds, readingOdds = 0.3, 0.75
)

// Suggestion is a step, rewritten for the present state.
type Suggestion struct {
	Tactic
	Closes bool    // it closed the goal that it was written for
	Weight float64 // from 0 to 1
}

// Adapt rewrites a step for a state in each likely way. It renames the locals, and exchanges the words by which the
// two theorems differ, as `foldr` for `foldl`, in each name for which that gives one that is declared.
func (m *Memory) Adapt(at Origin, state project.Situation, isDeclared func(name string) bool) (found []Suggestion) {
	proof := m.proofs[at.proof]
	step, theirs := proof.Steps[at.step], wordsOf(proof.Name)
	r := renaming{locals: matchLocals(step.Locals, state.Locals), isDeclared: isDeclared}
	exchanges := []*strings.Replacer{
		unshared(slices.Concat(theirs, proof.Steps[0].Symbols), slices.Concat(m.words, m.root.Symbols)),
		mirrored(theirs, m.words),
		unshared(step.Symbols, state.Symbols),
		strings.NewReplacer(),
	}
	for form, text := range []string{step.Text, step.Opened} {
		weight := 1.0
		for _, r.exchange = range exchanges {
			tactic, odds := r.tactic(asTactics(text, step.Term))
			if proof.Foreign {
				tactic = tactic.plain(state.Locals)
			}
			isNew := !slices.ContainsFunc(found, func(s Suggestion) bool { return s.String() == tactic.String() })
			if tactic.Head != "" && odds > 0 && isNew {
				found, weight = append(found, Suggestion{tactic, step.Closes && form == 0, weight * odds}), weight*readingOdds
			}
		}
	}
	return found
}

// counterpart is what stands in for a local of an example. It has no name if nothing does.
type counterpart struct {
	name      string
	recursion bool // the local is its own theorem, so this is an induction hypothesis
}

// matchLocals gives each of their locals the most similar of ours, and none of ours twice.
func matchLocals(theirs, ours []project.Local) map[string]counterpart {
	type pair struct {
		theirs, ours project.Local
		score        float64
	}
	var pairs []pair
	matched, taken := map[string]counterpart{}, map[string]bool{}
	for _, a := range theirs {
		matched[a.Name] = counterpart{recursion: a.Recursion}
		for _, b := range ours {
			score, inductive := kinship(a.Features, b.Features), strings.HasPrefix(b.Name, "ih")
			if a.Name == b.Name || inductive && (a.Recursion || strings.HasPrefix(a.Name, "ih")) {
				score += minMatch
			}
			if score >= minMatch && (inductive || !a.Recursion) {
				pairs = append(pairs, pair{a, b, score})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return int(1000 * (b.score - a.score)) })
	for _, p := range pairs {
		if matched[p.theirs.Name].name == "" && !taken[p.ours.Name] {
			matched[p.theirs.Name], taken[p.ours.Name] = counterpart{p.ours.Name, p.theirs.Recursion}, true
		}
	}
	return matched
}

// renaming is one way to read an example's names in the present state.
type renaming struct {
	locals     map[string]counterpart
	exchange   *strings.Replacer
	isDeclared func(string) bool
}

// tactic renames a step, and returns the odds that it still makes sense. A fact about a local that has no match is dropped.
func (r renaming) tactic(text string) (Tactic, float64) {
	t := parse(text)
	var facts []string
	for _, fact := range t.Facts {
		if renamed, odds := r.text(fact); odds == 1 {
			facts = append(facts, strings.TrimSuffix(renamed, " .."))
		}
	}
	if len(facts) == 0 && len(t.Facts) > 0 {
		return Tactic{}, 0
	}
	head, headOdds := r.text(t.Head)
	location, locationOdds := r.text(t.Location)
	return Tactic{Head: head, Facts: facts, Location: location, Arms: t.Arms}, headOdds * locationOdds
}

func (r renaming) text(text string) (string, float64) {
	var out strings.Builder
	odds, skipTo, previous := 1.0, 0, ""
	for token := range leantext.Tokens(text) {
		word := token.Text
		first, fields, _ := strings.Cut(word, ".")
		local, isLocal := r.locals[first]
		if whole, ok := r.locals[word]; ok {
			local, isLocal, first = whole, true, word
		}
		switch {
		case token.Start < skipTo:
			continue
		case token.Kind != leantext.Name:
		case previous == ".":
			word = r.exchange.Replace(word)
		case isLocal && local.name == "" && local.recursion:
			return "", 0
		case isLocal && local.name == "":
			odds *= missingOdds
		case isLocal && local.recursion:
			word, skipTo = local.name+" ..", token.End()+argumentsLength(text[token.End():])
		case isLocal && first != word:
			word = local.name + "." + r.exchange.Replace(fields)
		case isLocal:
			word = local.name
		default:
			if other := r.exchange.Replace(word); other != word && r.isDeclared(other) {
				word = other
			}
		}
		previous = token.Text
		out.WriteString(word)
	}
	return out.String(), odds
}

// argumentsLength measures the arguments on this line that follow a function.
func argumentsLength(text string) int {
	depth, end := 0, 0
	for token := range leantext.Tokens(text) {
		depth += nesting(token)
		isArgument := token.Kind == leantext.Name || nesting(token) != 0 || strings.ContainsAny(token.Text[:1], ".0123456789")
		switch {
		case depth < 0 || depth == 0 && !isArgument && token.Text != " ":
			return end
		case token.Kind != leantext.Space:
			end = token.End()
		}
	}
	return end
}

// unshared replaces the words that only they have by those that only we have, in their order.
func unshared(theirs, ours []string) *strings.Replacer {
	theirs, ours = only(theirs, ours), only(ours, theirs)
	var pairs []string
	for i := range min(len(theirs), len(ours)) {
		if len(theirs[i]) > 1 {
			pairs = append(pairs, theirs[i], ours[i])
		}
	}
	return strings.NewReplacer(pairs...)
}

var camelStem = regexp.MustCompile(`^[a-z]*`)

// mirrored exchanges the first words that differ, as Lower and Upper for toLower and toUpper.
func mirrored(theirs, ours []string) *strings.Replacer {
	for i := range min(len(theirs), len(ours)) {
		a, b := theirs[i], ours[i]
		if stem := camelStem.FindString(a); stem == camelStem.FindString(b) && stem != a && stem != b {
			a, b = a[len(stem):], b[len(stem):]
		}
		if a != b && min(len(a), len(b)) > 1 {
			return strings.NewReplacer(a, b, b, a)
		}
	}
	return strings.NewReplacer()
}

// only returns the words that others lacks, each once.
func only(words, others []string) (found []string) {
	for _, word := range words {
		if !slices.Contains(others, word) && !slices.Contains(found, word) {
			found = append(found, word)
		}
	}
	return found
}
