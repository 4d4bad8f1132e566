// Package plot draws line charts, stacked bars and timelines as SVG, and puts
// them in one HTML page that needs no script and no other file.
package plot

import (
	_ "embed"
	"html/template"
	"io"
)

// Page is a report.
type Page struct {
	Title    string
	Lead     string
	Sections []Section
}

// Section is one topic of a report. Every field is optional.
type Section struct {
	Title    string
	Text     string
	Terms    []Term
	Table    [][]string // its first row and first column are headings
	Figures  []Figure
	Timeline *Timeline // at most one on a page
	Code     string
}

// Term is a word that a section explains.
type Term struct{ Name, Meaning string }

// Figure is a drawing, as made by Lines or Bars.
type Figure struct {
	Title         string
	Width, Height float64
	Legend        []Key
	Boxes         []Box
	Strokes       []Stroke
	Labels        []Label
}

// Colour is a place in the page's palette, which has a light and a dark form.
type Colour string

// The palette.
const (
	Blue   Colour = "blue"
	Orange Colour = "orange"
	Green  Colour = "green"
	Red    Colour = "red"
	Purple Colour = "purple"
	Yellow Colour = "yellow"
	Grey   Colour = "grey"
	grid   Colour = "grid"
)

// Key is one entry of a legend.
type Key struct {
	Name   string
	Colour Colour
}

// Box is a filled rectangle. Hint shows when the pointer is over it.
type Box struct {
	X, Y, Width, Height float64
	Colour              Colour
	Hint                string
}

// Stroke is a line through points.
type Stroke struct {
	Points []Point
	Colour Colour
	Hint   string
}

// Point is a place, in a chart's units or a figure's.
type Point struct{ X, Y float64 }

// Label is text. Anchor is start, middle or end.
type Label struct {
	Point
	Text, Anchor string
}

//go:embed page.html
var pageSource string

// Write writes the page as HTML.
func (p Page) Write(out io.Writer) error {
	page, err := template.New("page").Funcs(template.FuncMap{"layOut": layOut}).Parse(pageSource)
	if err != nil {
		return err
	}
	return page.Execute(out, p)
}
