package plot

import (
	"math"
	"strconv"
)

// half is a figure's width, which is half of the page's.
const half = 470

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
			f.Boxes = append(f.Boxes, Box{f.x(reached), middle - 0.3*pitch, f.x(value) - f.left, 0.6 * pitch, parts[i].Colour, hint})
			reached += value
		}
	}
	return *f.Figure
}
