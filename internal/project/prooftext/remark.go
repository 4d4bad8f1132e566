package prooftext

import (
	"regexp"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// Span is a stretch of text, in bytes.
type Span struct {
	Start int `json:"start"`
	Stop  int `json:"stop"`
}

func (s Span) becomes(text string) Splice { return Splice{s.Start, s.Stop, text} }

// Remark is something that Lean says of a proof that works.
type Remark struct {
	Span    Span   `json:"Span"`
	Tactic  Span   `json:"tactic"` // the smallest one around Span
	Message string `json:"message"`
	Warning bool   `json:"warning"`
}

var (
	hintPattern    = regexp.MustCompile(`(?s)\[apply\] (.*?)(?:\n\s*\n|\n\s*\[apply\]|\n\s*--|$)`)
	insteadPattern = regexp.MustCompile("(?:[Uu]se|[Tt]ry) `([^`]+)` instead")
	linterPattern  = regexp.MustCompile("`set_option (linter\\.[\\w.]+) false`")
	// spacing is all that a layout may add inside a proof: a broken comment goes on with dashes.
	spacing = regexp.MustCompile(`--|[ \n]`)
)

// respellings are the fixes for linters that suggest none in a form that can be read.
var respellings = map[string]struct {
	wrong *regexp.Regexp
	right string
}{
	"linter.unnecessarySimpa":    {regexp.MustCompile(`(?s)^simpa(.*?)(\s+using\s.*)?$`), "simp$1"},
	"linter.unnecessarySeqFocus": {regexp.MustCompile(`^<;>`), ";"},
	"linter.unusedVariables":     {regexp.MustCompile(`^.+`), "_"},
	"linter.style.cdot":          {regexp.MustCompile(`^\.`), "·"},
	"linter.style.dollarSyntax":  {regexp.MustCompile(`^\$`), "<|"},
	"linter.style.lambdaSyntax":  {regexp.MustCompile(`^λ ?`), "fun "},
	"linter.style.refine":        {regexp.MustCompile(`^refine'`), "refine"},
	"linter.style.show":          {regexp.MustCompile(`^show`), "change"},
}

// Linter returns the option of the linter that wrote a message, or "" if none did.
func Linter(message string) string { return submatch(linterPattern, message) }

// hint is the text that the message offers to put in, on one line.
func (r Remark) hint() string {
	return strings.Join(strings.Fields(submatch(hintPattern, r.Message)), " ")
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// fixes lists the edits of source that may remove the remark, the likeliest first. A message
// does not say what its hint is to replace, so each possibility is one.
func (r Remark) fixes(source string) (fixes []Splice) {
	text, linter := source[r.Span.Start:r.Span.Stop], Linter(r.Message)
	if hint := r.hint(); hint != "" {
		firstWord, _, _ := strings.Cut(text, " ")
		fixes = []Splice{r.Tactic.becomes(hint), r.Span.becomes(hint), Span{r.Span.Start, r.Span.Start + len(firstWord)}.becomes(hint)}
	}
	if !r.Warning {
		return fixes[:min(len(fixes), 1)]
	}
	if known, ok := respellings[linter]; ok {
		fixes = append(fixes, r.Span.becomes(known.wrong.ReplaceAllString(text, known.right)))
	}
	if other := submatch(insteadPattern, r.Message); other != "" {
		fixes = append(fixes, r.Span.becomes(other))
	}
	if linter == "linter.style.emptyLine" {
		return []Splice{Span{0, len(source)}.becomes(strings.ReplaceAll(source, "\n\n", "\n"))}
	}
	fixes = append(fixes, withSeparator(source, r.Span).becomes(""))
	if linter != "" { // which works for a linter that runs as part of a tactic
		fixes = append(fixes, r.Tactic.becomes("set_option "+linter+" false in "+source[r.Tactic.Start:r.Tactic.Stop]))
	}
	return slices.Compact(fixes)
}

// withSeparator widens a tactic or a list's item by what parts it from its neighbour.
func withSeparator(source string, s Span) Span {
	before := strings.TrimRight(source[:s.Start], " \n")
	for _, separator := range []string{"<;>", ";", ","} {
		if rest, ok := strings.CutSuffix(before, separator); ok {
			return Span{len(strings.TrimRight(rest, " ")), s.Stop}
		}
	}
	if after := source[s.Stop:]; strings.HasPrefix(after, ",") || strings.HasPrefix(after, ";") {
		return Span{s.Start, len(source) - len(strings.TrimLeft(after[1:], " "))}
	}
	return Span{len(before), s.Stop}
}

// InSource returns the remarks that call for a change, with their positions moved from a
// proof as it is laid out to its source. The hints for one `simp` become one.
func InSource(remarks []Remark, laidOut, source string) (moved []Remark) {
	if len(remarks) == 0 {
		return nil
	}
	from, to := significant(laidOut), significant(source)
	opening := strings.Index(unspaced(laidOut), unspaced(source)) // a `by`, bracket or bullet
	move := func(s Span) Span {
		first, _ := slices.BinarySearch(from, s.Start)
		end, _ := slices.BinarySearch(from, s.Stop)
		first, end = max(first-opening, 0), min(end-opening, len(to))
		if first >= end {
			return Span{}
		}
		return Span{to[first], to[end-1] + 1}
	}
	for _, r := range remarks {
		r.Span, r.Tactic = move(r.Span), move(r.Tactic)
		same := slices.IndexFunc(moved, func(other Remark) bool { return other.Span == r.Span && other.Warning == r.Warning })
		switch {
		case !r.Warning && r.hint() == "":
		case !r.Warning && same >= 0:
			moved[same].Message = "[apply] " + mergeLemmas(moved[same].hint(), r.hint())
		default:
			moved = append(moved, r)
		}
	}
	return moved
}

// IsRespaced reports whether laidOut is text with other spacing and line breaks, and so has the very same code.
func IsRespaced(text, laidOut string) bool {
	code := func(text string) (words []string) {
		for token := range leantext.Tokens(text) {
			if token.Kind != leantext.Space && token.Kind != leantext.Comment {
				words = append(words, token.Text)
			}
		}
		return words
	}
	return unspaced(text) == unspaced(laidOut) && slices.Equal(code(text), code(laidOut))
}

// unspaced returns a text without all that a layout may add inside it.
func unspaced(text string) string { return spacing.ReplaceAllString(text, "") }

// significant returns the offset in text of each byte of unspaced(text).
func significant(text string) (offsets []int) {
	at := 0
	for _, gap := range append(spacing.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		for ; at < gap[0]; at++ {
			offsets = append(offsets, at)
		}
		at = gap[1]
	}
	return offsets
}

var simpOnlyPattern = regexp.MustCompile(`^(.*? only)(?: \[(.*)\])?(.*)$`)

// mergeLemmas returns one `simp only` with the lemmas of two.
func mergeLemmas(a, b string) string {
	first, second := simpOnlyPattern.FindStringSubmatch(a), simpOnlyPattern.FindStringSubmatch(b)
	if first == nil || second == nil || second[2] == "" {
		return a
	}
	lemmas := listItems(first[2])
	for _, lemma := range listItems(second[2]) {
		if !slices.Contains(lemmas, lemma) {
			lemmas = append(lemmas, lemma)
		}
	}
	return first[1] + " [" + strings.Join(lemmas, ", ") + "]" + first[3]
}

// listItems splits a list at the commas that are in no brackets.
func listItems(list string) (items []string) {
	depth := 0
	for piece := range strings.SplitSeq(list, ", ") {
		if depth > 0 {
			items[len(items)-1] += ", " + piece
		} else if piece != "" {
			items = append(items, piece)
		}
		for _, r := range piece {
			if strings.ContainsRune("([{⟨", r) {
				depth++
			} else if strings.ContainsRune(")]}⟩", r) {
				depth--
			}
		}
	}
	return items
}

// Revision is some edits of a proof's source.
type Revision struct {
	Edits []Splice
	Key   string // the same for the same change, wherever other edits have moved it
}

// Revisions lists the changes to try, given the remarks on a source and the hypotheses that it
// leaves unused: the first fix of every flaw at once, and then each fix alone.
func Revisions(source string, remarks []Remark, unused []string) []Revision {
	var flaws [][]Splice
	for _, r := range remarks {
		flaws = append(flaws, r.fixes(source))
	}
	if len(unused) > 0 { // to mention a hypothesis is to use it
		flaws = append(flaws, []Splice{{Text: "have _ := " + strings.Join(unused, "\nhave _ := ") + "\n"}})
	}
	var together Revision
	var alone []Revision
	for rank := 0; slices.ContainsFunc(flaws, func(fixes []Splice) bool { return rank < len(fixes) }); rank++ {
		for _, fixes := range flaws {
			if rank >= len(fixes) {
				continue
			}
			fix := fixes[rank]
			key := source[fix.Start:fix.Stop] + "\x00" + fix.Text + "\x00"
			alone = append(alone, Revision{[]Splice{fix}, key})
			if rank == 0 && !slices.ContainsFunc(together.Edits, fix.overlaps) {
				together = Revision{append(together.Edits, fix), together.Key + key}
			}
		}
	}
	if len(together.Edits) < 2 {
		return alone
	}
	return append([]Revision{together}, alone...)
}

// overlaps reports whether two splices share a byte or a start, so that not both can be made.
func (s Splice) overlaps(other Splice) bool {
	return s.Start == other.Start || max(s.Start, other.Start) < min(s.Stop, other.Stop)
}
