package plot

import (
	"math"
	"strconv"
)

// Timeline shows stretches of time on named rows, from zero to Until. It takes the page's
// width whatever that is. The reader picks one topic, which is then outlined and listed.
type Timeline struct {
	Title, Unit string
	Until       float64
	Legend      []Key
	Rows        []string
	Moments     []Moment
	Bands       []Band
	BandName    string

	Question string // what picking a topic is called
	Topics   []Topic
	Picked   int // at first
}

// Topic is some stretches that belong together, and what there is to say of them.
type Topic struct {
	Name      string
	Stretches []Stretch
	Tables    []Table
}

// Table is rows of text. Empty stands in for them if there are none.
type Table struct {
	Caption, Empty string
	Headings       []string
	Rows           [][]string
}

// Stretch is a span of time on one row.
type Stretch struct {
	Row      int
	From, To float64
	Colour   Colour
	Hint     string
}

// Moment is an instant that is marked across all rows. Time is At in words.
type Moment struct {
	At         float64
	Time, Name string
}

// Band is a span of time that is shaded across all rows.
type Band struct{ From, To float64 }

// A timeline's heights are in pixels, and its widths in percent.
const (
	lineHeight  = 15
	markerLines = 3
	letterShare = 0.75 // of a wide page's width
)

// timelineLayout gives the page's template the places of a timeline's parts.
type timelineLayout struct {
	*Timeline
	Top, Bottom, Height float64
	pitch               float64
}

func layOut(t *Timeline) timelineLayout {
	l := timelineLayout{Timeline: t, pitch: min(24, max(3, 700/float64(max(len(t.Rows), 1))))}
	l.Top = 6 + lineHeight*float64(min(len(t.Moments), markerLines))
	l.Bottom = l.Top + l.pitch*float64(len(t.Rows))
	l.Height = l.Bottom + 42
	return l
}

func percent(share float64) string { return strconv.FormatFloat(share, 'f', 2, 64) + "%" }

func (l timelineLayout) share(at float64) float64 { return 100 * at / positive(l.Until) }

// X returns the place of a time.
func (l timelineLayout) X(at float64) string { return percent(l.share(at)) }

// Width returns that of a span of time, which is never too thin to see.
func (l timelineLayout) Width(from, to float64) string {
	return percent(max(l.share(to-from)-0.06, 0.06))
}

// RowTop returns where a row's stretches start.
func (l timelineLayout) RowTop(row int) float64 {
	return math.Round(10*(l.Top+l.pitch*(float64(row)+0.1))) / 10
}

// RowHeight returns how high a stretch is.
func (l timelineLayout) RowHeight() float64 { return math.Round(8*l.pitch) / 10 }

// RowsHeight returns how high all rows are together.
func (l timelineLayout) RowsHeight() float64 { return l.Bottom - l.Top }

// RowNames returns as many of the rows' names as fit.
func (l timelineLayout) RowNames() (names []Label) {
	for row := 0; row < len(l.Rows); row += int(math.Ceil(lineHeight / l.pitch)) {
		names = append(names, Label{Point: Point{Y: l.Top + l.pitch*(float64(row)+0.5)}, Text: l.Rows[row]})
	}
	return names
}

// Ticks returns the axis's labels, with X as a time.
func (l timelineLayout) Ticks() (labels []Label) {
	for _, tick := range ticks(positive(l.Until)) {
		labels = append(labels, Label{Point: Point{X: tick}, Text: Number(tick)})
	}
	return labels
}

// momentMarker is a moment's line, with its number and, where there is room, its name.
type momentMarker struct {
	Moment
	Number int
	Y      float64
	Anchor string // empty if no line of names has room for it
}

// Markers places each moment's name on the first line that has room.
func (l timelineLayout) Markers() []momentMarker {
	markers := make([]momentMarker, len(l.Moments))
	var taken [markerLines]float64 // how far each line is filled
	for i, m := range l.Moments {
		markers[i] = momentMarker{Moment: m, Number: i + 1, Y: l.Top}
		start, width, anchor := l.share(m.At), letterShare*float64(len(m.Name)+2), "start"
		if start+width > 100 {
			start, anchor = start-width, "end"
		}
		for line := range min(len(l.Moments), markerLines) {
			if start >= taken[line] {
				markers[i].Y, markers[i].Anchor, taken[line] = l.Top-lineHeight*(float64(line)+0.5), anchor, start+width
				break
			}
		}
	}
	return markers
}
