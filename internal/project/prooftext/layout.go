// Package prooftext works on the text of a proof, and runs no Lean: it lays a tactic block
// out in a hole, and lists the edits that may mend what Lean remarks on.
package prooftext

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/verify/worker"
)

const (
	// ByteOrderMark starts a file as some editors save it.
	ByteOrderMark = "\ufeff"
	// MaxSource is the size, in bytes, of the largest proof that is placed.
	MaxSource = 256 << 10
	// LineWidth is where Lean's and Mathlib's style ends a line.
	LineWidth = 100
)

// HoleWord matches the words that leave a hole.
var HoleWord = regexp.MustCompile(`sorry|admit`)

// Place is where a hole stands in a file's normalized text, in bytes.
type Place struct {
	Kind    Kind `json:"kind"`
	Start   int  `json:"start"`
	Stop    int  `json:"stop"`
	Whole   bool `json:"whole"`   // it is its declaration's whole proof
	Crowded bool `json:"crowded"` // other goals are open beside its own
}

// Kind says what a hole stands for, such as a term or a tactic.
type Kind string

const termHole Kind = "term"

// Splice replaces a stretch of a file's normalized text.
type Splice struct {
	Start int    `json:"start"`
	Stop  int    `json:"-"`
	Text  string `json:"text"`
}

// Lines splits a proof's source into lines, without the indentation that they share.
func Lines(source []byte) ([]string, error) {
	if len(source) > MaxSource {
		return nil, fmt.Errorf("the source has %d bytes, and the limit is %d", len(source), MaxSource)
	}
	text := worker.Normalize(string(source))
	if !utf8.ValidString(text) || strings.ContainsFunc(text, IsHidden) {
		return nil, errors.New("the source is not plain UTF-8 text")
	}
	var lines []string
	shared := len(text)
	for line := range strings.SplitSeq(strings.TrimRight(text, " \n"), "\n") {
		line = strings.TrimRight(line, " ")
		if line != "" {
			shared = min(shared, len(line)-len(strings.TrimLeft(line, " ")))
		} else if len(lines) == 0 {
			continue
		}
		lines = append(lines, line)
	}
	if len(lines) == 0 {
		return nil, errors.New("the source is empty")
	}
	for i, line := range lines {
		lines[i] = line[min(shared, len(line)):]
	}
	return lines, nil
}

// IsHidden reports whether r could make a file show other code than it holds.
func IsHidden(r rune) bool {
	return (unicode.IsControl(r) && r != '\n') || unicode.Is(unicode.Bidi_Control, r)
}

// Layouts returns the ways to write a tactic block in a hole, the neatest first.
// Lean takes the first that leaves the rest of the command as it was. None
// depends on what precedes the hole on its line, which may be another hole.
// Lean then breaks the lines that are still too long.
func Layouts(text string, h Place, lines []string) []Splice {
	if h.Crowded {
		lines = strings.Split("· "+indented(lines, 2)[2:], "\n")
	}
	before := text[strings.LastIndexByte(text[:h.Start], '\n')+1 : h.Start]
	column := utf8.RuneCountInString(before)
	margin := column - utf8.RuneCountInString(strings.TrimLeft(before, " ·"))
	depth := margin + 2
	if h.Whole && margin < column {
		depth = 2
	}
	keyword, closing := "", ")"
	if h.Kind == termHole {
		keyword = "by"
	}
	if strings.Contains(lines[len(lines)-1], "--") {
		closing = "\n" + strings.Repeat(" ", depth) + ")"
	}

	var found []Splice
	add := func(start int, text string) { found = append(found, Splice{start, h.Stop, text}) }
	below := func() {
		if h.Kind == termHole {
			add(h.Start, "by\n"+indented(lines, depth))
		} else if margin < column {
			add(len(strings.TrimRight(text[:h.Start], " ")), "\n"+indented(lines, depth))
		}
	}
	inline := strings.TrimLeft(keyword+" "+lines[0], " ")
	if len(lines) > 1 || !fitsInLine(text, h, inline) {
		if h.Kind != termHole && margin == column {
			add(h.Start, indented(lines, column)[column:])
		}
		below()
		for _, depth := range []int{margin + 2, column + 2} {
			add(h.Start, "("+keyword+"\n"+indented(lines, depth)+closing)
		}
	}
	if len(lines) == 1 {
		add(h.Start, inline)
		add(h.Start, "("+inline+closing)
	}
	return found
}

// fitsInLine reports whether a proof can stand on the hole's line. The holes of one line share its room equally.
func fitsInLine(text string, h Place, proof string) bool {
	after, _, _ := strings.Cut(text[h.Stop:], "\n")
	line := text[strings.LastIndexByte(text[:h.Start], '\n')+1 : h.Stop+len(after)]
	room := (LineWidth - utf8.RuneCountInString(line)) / max(len(HoleWord.FindAllStringIndex(line, -1)), 1)
	return utf8.RuneCountInString(proof)-utf8.RuneCountInString(text[h.Start:h.Stop]) <= max(room, 0)
}

func indented(lines []string, depth int) string {
	var text strings.Builder
	for i, line := range lines {
		if i > 0 {
			text.WriteByte('\n')
		}
		if line != "" {
			text.WriteString(strings.Repeat(" ", depth) + line)
		}
	}
	return text.String()
}

// Apply makes splices in a file as it is on disk. It keeps every other byte, and
// ends new lines as the hole's own line ends.
func Apply(raw []byte, splices []Splice) []byte {
	var out []byte
	at, position := 0, 0 // in raw, and in the normalized text
	if bytes.HasPrefix(raw, []byte(ByteOrderMark)) {
		at = len(ByteOrderMark)
	}
	advance := func(to int) {
		for ; position < to; position, at = position+1, at+1 {
			if bytes.HasPrefix(raw[at:], []byte("\r\n")) {
				at++
			}
		}
	}
	copied := 0
	for _, s := range slices.SortedFunc(slices.Values(splices), func(a, b Splice) int { return cmp.Compare(a.Start, b.Start) }) {
		advance(s.Start)
		out = append(append(out, raw[copied:at]...), strings.ReplaceAll(s.Text, "\n", lineEnd(raw, at))...)
		advance(s.Stop)
		copied = at
	}
	return append(out, raw[copied:]...)
}

// lineEnd is that of the line at offset, or of the line before an unended one.
func lineEnd(raw []byte, offset int) string {
	end := bytes.LastIndexByte(raw[:offset], '\n')
	if next := bytes.IndexByte(raw[offset:], '\n'); next >= 0 {
		end = offset + next
	}
	if end > 0 && raw[end-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
