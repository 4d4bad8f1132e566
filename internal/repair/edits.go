package repair

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
)

// edit is a small change that may mend an error.
type edit struct {
	splice
	// sure says that it is worth going on from even if the same step then fails in another way.
	sure bool
	// mustPass, if set, is the byte that Lean must get beyond for it to count as progress.
	mustPass int
}

func plain(splices ...splice) (edits []edit) {
	for _, s := range splices {
		edits = append(edits, edit{splice: s})
	}
	return edits
}

var (
	needless    = regexp.MustCompile(`(?i)^no goals|made no progress`)
	missingCase = regexp.MustCompile("^Alternative `([^`]+)` has not been provided")
	unusedCase  = regexp.MustCompile(`(?i)^(unused|redundant|invalid) alternative|^case tag .* not found`)
	manyNames   = regexp.MustCompile(`(?i)^too many`)
	suggestion  = regexp.MustCompile(`\[apply\] (.+)`)
)

// listItems are the kinds of the items in the brackets of `simp`, `rw` and `grind`.
var listItems = []string{"simpLemma", "simpErase", "rwRule", "grindParam"}

// editsFor lists the small edits that may mend a failure, the likeliest first.
func (m *mender) editsFor(ctx context.Context, d draft, f failure) []edit {
	if len(f.path) == 0 {
		return nil
	}
	if needless.MatchString(f.Message) {
		return slices.Concat(dropStep(d, f), deprecations(d, f), unfoldings(d, f), respellings(d, f), onlyWhereItWorks(f))
	}
	return slices.Concat(
		m.renames(ctx, d, f), caseEdits(d, f), suggestions(f), deprecations(d, f), unfoldings(d, f), argumentEdits(d, f),
		listEdits(d, f), dropStep(d, f), respellings(d, f), m.variants(ctx, d, f), onlyWhereItWorks(f))
}

// dropStep removes the failing tactic, and for want of goals all that follows it.
func dropStep(d draft, f failure) (edits []edit) {
	i := f.path.innermost(f.path.isTactic)
	if i < 0 || f.leftOpen {
		return nil
	}
	siblings := f.path[i-1].Children
	at := slices.Index(siblings, f.path[i])
	if len(siblings) == 1 { // then the case or combinator that holds it goes
		outer := f
		outer.path = f.path[:i-1]
		if needless.MatchString(f.Message) {
			return dropStep(d, outer)
		}
		return nil
	}
	drop := edit{splice: d.without(siblings, at, at), sure: needless.MatchString(f.Message) && at+1 < len(siblings), mustPass: len(d.Text)}
	if at+1 < len(siblings) {
		drop.mustPass = siblings[at+1].Stop - 1
	}
	edits = append(edits, drop)
	if at > 0 && at+1 < len(siblings) && needless.MatchString(f.Message) {
		edits = append(edits, edit{splice: d.without(siblings, at, len(siblings)-1), mustPass: len(d.Text)})
	}
	return edits
}

// onlyWhereItWorks lets a tactic that runs on several goals fail on some, which are then left to the search.
func onlyWhereItWorks(f failure) []edit {
	i := f.path.innermost(f.path.isTactic)
	if i < 0 || f.leftOpen || f.path.isBlock(i-1) || f.path[i-1].Kind == kindThen && f.path[i-1].Start == f.path[i].Start {
		return nil
	}
	return plain(insert(f.path[i].Start, "try "))
}

// suggestions are the replacements that Lean's message offers.
func suggestions(f failure) (edits []edit) {
	const most = 3
	for _, match := range suggestion.FindAllStringSubmatch(f.Message, most) {
		edits = append(edits, plain(replace(f.Span, match[1]))...)
		if tactic := f.tactic(); tactic != nil {
			edits = append(edits, plain(replace(tactic.Span, match[1]))...)
		}
	}
	return edits
}

var quotedName = regexp.MustCompile("`([^`\\s]+)`")

