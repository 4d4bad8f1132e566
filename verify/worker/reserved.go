package worker

import (
	_ "embed"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/verify/leantext"
)

// A release of Lean may reserve a word that the workers use as a name. So we ask each
// toolchain for its tokens, and write such a name as «name» before we compile it.

// tokensFile is the script that prints a toolchain's tokens.
const tokensFile = "Tokens.lean"

// keywords are the words that the workers' source may use as syntax: those that
// Lean 4.33 reserves, and the tactics, attributes and kinds of syntax that we name.
//
//go:embed keywords.txt
var keywords string

// newlyReserved returns those of the tokens, given one a line, that could be names of ours.
func newlyReserved(tokens string) map[string]bool {
	reserved := map[string]bool{}
	for token := range strings.FieldsSeq(tokens) {
		if isSimpleName(token) {
			reserved[token] = true
		}
	}
	for keyword := range strings.FieldsSeq(keywords) {
		delete(reserved, keyword)
	}
	return reserved
}

// isSimpleName reports whether text is one name with no dot.
func isSimpleName(text string) bool {
	tokens := slices.Collect(leantext.Tokens(text))
	return len(tokens) == 1 && tokens[0].Kind == leantext.Name && !strings.Contains(text, ".")
}

// escapeReserved puts each reserved word of source between « and », except as part of #word or word%.
func escapeReserved(source string, reserved map[string]bool) string {
	return leantext.Map(source, func(t leantext.Token) string {
		if reserved[t.Text] && !strings.HasSuffix(source[:t.Start], "#") && !strings.HasPrefix(source[t.End():], "%") {
			return "«" + t.Text + "»"
		}
		return t.Text
	})
}
