package model

import (
	_ "embed"
	"strings"
	"text/template"

	"github.com/qedmesh/qedmesh/internal/project"
)

const (
	// How many bytes of the file a prompt shows. Its other parts are in proportion.
	fullRoom, smallRoom = 12_000, 2000
	// smallReply, with smallRoom, fits a model that holds 4,096 tokens.
	smallReply = 1500
	maxLessons = 5
)

// question is all that a model is told in one call. A later call repeats the
// earlier one's start, which providers cache.
type question struct {
	project.Brief
	Lessons     []string
	Last        *feedback // nil at first
	WantsSketch bool
	Room        int
}

// feedback is what became of the last reply.
type feedback struct {
	Proof, Errors string
	CutShort      bool
}

//go:embed prompt.tmpl
var promptText string

var prompt = template.Must(template.New("").Funcs(template.FuncMap{"join": strings.Join}).Parse(promptText))

func (q question) String() string {
	var text strings.Builder
	if err := prompt.Execute(&text, q); err != nil {
		panic(err) // the template is ours, and the builder takes everything
	}
	return text.String()
}

// Clip keeps the start and the end of a text that has more than its share of the
// room: the imports and the hole, or the first error and the goals left.
func (q question) Clip(share int, text string) string {
	most := q.Room / share
	if len(text) <= most {
		return text
	}
	head, tail := text[:most/4], text[len(text)-most*3/4:]
	if end := strings.LastIndexByte(head, '\n'); end > 0 {
		head = head[:end]
	}
	if _, whole, ok := strings.Cut(tail, "\n"); ok && len(whole) > len(tail)/2 {
		tail = whole
	}
	return strings.ToValidUTF8(head+"\n-- (lines left out)\n"+tail, "")
}

// Quote is Clip with a mark before each line, so that no line of the text can pass for ours.
func (q question) Quote(share int, text string) string {
	return "> " + strings.ReplaceAll(q.Clip(share, text), "\n", "\n> ")
}
