package answer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxHelpers bounds the lemmas that an answer may put before its theorem.
const maxHelpers = 32

// site is a Place, read once.
type site struct {
	name     string
	declared map[string]bool // the theorems that the file already has
	lead     string          // the proof of the hole's declaration, as far as the hole
}

func newSite(at Place) site {
	s := site{name: shortName(at.Declaration), declared: map[string]bool{}}
	for _, d := range declarations(withoutComments(tidy(at.Above))) {
		s.declared[d.name], s.lead = true, strings.TrimSpace(d.body)
	}
	return s
}

func shortName(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

// tactics turns Lean as models write it into a tactic block, or into nothing.
func (s site) tactics(snippet string) string {
	code := dedent(withoutComments(snippet))
	all := declarations(code)
	if len(all) == 0 {
		return fragment(code)
	}
	main := len(all) - 1
	for i, d := range all {
		if d.name == s.name {
			main = i
		}
	}
	proof := s.filling(all[main].body)
	if proof == "" {
		return ""
	}
	// A lemma that the proof uses, and the file lacks, becomes its first step.
	for _, helper := range slices.Backward(all[max(0, main-maxHelpers):main]) {
		if helper.name != "" && !s.declared[helper.name] && strings.Contains(proof, helper.name) {
			proof = "have " + helper.name + helper.signature + ":= by\n" + indent(asTactics(helper.body)) + "\n" + proof
		}
	}
	return proof
}

// filling cuts a whole declaration's proof down to what stands in the hole.
func (s site) filling(body string) string {
	rest := body
	for word := range strings.FieldsSeq(s.lead) {
		var repeats bool
		rest, repeats = strings.CutPrefix(strings.TrimLeft(rest, " \n"), word)
		if !repeats {
			return asTactics(body)
		}
	}
	if s.lead == "" || s.lead == "by" {
		return asTactics(body)
	}
	block := blockAt(body, len(body)-len(strings.TrimLeft(rest, " \n")))
	if strings.HasSuffix(s.lead, ":=") {
		return asTactics(block)
	}
	return fragment(block)
}

// blockAt returns the text from an offset, for as long as its lines keep to the right of where it starts.
func blockAt(text string, offset int) string {
	before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	least := margin(before)
	if strings.TrimSpace(before) != "" {
		least++
	}
	var block strings.Builder
	block.WriteString(strings.Repeat(" ", utf8.RuneCountInString(before)))
	for i, line := range strings.Split(text[offset:], "\n") {
		if i > 0 && strings.TrimSpace(line) != "" && margin(line) < least {
			break
		}
		block.WriteString(line + "\n")
	}
	return block.String()
}

var (
	command  = regexp.MustCompile(`(?m)^(?:import |open [^\n]*$|set_option [^\n]*$|namespace |section\b|end\b|#)[^\n]*`)
	termLike = regexp.MustCompile(`^\s*(?:by(?:\s|$)|fun\s|[λ⟨@]|\p{Lu}|[\w']+\.\pL)`)
)

// fragment reads code that declares nothing: tactics, or a term.
func fragment(code string) string {
	code = command.ReplaceAllStringFunc(code, func(line string) string {
		if strings.HasSuffix(line, " in") {
			return line
		}
		return ""
	})
	if body, assigned := strings.CutPrefix(strings.TrimSpace(code), ":="); assigned {
		return asTactics(body)
	}
	if termLike.MatchString(code) {
		return asTactics(code)
	}
	return dedent(code)
}

var (
	startsWithBy = regexp.MustCompile(`^\s*by(?:\s|$)`)
	runsOn       = regexp.MustCompile(`(?:\bby|=>|:=|<;>|,|^calc\b.*)$`)
)

// asTactics writes a declaration's body as a tactic block.
func asTactics(body string) string {
	if !startsWithBy.MatchString(body) {
		first, rest := hanging(body)
		switch {
		case first == "" && rest == "":
			return ""
		case first == "" && strings.Contains(rest, "\n"):
			return "exact\n" + indent(rest)
		case first == "" || rest == "":
			return "exact " + first + rest
		}
		return "exact " + first + "\n" + indent(rest)
	}
	first, rest := hanging(strings.TrimPrefix(strings.TrimSpace(body), "by"))
	if runsOn.MatchString(first) {
		rest = indent(rest)
	}
	return strings.Trim(first+"\n"+rest, "\n")
}

// hanging parts the first line, whose column is lost, from the others.
func hanging(text string) (first, rest string) {
	first, rest, _ = strings.Cut(text, "\n")
	return strings.TrimSpace(first), dedent(rest)
}

func margin(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// dedent takes away the indentation that all lines share, blank lines, and spaces at the ends of lines.
func dedent(text string) string {
	var lines []string
	least := len(text)
	for line := range strings.Lines(text) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if line != "" {
			lines, least = append(lines, line), min(least, margin(line))
		}
	}
	for i := range lines {
		lines[i] = lines[i][least:]
	}
	return strings.Join(lines, "\n")
}

func indent(text string) string {
	if text == "" {
		return ""
	}
	return "  " + strings.ReplaceAll(text, "\n", "\n  ")
}
