package unsorry

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qedmesh/qedmesh/internal/project/prooftext"
)

const (
	binds       = "≜"
	blockOpens  = "⟦"
	blockCloses = "⟧"
	// version is the version of the format that we write, and newestMajor the last that we read.
	version     = "5.1"
	newestMajor = 5
)

var headerPattern = regexp.MustCompile(`^𝔸(\d+)(?:\.\d+)*\.([a-z]+)\.[^@\s]+@\d{4}-\d\d-\d\d$`)

// record is an AISP record. It keeps the text between its values, so that what
// is not edited is written back byte for byte.
type record struct {
	kind   string // the header's: goal, lemma, run and so on
	fields []field
	tail   string
}

type field struct {
	lead       string // everything since the last value, up to this one
	key, value string
}

// syntaxError is what is wrong with a file, and where.
type syntaxError struct {
	line    int
	problem string
}

func (e *syntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.line, e.problem) }

func errorAt(text string, offset int, format string, args ...any) error {
	return &syntaxError{lineAt(text, offset), fmt.Sprintf(format, args...)}
}

func lineAt(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// parseRecord reads a record of any kind. Its error is a *syntaxError.
func parseRecord(text string) (*record, error) {
	if !utf8.ValidString(text) {
		return nil, errorAt(text, strings.IndexRune(text, utf8.RuneError), "this line is not UTF-8: save the file as UTF-8")
	}
	kind, err := parseHeader(text)
	if err != nil {
		return nil, err
	}
	r := &record{kind: kind, fields: make([]field, 0, 12)}
	var subject, evidence bool
	kept := 0 // text[:kept] is in r.fields
	for at := 0; ; {
		skipped := strings.Index(text[at:], blockOpens)
		if skipped < 0 {
			break
		}
		start := at + skipped
		label, rest, closed := strings.Cut(text[start+len(blockOpens):], blockCloses)
		at = len(text) - len(rest)
		switch {
		case !closed || strings.Contains(label, "\n"):
			return nil, errorAt(text, start, "a block's name is not closed with %s", blockCloses)
		case label == "Ε" && strings.HasPrefix(rest, "⟨") && strings.Contains(rest, "⟩"):
			evidence = true
		case strings.HasPrefix(rest, "{"):
			body, _, closed := strings.Cut(rest[1:], "}")
			if !closed || strings.Contains(body, blockCloses+"{") {
				return nil, errorAt(text, start, "the block %.40q is not closed with }", label)
			}
			// A suite's skeleton opens with a manifest where others have Ω.
			subject = subject || strings.HasPrefix(label, "Ω") || kind == "skeleton"
			kept = r.readFields(text, kept, at+1, at+1+len(body))
			at += len(body) + 2
		default:
			return nil, errorAt(text, start, "the block %.40q has no body", label)
		}
	}
	r.tail = text[kept:]
	switch {
	case !subject:
		return nil, errorAt(text, 0, "the record has no ⟦Ω⟧ block")
	case !evidence:
		return nil, errorAt(text, len(strings.TrimRight(text, "\r\n")), "the record does not end with its ⟦Ε⟧ line")
	}
	return r, nil
}

func parseHeader(text string) (kind string, err error) {
	first, _, _ := strings.Cut(strings.TrimLeftFunc(strings.TrimPrefix(text, prooftext.ByteOrderMark), unicode.IsSpace), "\n")
	header := headerPattern.FindStringSubmatch(strings.TrimSpace(first))
	if header == nil {
		return "", errorAt(text, 0, "the first line is not a header such as 𝔸%s.goal.ID@2026-06-28", version)
	}
	if major, err := strconv.Atoi(header[1]); err != nil || major > newestMajor {
		return "", errorAt(text, 0, "the record is of version %.10s, and this qedmesh reads up to %d: upgrade it", header[1], newestMajor)
	}
	return header[2], nil
}

// readFields adds the fields of the block body text[from:to], and returns how much of text the fields now cover.
func (r *record) readFields(text string, kept, from, to int) int {
	for from < to {
		piece := text[from:to]
		if end := strings.IndexAny(piece, "\n\r;"); end >= 0 {
			piece = piece[:end]
		}
		key, value, found := strings.Cut(piece, binds)
		key = strings.TrimSpace(key)
		if found && key != "" {
			start := from + len(piece) - len(strings.TrimLeftFunc(value, unicode.IsSpace))
			value = strings.TrimSpace(value)
			r.fields = append(r.fields, field{lead: text[kept:start], key: key, value: value})
			kept = start + len(value)
		}
		from += len(piece) + 1
	}
	return kept
}

func (r *record) String() string {
	var text strings.Builder
	for _, f := range r.fields {
		text.WriteString(f.lead)
		text.WriteString(f.value)
	}
	return text.String() + r.tail
}

// find returns the index of the first field with that key, in any block, or -1.
func (r *record) find(key string) int {
	return slices.IndexFunc(r.fields, func(f field) bool { return f.key == key })
}

// get returns key's value, which is empty if there is no such field.
func (r *record) get(key string) string {
	if i := r.find(key); i >= 0 {
		return r.fields[i].value
	}
	return ""
}

// number returns key's value, which is zero if it is missing or garbled, as in unsorry's agent.
func (r *record) number(key string) int {
	value, _ := strconv.Atoi(r.get(key))
	return value
}

// list returns the items of a value such as ⟨a,b⟩.
func (r *record) list(key string) []string {
	return strings.FieldsFunc(r.get(key), func(c rune) bool { return c == '⟨' || c == '⟩' || c == ',' || unicode.IsSpace(c) })
}

// set changes key's value. A new field goes behind the one called after, which
// must exist, and is laid out like it.
func (r *record) set(key, value, after string) {
	if i := r.find(key); i >= 0 {
		r.fields[i].value = value
		return
	}
	i := r.find(after)
	separator, lead := "; ", r.fields[i].lead
	indent := len(strings.TrimRightFunc(lead[:strings.LastIndex(lead, after)], unicode.IsSpace))
	if gap := lead[indent:strings.LastIndex(lead, after)]; strings.Contains(gap, "\n") {
		separator = gap
	}
	r.fields = slices.Insert(r.fields, i+1, field{lead: separator + key + binds, key: key, value: value})
}

// errorAtField reports a problem on key's line, or on the first if there is no such field.
func (r *record) errorAtField(key, format string, args ...any) error {
	line := 1
	for _, f := range r.fields[:r.find(key)+1] {
		line += strings.Count(f.lead, "\n")
	}
	return &syntaxError{line, fmt.Sprintf(format, args...)}
}
