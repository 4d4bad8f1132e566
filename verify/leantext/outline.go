package leantext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Command is one command of a file, with its doc comment, attributes and modifiers.
type Command struct {
	Keyword   string
	Namespace string // the one that it stands in
	Name      string // the full name that it declares, if it names one
	// Tokens holds all its tokens but for spaces and plain comments. Body is the index of the keyword.
	Tokens []Token
	Body   int
	// FirstLine and LastLine count from 1.
	FirstLine, LastLine int
}

var (
	declaring = wordSet("theorem lemma def abbrev irreducible_def opaque axiom instance structure class inductive example proof_wanted alias")
	otherWork = wordSet("namespace section end mutual open export variable universe include omit attribute set_option import " +
		"notation infix infixl infixr prefix postfix macro macro_rules syntax elab elab_rules declare_syntax_cat initialize blueprint_comment #")
	modifiers = wordSet("private protected public noncomputable unsafe partial nonrec meta local scoped")
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Declares reports whether the command is a declaration, named or not.
func (c Command) Declares() bool { return declaring[c.Keyword] }

// Outline splits a file into commands, by the keywords that start its lines. It runs no Lean, so it
// misses what macros declare, and takes a command that it does not know for a part of the one before.
func Outline(text string) []Command {
	tokens := layOut(text)
	var commands []Command
	var scopes []string // one for each name part of an open namespace or section, which is empty for a section
	start, body := nextCommand(tokens, 0, len(text))
	for start < len(tokens) {
		// Tactics and fields are indented more than their command.
		indent := tokens[start].column
		if !declaring[tokens[body].Text] {
			indent = len(text)
		}
		next, nextBody := nextCommand(tokens, body+1, indent)
		if next < len(tokens) && tokens[next-1].Text == "in" && !declaring[tokens[body].Text] {
			body = nextBody // as after `open Nat in`
			continue
		}
		last := tokens[next-1]
		command := Command{
			Keyword: tokens[body].Text, Body: body - start, Namespace: namespaceOf(scopes),
			FirstLine: tokens[start].line, LastLine: last.line + strings.Count(last.Text, "\n"),
		}
		for _, token := range tokens[start:next] {
			command.Tokens = append(command.Tokens, token.Token)
		}
		command.Name = command.declaredName()
		commands, scopes = append(commands, command), command.enter(scopes)
		start, body = next, nextBody
	}
	return commands
}

// placedToken is a token and where it stands.
type placedToken struct {
	Token
	line, column int
	startsLine   bool
}

func layOut(text string) (tokens []placedToken) {
	line, lineStart, lastLine := 1, 0, 0
	for token := range Tokens(text) {
		breaks := strings.Count(token.Text, "\n")
		isMark := token.Text == "\ufeff"
		if token.Kind != Space && token.Kind != Comment && !strings.HasPrefix(token.Text, "/-!") && !isMark {
			tokens = append(tokens, placedToken{token, line, token.Start - lineStart, line > lastLine})
			lastLine = line + breaks
		}
		if breaks > 0 {
			line, lineStart = line+breaks, token.Start+strings.LastIndexByte(token.Text, '\n')+1
		} else if isMark {
			lineStart = token.End()
		}
	}
	return tokens
}

// nextCommand finds the next command that starts a line, and its keyword. One that is
// indented by more than indent counts only if it is a theorem.
func nextCommand(tokens []placedToken, from, indent int) (start, keyword int) {
	for start = from; start < len(tokens); start = max(start+1, keyword) {
		keyword = start
		if !tokens[start].startsLine {
			continue
		}
		keyword = afterModifiers(tokens, start)
		if keyword == len(tokens) {
			break
		}
		word := tokens[keyword].Text
		if word == "theorem" || word == "lemma" || tokens[start].column <= indent && (declaring[word] || otherWork[word]) {
			return start, keyword
		}
	}
	return len(tokens), len(tokens)
}

// afterModifiers passes over a doc comment, attributes and words such as private.
func afterModifiers(tokens []placedToken, at int) int {
	for depth := 0; at < len(tokens); at++ {
		switch text := tokens[at].Text; {
		case depth > 0 && (text == "]" || text == "]'"):
			depth--
		case depth > 0 && text == "[":
			depth++
		case depth > 0 || tokens[at].Kind == DocComment || modifiers[text]:
		case text == "@" && at+1 < len(tokens) && tokens[at+1].Text == "[":
			depth, at = 1, at+1
		default:
			return at
		}
	}
	return at
}

// maxScopes bounds the nesting of namespaces, and so the length of a name.
const maxScopes = 64

func namespaceOf(scopes []string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(scopes), func(part string) bool { return part == "" }), ".")
}

// word returns the name after the keyword, if there is one.
func (c Command) word() string {
	rest := c.Tokens[c.Body+1:]
	if len(rest) > 0 && c.Keyword == "class" && (rest[0].Text == "inductive" || rest[0].Text == "abbrev") {
		rest = rest[1:]
	}
	if len(rest) > 1 && rest[0].Text == "(" && rest[1].Text == "priority" {
		rest = rest[1+slices.IndexFunc(rest, func(t Token) bool { return t.Text == ")" }):]
	}
	if len(rest) == 0 || rest[0].Kind != Name {
		return ""
	}
	return rest[0].Text
}

func (c Command) declaredName() string {
	if word := c.word(); word != "" && c.Declares() && c.Keyword != "example" {
		return Qualify(c.Namespace, word)
	}
	return ""
}

// Qualify returns the full name of what is declared as name in a namespace.
func Qualify(namespace, name string) string {
	if rooted, ok := strings.CutPrefix(name, "_root_."); ok || namespace == "" {
		return rooted
	}
	return namespace + "." + name
}

// enter returns the scopes that are open after the command.
func (c Command) enter(scopes []string) []string {
	parts := strings.Split(c.word(), ".")
	switch c.Keyword {
	case "namespace":
		scopes = append(scopes, parts...)
	case "section", "mutual":
		scopes = append(scopes, make([]string, len(parts))...)
	case "end":
		scopes = scopes[:max(0, len(scopes)-len(parts))]
	}
	return scopes[:min(len(scopes), maxScopes)]
}

// CommandAt returns the command of an outline that covers a line.
func CommandAt(outline []Command, line int) (Command, bool) {
	at, _ := slices.BinarySearchFunc(outline, line, func(c Command, line int) int { return c.LastLine - line })
	if at == len(outline) || outline[at].FirstLine > line {
		return Command{}, false
	}
	return outline[at], true
}

// maxName is the length, in bytes, of the longest text that IsName passes.
const maxName = 500

// IsName reports whether text is one name, such as Nat.add_comm, and can be printed as it is.
func IsName(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return len(text) <= maxName && startsName(first) && nameLength(text) == len(text) && utf8.ValidString(text) &&
		strings.Count(text, "«") == strings.Count(text, "»") && !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) })
}
