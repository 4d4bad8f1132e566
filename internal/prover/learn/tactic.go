package learn

import (
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Tactic is a step in its parts. One of no simple form is all Head, which may have several lines.
type Tactic struct {
	Head     string
	Facts    []string // in brackets
	Location string   // after `at`
	Arms     []string // the patterns of `with | … => ?_`, one for each goal that it leaves
}

func (t Tactic) String() string {
	text := t.Head
	if len(t.Facts) > 0 {
		text += " [" + strings.Join(t.Facts, ", ") + "]"
	}
	if t.Location != "" {
		text += " at " + t.Location
	}
	if len(t.Arms) > 0 {
		text += " with | " + strings.Join(t.Arms, " => ?_ | ") + " => ?_"
	}
	return text
}

var (
	withFacts = regexp.MustCompile(`(?s)^((?:simp|simp_all|grind|rw)(?: only)?)\s*\[(.*)\](?: at ([^\n;<\[\]]+))?$`)
	withArms  = regexp.MustCompile(`^((?:induction|cases|fun_induction|fun_cases) [^\n;|]+) with((?:\s*\| \pL[^\n;|=]*=>\s*\?_)+)$`)
	armEnd    = regexp.MustCompile(`\s*=>\s*\?_\s*`)
)

// parse takes a tactic apart, if it is one with facts or with arms.
func parse(text string) Tactic {
	if parts := withArms.FindStringSubmatch(text); parts != nil {
		t := Tactic{Head: parts[1]}
		for _, arm := range strings.Split(armEnd.ReplaceAllString(parts[2], ""), "|")[1:] {
			t.Arms = append(t.Arms, strings.TrimSpace(arm))
		}
		return t
	}
	if parts := withFacts.FindStringSubmatch(text); parts != nil {
		if facts, ok := splitFacts(parts[2]); ok {
			return Tactic{Head: parts[1], Facts: facts, Location: parts[3]}
		}
	}
	return Tactic{Head: text}
}

// splitFacts splits a list at its own commas. It fails if the list ends before the text does.
func splitFacts(list string) (facts []string, ok bool) {
	depth, start := 0, 0
	for token := range leantext.Tokens(list + ",") {
		depth += nesting(token)
		if depth < 0 {
			return nil, false
		}
		if depth == 0 && token.Text == "," {
			facts, start = append(facts, strings.Join(strings.Fields(list[start:token.Start]), " ")), token.End()
		}
	}
	return facts, start > len(list) && !slices.Contains(facts, "")
}

// nesting is 1 for an opening bracket, and -1 for a closing one.
func nesting(token leantext.Token) int {
	switch token.Text {
	case "(", "[", "{", "⟨", "‹":
		return 1
	case ")", "]", "]'", "}", "⟩", "›":
		return -1
	}
	return 0
}

// asTactics makes a block at the margin, without comments, of a step that stands at its column.
func asTactics(text string, term bool) string {
	margin := len(text) - len(strings.TrimLeft(text, " "))
	var lines []string
	for line := range strings.Lines(leantext.MapComments(text, func(string) string { return "" })) {
		indent := len(line) - len(strings.TrimLeft(line, " "))
		line = strings.TrimSpace(line)
		if line == "" {
			continue
		}
		if len(lines) > 0 && indent < margin { // it goes on with a step that started late in its line
			line = strings.Repeat(" ", indent) + line
		} else if len(lines) > 0 {
			line = strings.Repeat(" ", indent-margin) + line
		}
		lines = append(lines, line)
	}
	block := strings.Join(lines, "\n")
	switch {
	case block == "":
		return ""
	case term && strings.HasPrefix(block, "|"):
		block = "exact @fun\n  " + strings.ReplaceAll(block, "\n", "\n  ")
	case term:
		block = "exact " + strings.ReplaceAll(block, "\n", "\n      ")
	}
	if rest, ok := strings.CutPrefix(block, "exact "); ok && strings.Contains(rest, "?_") && !strings.Contains(rest, "refine") {
		return "refine " + rest
	}
	return block
}

// The tactics of Lean's and Mathlib's that a peer's step may use, by what follows their names.
var (
	takesNothing = strings.Fields("simp simp_all grind rw omega rfl decide constructor split congr contradiction ring ring_nf norm_num linarith nlinarith positivity field_simp")
	takesName    = strings.Fields("exact apply unfold fun_induction fun_cases")
	takesLocals  = strings.Fields("induction cases subst")
	plainName    = regexp.MustCompile(`^[\pL_][\pL\pN_'!?]*(\.[\pL_][\pL\pN_'!?]*)*$`)
)

// plain returns as much of a peer's step as is a known tactic with single names, or nothing. A search runs
// outside the quarantine, so no term of a peer's may enter it, and no word that could start one before another.
func (t Tactic) plain(locals []project.Local) Tactic {
	areLocals := func(words []string) bool {
		return !slices.ContainsFunc(words, func(word string) bool {
			return word != "generalizing" && word != "*" && word != "⊢" && !slices.ContainsFunc(locals, func(l project.Local) bool { return l.Name == word })
		})
	}
	words := strings.Split(strings.TrimSuffix(t.Head, " only"), " ")
	isKnown := slices.Contains(takesNothing, words[0]) && len(words) == 1 ||
		slices.Contains(takesName, words[0]) && len(words) == 2 && plainName.MatchString(words[1]) ||
		slices.Contains(takesLocals, words[0]) && areLocals(words[1:])
	if !isKnown || !areLocals(strings.Fields(t.Location)) {
		return Tactic{}
	}
	facts := slices.DeleteFunc(slices.Clone(t.Facts), func(fact string) bool { return !plainName.MatchString(strings.TrimPrefix(fact, "← ")) })
	return Tactic{Head: t.Head, Facts: facts, Location: strings.Join(strings.Fields(t.Location), " ")}
}
