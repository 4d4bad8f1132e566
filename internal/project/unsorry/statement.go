package unsorry

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// statement is a goal's Lean file as unsorry's tools see it. They read it as
// text, and so must we, quirks included: their gates recompute all of this.
type statement struct {
	source string // the whole file
	name   string // the theorem's
	line   int    // where it is declared
	text   string // from the keyword to the first :=, on one line
}

var namePattern = regexp.MustCompile(`^(?:theorem|lemma) ([A-Za-z_][A-Za-z0-9_']*)`)

// parseStatement reads a goal's file, with Unix line ends. Its error is a *syntaxError.
func parseStatement(source string) (statement, error) {
	code := withoutCommentsOrImports(source)
	start := findKeyword(code)
	if start < 0 {
		return statement{}, errorAt(source, 0, "the file declares no theorem")
	}
	declaration, _, found := strings.Cut(code[start:], ":=")
	if !found {
		return statement{}, errorAt(code, start, "the theorem has no :=")
	}
	text := collapseSpace(declaration)
	name := namePattern.FindStringSubmatch(text)
	if name == nil {
		return statement{}, errorAt(code, start, "the theorem's name is not one that unsorry's gates can read: use ASCII letters, digits and _")
	}
	return statement{source: source, name: name[1], line: lineAt(code, start), text: text}, nil
}

// withoutCommentsOrImports empties the lines that are comments or imports, so that the others keep their numbers.
func withoutCommentsOrImports(source string) string {
	var code strings.Builder
	code.Grow(len(source))
	for line := range strings.Lines(source) {
		if trimmed := strings.TrimLeftFunc(line, isSpace); strings.HasPrefix(trimmed, "--") || strings.HasPrefix(trimmed, "import") {
			line = "\n"
		}
		code.WriteString(line)
	}
	return code.String()
}

// findKeyword returns the offset of the first whole word theorem or lemma, or -1.
func findKeyword(code string) int {
	for at := range code {
		rest, found := strings.CutPrefix(code[at:], "theorem")
		if !found {
			rest, found = strings.CutPrefix(code[at:], "lemma")
		}
		if !found {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(code[:at])
		after, _ := utf8.DecodeRuneInString(rest)
		if !inWord(before) && !inWord(after) {
			return at
		}
	}
	return -1
}

// inWord and isSpace are Python's \w and \s.
func inWord(r rune) bool  { return r == '_' || unicode.IsLetter(r) || unicode.IsNumber(r) }
func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

// collapseSpace is Python's " ".join(text.split()).
func collapseSpace(text string) string { return strings.Join(strings.FieldsFunc(text, isSpace), " ") }

// sha returns the address under which the library's index holds the statement.
func (s statement) sha() string {
	sum := sha256.Sum256([]byte(s.text))
	return hex.EncodeToString(sum[:])
}

// closedType returns the theorem's type with its binders under a ∀.
func (s statement) closedType() (closed string, ok bool) {
	signature := s.text[len(namePattern.FindString(s.text)):]
	depth := 0
	for i, r := range signature {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case r == ':' && depth == 0:
			binders, claim := strings.TrimSpace(signature[:i]), strings.TrimSpace(signature[i+1:])
			if binders == "" {
				return claim, true
			}
			return "∀ " + binders + ", " + claim, true
		}
	}
	return "", false
}

// commands returns source's lines that start with keyword, such as its imports.
func commands(source, keyword string) []string {
	var found []string
	for line := range strings.Lines(source) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, keyword+" ") {
			found = append(found, line)
		}
	}
	return found
}
