package lake

import (
	"regexp"
	"slices"
	"strings"
)

// span is a stretch of text, in bytes.
type span struct {
	Start int `json:"start"`
	Stop  int `json:"stop"`
}

func (s span) becomes(text string) splice { return splice{s.Start, s.Stop, text} }

// remark is something that Lean says of a proof that works.
type remark struct {
	Span    span   `json:"span"`
	Tactic  span   `json:"tactic"` // the smallest one around Span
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

// respellings are the cures for linters that suggest none in a form that can be read.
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

// hint is the text that the message offers to put in, on one line.
func (r remark) hint() string {
	return strings.Join(strings.Fields(submatch(hintPattern, r.Message)), " ")
}

func submatch(pattern *regexp.Regexp, text string) string {
	if match := pattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// cures lists the edits of source that may remove the remark, the likeliest first. A message
// does not say what its hint is to replace, so each possibility is one.
func (r remark) cures(source string) (cures []splice) {
	text, linter := source[r.Span.Start:r.Span.Stop], submatch(linterPattern, r.Message)
	if hint := r.hint(); hint != "" {
		firstWord, _, _ := strings.Cut(text, " ")
		cures = []splice{r.Tactic.becomes(hint), r.Span.becomes(hint), span{r.Span.Start, r.Span.Start + len(firstWord)}.becomes(hint)}
	}
	if !r.Warning {
		return cures[:min(len(cures), 1)]
	}
	if known, ok := respellings[linter]; ok {
		cures = append(cures, r.Span.becomes(known.wrong.ReplaceAllString(text, known.right)))
	}
	if other := submatch(insteadPattern, r.Message); other != "" {
		cures = append(cures, r.Span.becomes(other))
	}
	if linter == "linter.style.emptyLine" {
		return []splice{span{0, len(source)}.becomes(strings.ReplaceAll(source, "\n\n", "\n"))}
	}
	cures = append(cures, withSeparator(source, r.Span).becomes(""))
	if linter != "" { // which works for a linter that runs as part of a tactic
		cures = append(cures, r.Tactic.becomes("set_option "+linter+" false in "+source[r.Tactic.Start:r.Tactic.Stop]))
	}
	return slices.Compact(cures)
}

// withSeparator widens a tactic or a list's item by what parts it from its neighbour.
func withSeparator(source string, s span) span {
	before := strings.TrimRight(source[:s.Start], " \n")
	for _, separator := range []string{"<;>", ";", ","} {
		if rest, ok := strings.CutSuffix(before, separator); ok {
			return span{len(strings.TrimRight(rest, " ")), s.Stop}
		}
	}
	if after := source[s.Stop:]; strings.HasPrefix(after, ",") || strings.HasPrefix(after, ";") {
		return span{s.Start, len(source) - len(strings.TrimLeft(after[1:], " "))}
	}
	return span{len(before), s.Stop}
}

// inSource returns the remarks that call for a change, with their positions moved from a
// proof as it is laid out to its source. The hints for one `simp` become one.
func inSource(remarks []remark, laidOut, source string) (moved []remark) {
	if len(remarks) == 0 {
		return nil
	}
	from, to := significant(laidOut), significant(source)
	opening := strings.Index(unspaced(laidOut), unspaced(source)) // a `by`, bracket or bullet
	move := func(s span) span {
		first, _ := slices.BinarySearch(from, s.Start)
		end, _ := slices.BinarySearch(from, s.Stop)
		first, end = max(first-opening, 0), min(end-opening, len(to))
		if first >= end {
			return span{}
		}
		return span{to[first], to[end-1] + 1}
	}
	for _, r := range remarks {
		r.Span, r.Tactic = move(r.Span), move(r.Tactic)
		same := slices.IndexFunc(moved, func(other remark) bool { return other.Span == r.Span && other.Warning == r.Warning })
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