// caseEdits rename, add or remove a case, or drop a name that it no longer binds.
func caseEdits(d draft, f failure) (edits []edit) {
	i := f.path.innermost(func(i int) bool { return slices.Contains([]string{kindAlt, "matchAlt", "case"}, f.path[i].Kind) })
	if missing := missingCase.FindStringSubmatch(f.Message); missing != nil && f.tactic() != nil {
		for _, alts := range f.tactic().Children {
			if alts.Kind == kindAlts && len(alts.Children) > 0 {
				last := alts.Children[len(alts.Children)-1]
				margin := f.tactic().Start
				if last.Kind == kindAlt && d.startsLine(last.Start) {
					margin = last.Start
				}
				edits = append(edits, edit{splice: insert(last.Stop, d.newLine(margin)+"| "+missing[1]+" => fail"), sure: true})
			}
		}
		return edits
	}
	if manyNames.MatchString(f.Message) && len(f.path) > 0 {
		return fewerNames(d, f.path[max(i, f.path.innermost(f.path.isTactic), 0)])
	}
	if i <= 0 || !unusedCase.MatchString(f.Message) {
		return nil
	}
	if names := descendants(f.path[i], kindName); len(names) > 0 {
		var offered []string
		for _, match := range quotedName.FindAllStringSubmatch(f.Message, -1) {
			offered = append(offered, match[1])
		}
		for rank, name := range closest(d.at(names[0].Span), offered) {
			edits = append(edits, edit{splice: replace(names[0].Span, name), sure: rank == 0})
		}
	}
	at := slices.Index(f.path[i-1].Children, f.path[i])
	return append(edits, plain(d.without(f.path[i-1].Children, at, at))...)
}

// binders matches the names that a case or a tactic binds.
var binders = regexp.MustCompile(`^(?:\| *@?\S+|case +\S+|\S+)((?: +[^\s=]+)+?)(?: *=>|$)`)

// fewerNames drops one of the names that a case or a tactic binds: first a `_`, and then the last.
func fewerNames(d draft, n *project.Syntax) (edits []edit) {
	match := binders.FindStringSubmatchIndex(d.at(n.Span))
	if match == nil {
		return nil
	}
	list := span{Start: n.Start + match[2], Stop: n.Start + match[3]}
	names := strings.Fields(d.at(list))
	for _, at := range []int{slices.Index(names, "_"), len(names) - 1, 0} {
		if at >= 0 {
			kept := slices.Concat([]string{""}, names[:at], names[at+1:])
			edits = append(edits, edit{splice: replace(list, strings.Join(kept, " ")), sure: true})
		}
	}
	return edits
}

// maxItems bounds how many items of a list are each tried, if the error names none of them.
const maxItems = 6

// listEdits turn round or remove an item in the brackets of `simp`, `rw` or `grind`.
func listEdits(d draft, f failure) (edits []edit) {
	tactic := f.tactic()
	if tactic == nil {
		return nil
	}
	items := descendants(tactic, listItems...)
	if i := f.path.innermost(func(i int) bool { return slices.Contains(listItems, f.path[i].Kind) }); i >= 0 {
		items = f.path[i : i+1]
	} else if len(items) > maxItems || len(descendants(tactic, kindSequence)) > 0 {
		return nil
	}
	for _, item := range items {
		if flipped, backwards := cutArrow(d.at(item.Span)); backwards {
			edits = append(edits, plain(replace(item.Span, flipped))...)
		} else if item.Kind == "rwRule" || item.Kind == "simpLemma" && len(items) == 1 {
			edits = append(edits, plain(insert(item.Start, "← "))...)
		}
		edits = append(edits, edit{splice: withoutItem(d, item), sure: unknownName.MatchString(f.Message) && item.Kind != "rwRule"})
	}
	return edits
}

func cutArrow(rule string) (rest string, found bool) {
	for _, arrow := range []string{"←", "<-"} {
		if rest, found := strings.CutPrefix(rule, arrow); found {
			return strings.TrimSpace(rest), true
		}
	}
	return rule, false
}

// withoutItem removes an item of a list, and the brackets with the only one.
func withoutItem(d draft, item *project.Syntax) splice {
	before, after := strings.TrimRight(d.Text[:item.Start], " \n"), strings.TrimLeft(d.Text[item.Stop:], " \n")
	switch {
	case strings.HasPrefix(after, ",") && (!strings.HasSuffix(before, ",") || !strings.HasPrefix(after, ",\n")):
		return replace(span{Start: item.Start, Stop: len(d.Text) - len(strings.TrimLeft(after[1:], " \n"))}, "")
	case strings.HasSuffix(before, ","):
		return replace(span{Start: len(before) - 1, Stop: item.Stop}, "")
	case strings.HasSuffix(before, "[") && strings.HasPrefix(after, "]"):
		return replace(span{Start: len(strings.TrimRight(before[:len(before)-1], " ")), Stop: len(d.Text) - len(after) + 1}, "")
	}
	return replace(item.Span, "")
}

// maxArguments bounds how many arguments of a lemma are each left out.
const maxArguments = 4

