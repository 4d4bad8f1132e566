package worker

import (
	_ "embed"
	"regexp"
	"strings"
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
		if wordPattern.FindString(token) == token && !strings.ContainsAny(token, ".%") {
			reserved[token] = true
		}
	}
	for keyword := range strings.FieldsSeq(keywords) {
		delete(reserved, keyword)
	}
	return reserved
}

// The pieces of our own Lean source. A dotted name is one word, since no keyword can take it.
const (
	word         = `[\p{Latin}\p{Greek}_][\p{Latin}\p{Greek}\p{No}\d_'!?]*(?:\.[\p{Latin}\p{Greek}_«][\p{Latin}\p{Greek}\p{No}\d_'!?»]*)*%?`
	plainString  = `"(?:\\(?s:.)|[^"\\])*"`
	interpolated = `(?:[smf]!|throwError )"(?:\\(?s:.)|\{[^}]*\}|[^"\\{])*"`
	opaque       = `--.*|/-(?s:.*?)-/|'(?:\\.|[^'\\])'|«[^»]*»|[#\d]\w+`
)

var (
	piece       = regexp.MustCompile(opaque + `|` + plainString + `|` + interpolated + `|` + word)
	wordPattern = regexp.MustCompile(word)
	splice      = regexp.MustCompile(`\\(?s:.)|\{[^}]*\}`)
)

// escapeReserved puts each reserved word of source between « and ».
func escapeReserved(source string, reserved map[string]bool) string {
	return piece.ReplaceAllStringFunc(source, func(text string) string {
		switch {
		case reserved[text]:
			return "«" + text + "»"
		case text[0] != '"' && strings.HasSuffix(text, `"`) && !strings.HasPrefix(text, "--"):
			return splice.ReplaceAllStringFunc(text, func(code string) string {
				if code[0] == '\\' {
					return code
				}
				return escapeReserved(code, reserved)
			})
		}
		return text
	})
}
