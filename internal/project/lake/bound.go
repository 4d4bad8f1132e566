package lake

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
	"github.com/qedmesh/qedmesh/verify/worker"
)

var (
	theoremKeyword = regexp.MustCompile(`\b(theorem|lemma|example)\b`)
	stopTactic     = regexp.MustCompile(`(^|(\b|_)(by|goals|try|focus)|=>|<;>|\s\.\s|[;·(|])\s*stop(\s|$)`)
	// quoted matches a line from a syntax quotation on, and a field named stop.
	quoted = regexp.MustCompile("`\\(.*|\\bstop :=")
)

// lastHoleBound is a byte after which no hole starts, or -1 if there is none at
// all. It only rules text out: Lean says what is a hole.
func lastHoleBound(text []byte) int {
	bound, end := -1, 0
	for _, keyword := range []string{"sorry", "admit", "proof_wanted", "sorryAx", "apply?", "plausible"} {
		bound = max(bound, lastKeyword(text, []byte(keyword)))
	}
	for line := range bytes.Lines(text) {
		end += len(line)
		if bytes.Contains(line, []byte("stop")) && stopTactic.Match(line) {
			bound = max(bound, end)
		}
	}
	return bound
}

// lastKeyword finds the last use of a keyword, other than in a longer name such as admitGoal, or in a quoted one.
func lastKeyword(text, keyword []byte) int {
	if !bytes.Contains(text, keyword) { // searching forward is many times faster
		return -1
	}
	at := bytes.LastIndex(text, keyword)
	for at >= 0 && (bytes.HasSuffix(text[:at], []byte("`")) || startsWithLetter(text[at+len(keyword):])) {
		at = bytes.LastIndex(text[:at], keyword)
	}
	return at
}

func startsWithLetter(text []byte) bool {
	return len(text) > 0 && ('a' <= text[0] && text[0] <= 'z' || 'A' <= text[0] && text[0] <= 'Z')
}

// mayHaveUnreportedHole reports whether a file in which Lean's build warned of no sorry
// may have a hole all the same: under #check, say, or with the warning hushed.
func mayHaveUnreportedHole(text string, setup worker.Setup) bool {
	const warning = "warn.sorry"
	if strings.Contains(text, warning) || strings.Contains(text, "#guard_msgs") || setup.Options[warning] != nil || setup.Options["weak."+warning] != nil {
		return true
	}
	return lastHoleBound(codeOf(text)) >= 0
}

// buildMayHelp reports whether a build of the file could spare Lean any work. With
// at most one theorem there is no proof to pass over, and with a hole the file must be read.
func buildMayHelp(text string) bool {
	code := codeOf(text)
	return len(theoremKeyword.FindAll(code, 2)) > 1 || lastHoleBound(code) < 0
}

// codeOf returns a text without its comments, literals, «names» and quotations.
func codeOf(text string) []byte {
	code := leantext.Map(text, func(t leantext.Token) string {
		if t.IsComment() || t.Kind == leantext.String || t.Kind == leantext.Char || strings.Contains(t.Text, "«") {
			return " "
		}
		return t.Text
	})
	return quoted.ReplaceAll([]byte(code), []byte(" "))
}

// afterLine is the byte after the line of that number, which counts from 1.
func afterLine(text string, number int) (end int) {
	for line := range strings.Lines(text) {
		number--
		if number < 0 {
			break
		}
		end += len(line)
	}
	return end
}