// argumentEdits give a lemma fewer or more explicit arguments, or use its equation the other way round.
func argumentEdits(d draft, f failure) (edits []edit) {
	i := f.path.innermost(func(i int) bool { return f.path[i].Kind == "app" })
	if i <= f.path.innermost(f.path.isTactic) {
		i = len(f.path) - 1
	}
	term := f.path[i]
	if slices.Contains([]string{"exact", "apply", "rwRule"}, term.Kind) && len(term.Children) == 1 {
		term = term.Children[0]
	}
	if f.leftOpen || term.Kind != "app" && term.Kind != kindName || unknownName.MatchString(f.Message) {
		return nil
	}
	head, arguments, symmetric := term, []*project.Syntax(nil), d.at(term.Span)+".symm"
	if term.Kind == "app" {
		head, arguments, symmetric = term.Children[0], term.Children[1:], "("+d.at(term.Span)+").symm"
	}
	// dropping leaves out the first so many arguments, and the parentheses with the last.
	dropping := func(count int) splice {
		if count == len(arguments) && i > 0 && f.path[i-1].Kind == "paren" {
			return replace(f.path[i-1].Span, d.at(head.Span))
		}
		return replace(span{Start: head.Stop, Stop: arguments[count-1].Stop}, "")
	}
	for count := range min(len(arguments), maxArguments) {
		edits = append(edits, plain(dropping(count+1))...)
	}
	for at := 1; at < min(len(arguments), maxArguments); at++ {
		edits = append(edits, plain(replace(span{Start: arguments[at-1].Stop, Stop: arguments[at].Stop}, ""))...)
	}
	for _, more := range []string{" _", " _ _", " _ _ _"} {
		edits = append(edits, plain(insert(head.Stop, more))...)
	}
	if !slices.ContainsFunc(f.path, func(n *project.Syntax) bool { return n.Kind == "rwRule" }) { // which has an arrow for that
		edits = append(edits, plain(replace(term.Span, symmetric))...)
	}
	return append(edits, plain(insert(term.Stop, " _"), replace(term.Span, d.at(head.Span)+" .."))...)
}

// respelled lists, for a tactic that fails, those that do much the same.
var respelled = []struct {
	pattern *regexp.Regexp
	others  []string
}{
	{regexp.MustCompile(`^(simp|simp_all)_arith\b`), []string{"$1 +arith +decide"}},
	{regexp.MustCompile(`(?s)^(simpa\b.*?\susing)\s`), []string{"$1! "}},
	{regexp.MustCompile(`(?s)^simpa\b.*?\susing!?\s`), []string{"exact "}},
	{regexp.MustCompile(`^(simp|simpa|simp_all|grind) only\b`), []string{"$1"}},
	{regexp.MustCompile(`^(d?simp|simpa|simp_all)( |$)`), []string{"$1 +instances$2", "$1 +decide$2"}},
	{regexp.MustCompile(`^dsimp\b`), []string{"simp"}},
	{regexp.MustCompile(`^simp( |$)`), []string{"simp_all$1"}},
	{regexp.MustCompile(`^(rw|rewrite) `), []string{"simp only ", "erw "}},
	{regexp.MustCompile(`^unfold (\S+)( at |$)`), []string{"simp only [$1]$2"}},
	{regexp.MustCompile(`^exact `), []string{"apply ", "simpa using "}},
	{regexp.MustCompile(`^apply (.+)$`), []string{"simpa using $1"}},
	{regexp.MustCompile(`^decide$`), []string{"decide +kernel"}},
	{regexp.MustCompile(`^grind( |$)`), []string{"grind (splits := 30)$1", "grind (ematch := 12) (gen := 16)$1"}},
}

// respellings replace the failing tactic by one that does much the same.
func respellings(d draft, f failure) (edits []edit) {
	tactic := f.tactic()
	if tactic == nil {
		if len(f.path) > 0 && len(d.Trees) == 1 && d.Trees[0].Kind != "matchAlts" && !unknownName.MatchString(f.Message) {
			return plain(insert(d.Proof.Start, "by simpa using "))
		}
		return nil
	}
	if unknownName.MatchString(f.Message) {
		return nil
	}
	text := d.at(tactic.Span)
	for _, r := range respelled {
		match := r.pattern.FindStringSubmatchIndex(text)
		for _, other := range r.others {
			if match != nil {
				head := string(r.pattern.ExpandString(nil, other, text, match))
				edits = append(edits, plain(replace(span{Start: tactic.Start, Stop: tactic.Start + match[1]}, head))...)
			}
		}
	}
	return edits
}
