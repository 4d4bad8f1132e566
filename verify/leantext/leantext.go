// Package leantext splits Lean source into comments, literals, names and symbols.
// It knows no grammar and no notation: what a text means is for Lean to say.
package leantext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is the class of a token.
type Kind uint8

// The kinds of token. A comment, string or «name» that is not closed runs to the end of the text.
const (
	Symbol     Kind = iota // a number, ]' or '', or any other single character
	Space                  // spaces, tabs and line ends
	Comment                // -- without its line end, or /- -/ with those nested in it
	DocComment             // /-- -/ or /-! -/
	String                 // plain or raw; the code in the braces of s!"…" has tokens of its own
	Char                   // 'a', but not the prime of h' or xs[i]'h
	Name                   // a keyword or a dotted name, whose parts may be «quoted»
)

// Token is a stretch of a text. Start is its byte offset.
type Token struct {
	Kind  Kind
	Start int
	Text  string
}

// End returns the offset after the token.
func (t Token) End() int { return t.Start + len(t.Text) }

// IsComment reports whether the token is a comment or a doc comment.
func (t Token) IsComment() bool { return t.Kind == Comment || t.Kind == DocComment }

// Tokens yields the tokens that make up text, in time linear in what it reads.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		var s scanner
		for at := 0; at < len(text); {
			kind, length := s.next(text[at:])
			token := Token{kind, at, text[at : at+length]}
			if !yield(token) {
				return
			}
			if kind != Space {
				s.previous = token.Text
			}
			at += length
		}
	}
}

// Map returns text with each token replaced by what replace makes of it.
func Map(text string, replace func(Token) string) string {
	var out strings.Builder
	out.Grow(len(text))
	for token := range Tokens(text) {
		out.WriteString(replace(token))
	}
	return out.String()
}

// MapComments is Map for comments and doc comments alone.
func MapComments(text string, replace func(comment string) string) string {
	return Map(text, func(t Token) string {
		if t.IsComment() {
			return replace(t.Text)
		}
		return t.Text
	})
}

type scanner struct {
	previous string // the last token that is not space
	braces   []int  // for each interpolated string that is open, the braces open in its code
}

// next returns the kind and length of the token that text starts with.
func (s *scanner) next(text string) (Kind, int) {
	first, size := utf8.DecodeRuneInString(text)
	switch {
	case isSpace(first):
		return Space, span(text, isSpace)
	case strings.HasPrefix(text, "--"):
		line, _, _ := strings.Cut(text, "\n")
		return Comment, len(line)
	case strings.HasPrefix(text, "/--") || strings.HasPrefix(text, "/-!"):
		return DocComment, blockCommentLength(text)
	case strings.HasPrefix(text, "/-"):
		return Comment, blockCommentLength(text)
	case first == '"':
		return String, s.stringLength(text, interpolates(s.previous))
	case len(s.braces) > 0 && (first == '{' || first == '}'):
		return s.brace(text)
	case first == 'r' && strings.HasPrefix(strings.TrimLeft(text[1:], "#"), `"`):
		hashes, _, _ := strings.Cut(text[1:], `"`)
		return String, through(text, len(`r"`)+len(hashes), `"`+hashes)
	case strings.HasPrefix(text, "]'") || strings.HasPrefix(text, "''"):
		return Symbol, 2
	case first == '\'' && charLength(text) > 0:
		return Char, charLength(text)
	case startsName(first):
		return Name, nameLength(text)
	case '0' <= first && first <= '9':
		return Symbol, span(text, func(r rune) bool { return r < utf8.RuneSelf && isAlphanumeric(r) })
	}
	return Symbol, size
}

// interpolates reports whether a string after this token has code in its braces.
func interpolates(token string) bool {
	return token == "s!" || token == "m!" || token == "f!" || token == "println!" || token == "throwError"
}

// brace reads a brace in the code of an interpolated string. The one that ends the code resumes the string.
func (s *scanner) brace(text string) (Kind, int) {
	last := len(s.braces) - 1
	switch {
	case text[0] == '{':
		s.braces[last]++
	case s.braces[last] > 0:
		s.braces[last]--
	default:
		s.braces = s.braces[:last]
		return String, s.stringLength(text, true)
	}
	return Symbol, 1
}

// stringLength measures a string from its opening quote or brace to its closing one.
func (s *scanner) stringLength(text string, interpolated bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case text[i] == '"':
			return i + 1
		case text[i] == '{' && interpolated:
			s.braces = append(s.braces, 0)
			return i + 1
		}
	}
	return len(text)
}

// blockCommentLength looks for marks only after the third character, as Lean does.
func blockCommentLength(text string) int {
	depth := 1
	for i := len("/--"); i+1 < len(text); i++ {
		switch text[i : i+2] {
		case "/-":
			depth, i = depth+1, i+1
		case "-/":
			depth, i = depth-1, i+1
		}
		if depth == 0 {
			return i + 1
		}
	}
	return len(text)
}

// charLength measures the character literal that text starts with, or returns 0.
func charLength(text string) int {
	inside, size := utf8.DecodeRuneInString(text[1:])
	switch {
	case strings.HasPrefix(text, `'\u`):
		size = len(`\u03b1`)
	case strings.HasPrefix(text, `'\x`):
		size = len(`\x41`)
	case inside == '\\':
		size = len(`\n`)
	}
	if 1+size >= len(text) || text[1+size] != '\'' {
		return 0
	}
	return size + len("''")
}

func nameLength(text string) int {
	for at := 0; ; at += len(".") {
		if strings.HasPrefix(text[at:], "«") {
			at = through(text, at, "»")
		} else {
			at += span(text[at:], continuesName)
		}
		rest, dotted := strings.CutPrefix(text[at:], ".")
		if next, _ := utf8.DecodeRuneInString(rest); !dotted || !startsName(next) {
			return at
		}
	}
}

func isSpace(r rune) bool        { return r == ' ' || r == '\n' || r == '\r' || r == '\t' }
func isAlphanumeric(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }
func startsName(r rune) bool     { return r == '_' || r == '«' || unicode.IsLetter(r) }
func continuesName(r rune) bool  { return isAlphanumeric(r) || r == '\'' || r == '!' || r == '?' }

// span measures the longest prefix of text whose characters all pass the test.
func span(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

// through returns the offset after the first closer in text[from:], or else the text's length.
func through(text string, from int, closer string) int {
	_, after, _ := strings.Cut(text[from:], closer)
	return len(text) - len(after)
}
