package worker

import "github.com/qedmesh/qedmesh/verify/leantext"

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
	header, _ := parseHeader(Normalize(source))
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
	_, end := parseHeader(source)
	return source[:end]
}

// parseHeader returns the header of source, and the offset at which it ends.
func parseHeader(source string) (Header, int) {
	words := headerWords{}
	for token := range leantext.Tokens(source) {
		if token.Kind == leantext.Name {
			words.rest = append(words.rest, token)
		} else if token.Kind != leantext.Space && token.Kind != leantext.Comment {
			break
		}
	}
	header := Header{IsModule: words.accept("module"), Imports: []Import{}}
	if !words.accept("prelude") {
		header.Imports = append(header.Imports,
			Import{Module: "Init", Exported: true}, Import{Module: "Init", Exported: true, Meta: true})
	}
	for {
		end := words.end
		public, meta, imports, all := words.accept("public"), words.accept("meta"), words.accept("import"), words.accept("all")
		if !imports || len(words.rest) == 0 {
			return header, end
		}
		header.Imports = append(header.Imports, Import{Module: words.take(), All: all, Exported: public || !header.IsModule, Meta: meta})
	}
}

// headerWords reads the keywords and names that a file starts with.
type headerWords struct {
	rest []leantext.Token
	end  int // of the last word taken
}

func (w *headerWords) take() string {
	word := w.rest[0]
	w.rest, w.end = w.rest[1:], word.End()
	return word.Text
}

// accept takes the next word if it is keyword.
func (w *headerWords) accept(keyword string) bool {
	found := len(w.rest) > 0 && w.rest[0].Text == keyword
	if found {
		w.take()
	}
	return found
}
