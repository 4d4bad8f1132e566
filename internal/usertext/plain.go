package usertext

import (
	"strings"
	"unicode"
)

// Plain keeps others' text as text: on one line, with nothing that a terminal
// would obey or that would reverse what follows.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
