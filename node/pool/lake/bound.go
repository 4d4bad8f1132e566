package lake

import (
	"bytes"
	"regexp"
)

var stopTactic = regexp.MustCompile(`(^|\bby|=>|[;·])\s*stop(\s|$)`)

// lastHoleBound is a byte after which no hole starts, or -1 if there is none at
// all. It only rules text out: Lean says what is a hole.
func lastHoleBound(text []byte) int {
	bound, end := -1, 0
	for _, keyword := range []string{"sorry", "admit", "proof_wanted"} {
		bound = max(bound, lastKeyword(text, []byte(keyword)))
	}
	for line := range bytes.Lines(text) {
		if end += len(line); bytes.Contains(line, []byte("stop")) && stopTactic.Match(line) {
			bound = max(bound, end)
		}
	}
	return bound
}

// lastKeyword passes over the start of a longer name, such as sorryAx, and over a quoted name.
func lastKeyword(text, keyword []byte) int {
	at := bytes.LastIndex(text, keyword)
	for at >= 0 && (bytes.HasSuffix(text[:at], []byte("`")) || startsWithLetter(text[at+len(keyword):])) {
		at = bytes.LastIndex(text[:at], keyword)
	}
	return at
}

func startsWithLetter(text []byte) bool {
	return len(text) > 0 && ('a' <= text[0] && text[0] <= 'z' || 'A' <= text[0] && text[0] <= 'Z')
}
