package worker

import (
	"strings"
	"unicode"
)

// Import is one line of a header. Its JSON is that of Lean's Import.
type Import struct {
	Module   string `json:"module"`
	All      bool   `json:"importAll"`
	Exported bool   `json:"isExported"`
	Meta     bool   `json:"isMeta"`
}

// Header is what a file imports, the implicit Init included.
type Header struct {
	IsModule bool     `json:"isModule"`
	Imports  []Import `json:"imports"`
}

// ParseHeader reads a file's header, to choose a worker for it. It stops at the
// first thing that it does not know; Lean then parses the header itself, and
// reports any mistake in it.
func ParseHeader(source string) Header {
	header, _ := parseHeader(headerText(Normalize(source)))
	return header
}

// WithCommands returns source, normalized, with commands put in after its header.
func WithCommands(source, commands string) string {
	header := HeaderOf(source)
	return header + "\n" + commands + "\n" + Normalize(source)[len(header):]
}

// HeaderOf returns source, normalized, up to the end of its last import.
func HeaderOf(source string) string {
	source = Normalize(source)
	_, body := parseHeader(headerText(source))
	return source[:len(source)-len(body)]
}

func parseHeader(text headerText) (_ Header, body headerText) {
	header := Header{IsModule: text.accept("module"), Imports: []Import{}}
	if !text.accept("prelude") {
		header.Imports = append(header.Imports,
			Import{Module: "Init", Exported: true}, Import{Module: "Init", Exported: true, Meta: true})
	}
	for {
		body = text
		public := text.accept("public")
		next := Import{Exported: public || !header.IsModule, Meta: text.accept("meta")}
		if !text.accept("import") {
			return header, body
		}
		next.All = text.accept("all")
		if next.Module = text.word(); next.Module == "" {
			return header, body
		}
		header.Imports = append(header.Imports, next)
	}
}

// headerText is what remains to be read.
type headerText string

func (t *headerText) accept(keyword string) bool {
	rest := *t
	if rest.word() != keyword {
		return false
	}
	*t = rest
	return true
}

// word takes the next keyword or dotted name.
func (t *headerText) word() string {
	text := skipTrivia(string(*t))
	quoted := false
	end := strings.IndexFunc(text, func(r rune) bool {
		if quoted || r == '«' {
			quoted = r != '»'
			return false
		}
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !strings.ContainsRune("._'!?", r)
	})
	if end < 0 {
		end = len(text)
	}
	*t = headerText(text[end:])
	return text[:end]
}

// skipTrivia drops leading space and comments. A doc comment is not trivia.
func skipTrivia(text string) string {
	for {
		text = strings.TrimLeft(text, " \t\r\n")
		switch {
		case strings.HasPrefix(text, "--"):
			_, text, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/-") && !strings.HasPrefix(text, "/--") && !strings.HasPrefix(text, "/-!"):
			text = skipBlockComment(text[len("/-"):])
		default:
			return text
		}
	}
}

func skipBlockComment(text string) string {
	for depth := 1; depth > 0 && text != ""; {
		switch {
		case strings.HasPrefix(text, "/-"):
			depth, text = depth+1, text[2:]
		case strings.HasPrefix(text, "-/"):
			depth, text = depth-1, text[2:]
		default:
			text = text[1:]
		}
	}
	return text
}
