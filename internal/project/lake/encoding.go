package lake

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/qedmesh/qedmesh/internal/usertext"
)

// misSaved says why Lean cannot read a file as its author sees it, or is empty.
func misSaved(name string, text []byte) string {
	switch {
	case bytes.HasPrefix(text, []byte{0xff, 0xfe}), bytes.HasPrefix(text, []byte{0xfe, 0xff}), bytes.IndexByte(text[:min(len(text), 4)], 0) >= 0:
		return "it is saved as UTF-16 or UTF-32, which Lean cannot read: save it as UTF-8"
	case !utf8.Valid(text):
		return "it is not saved as UTF-8, so Lean cannot read it: save it as UTF-8"
	case bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0:
		return "its lines end in CR alone, which Lean does not take for a line end: save it with LF or CRLF"
	case !strings.HasSuffix(name, ".lean"):
		return "Lake takes only names that end in .lean, in lower case: rename it"
	}
	return ""
}

// withUnseenCause adds to a message such as "6:13: expected token" its cause, if that
// is a character at the position which looks like another.
func withUnseenCause(message, text string) string {
	at, found := placeOf(message, text)
	runes, column := at.runes, at.column
	if !found || column >= len(runes) {
		return message
	}
	if flaw := usertext.Flaw(string(runes[column])); flaw != nil {
		return fmt.Sprintf("%s: %v", message, flaw)
	}
	if unicode.Is(unicode.Mn, runes[column]) && !norm.NFC.IsNormalString(string(runes)) {
		return message + ": this accent is a character of its own; save the file with composed accents (NFC)"
	}
	return message
}
