package plot

import (
	"math"
	"strconv"
)

// A figure takes half of the page's width, or all of it.
const (
	half = 470
	full = 960
)

// frame maps a chart's units onto the part of a figure inside its axes.
type frame struct {
	*Figure
	left, right, top, bottom float64
	most                     Point
}

func (f frame) x(value float64) float64 { return f.left + (f.right-f.left)*value/f.most.X }

func (f frame) y(value float64) float64 { return f.bottom - (f.bottom-f.top)*value/f.most.Y }

func (f frame) label(x, y float64, anchor, text string) {
	f.Labels = append(f.Labels, Label{Point{x, y}, text, anchor})
}

func (f frame) rule(from, to Point, colour Colour, hint string) {
	f.Strokes = append(f.Strokes, Stroke{[]Point{from, to}, colour, hint})
}

func (f frame) xAxis(name string) {
	f.rule(Point{f.left, f.bottom}, Point{f.right, f.bottom}, grid, "")
	for _, tick := range ticks(f.most.X) {
		f.rule(Point{f.x(tick), f.bottom}, Point{f.x(tick), f.bottom + 5}, grid, "")
		f.label(f.x(tick), f.bottom+14, "middle", Number(tick))
	}
	f.label((f.left+f.right)/2, f.bottom+32, "middle", name)
}

// ticks returns round values from zero to most.
func ticks(most float64) []float64 {
	step := math.Pow(10, math.Floor(math.Log10(most)))
	switch leading := most / step; {
	case leading < 1.5:
		step /= 5
	case leading < 4:
		step /= 2
	}
	var values []float64
	for i := 0.0; i*step <= most*(1+1e-9); i++ {
		values = append(values, i*step)
	}
	return values
}

// Number writes a value to three significant digits, or whole if it has more.
func Number(value float64) string {
	if math.Abs(value) >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

// positive keeps an empty chart's scale from being zero.
func positive(most float64) float64 {
	if most > 0 {
		return most
	}
	return 1
}

// Series is one line of a chart.
type Series struct {
	Key
	Points []Point
}

// Lines draws series from the origin. The title says what is on the vertical axis.
func Lines(title, xAxis string, series ...Series) Figure {
	f := frame{Figure: &Figure{Title: title, Width: half, Height: 270}, left: 46, right: half - 16, top: 10, bottom: 228}
	for _, s := range series {
		for _, p := range s.Points {
			f.most = Point{max(f.most.X, p.X), max(f.most.Y, p.Y)}
		}
	}
	f.most = Point{positive(f.most.X), positive(f.most.Y)}
	f.xAxis(xAxis)
	for _, tick := range ticks(f.most.Y) {
		f.rule(Point{f.left, f.y(tick)}, Point{f.right, f.y(tick)}, grid, "")
		f.label(f.left-6, f.y(tick), "end", Number(tick))
	}
	for _, s := range series {
		line := Stroke{Colour: s.Colour, Hint: s.Name}
		for _, p := range s.Points {
			line.Points = append(line.Points, Point{f.x(p.X), f.y(p.Y)})
		}
		f.Legend, f.Strokes = append(f.Legend, s.Key), append(f.Strokes, line)
	}
	return *f.Figure
}

// Bar is one row of a bar chart, with a value for each of the chart's parts.
type Bar struct {
	Name   string
	Values []float64
}

// Bars draws horizontal bars, each a stack of the same parts.
func Bars(title, xAxis string, parts []Key, bars ...Bar) Figure {
	const letterWidth = 7
	pitch := min(64, max(26, 200/float64(max(len(bars), 1))))
	f := frame{Figure: &Figure{Title: title, Width: half}, right: half - 16, top: 4}
	f.bottom = f.top + pitch*float64(len(bars))
	f.Height = f.bottom + 42
	if len(parts) > 1 {
		f.Legend = parts
	}
	for _, bar := range bars {
		total := 0.0
		for _, value := range bar.Values {
			total += value
		}
		f.most.X, f.left = max(f.most.X, total), max(f.left, float64(letterWidth*len(bar.Name)+14))
	}
	f.most.X = positive(f.most.X)
	f.xAxis(xAxis)
	for row, bar := range bars {
		middle, reached := f.top+pitch*(float64(row)+0.5), 0.0
		f.label(f.left-8, middle, "end", bar.Name)
		for i, value := range bar.Values {
			hint := bar.Name + ", " + parts[i].Name + ": " + Number(value)
			f.Boxes = append(f.Boxes, Box{f.x(reached), middle - 0.3*pitch, f.x(value) - f.left, 0.6 * pitch, parts[i].Colour, hint, Label{}})
			reached += value
		}
	}
	return *f.Figure
}

// Stretch is a span of time on one row of a timeline.
type Stretch struct {
	Row        int
	From, To   float64
	Colour     Colour
	Name, Hint string // the name is written on it, if it fits
}

// Moment is an instant that a timeline marks across all its rows.
type Moment struct {
	At   float64
	Name string
}

// Timeline draws stretches on named rows, from zero to until.
func Timeline(title, xAxis string, until float64, legend []Key, rows []string, stretches []Stretch, moments []Moment) Figure {
	const letterWidth, lineHeight, lines = 6.6, 15, 3
	pitch := min(24, max(3, 700/float64(max(len(rows), 1))))
	f := frame{Figure: &Figure{Title: title, Width: full, Legend: legend}, left: 46, right: full - 16, top: 6}
	f.top += lineHeight * float64(min(len(moments), lines))
	f.bottom, f.most.X = f.top+pitch*float64(len(rows)), positive(until)
	f.Height = f.bottom + 42
	f.xAxis(xAxis)
	for row := 0; row < len(rows); row += int(math.Ceil(lineHeight / pitch)) {
		f.label(f.left-8, f.top+pitch*(float64(row)+0.5), "end", rows[row])
	}
	for _, s := range stretches {
		box := Box{f.x(s.From), f.top + pitch*(float64(s.Row)+0.1), max(f.x(s.To)-f.x(s.From)-0.6, 0.5), 0.8 * pitch, s.Colour, s.Hint, Label{}}
		if pitch >= lineHeight && box.Width > letterWidth*float64(len(s.Name)+1) {
			box.Name = Label{Point{box.X + 4, box.Y + box.Height/2}, s.Name, "start"}
		}
		f.Boxes = append(f.Boxes, box)
	}
	var taken [lines]float64 // how far each line of names is filled
	for _, m := range moments {
		x, top := f.x(m.At), f.top
		width := letterWidth * float64(len(m.Name))
		start, name := x+4, Label{Point{X: x + 4}, m.Name, "start"}
		if start+width > full {
			start, name.X, name.Anchor = x-4-width, x-4, "end"
		}
		for line := range min(len(moments), lines) {
			if start >= taken[line] {
				top, taken[line] = f.top-lineHeight*float64(line+1), start+width+8
				name.Y = top + lineHeight/2
				f.Labels = append(f.Labels, name)
				break
			}
		}
		f.rule(Point{x, top}, Point{x, f.bottom}, marker, m.Name)
	}
	return *f.Figure
}
