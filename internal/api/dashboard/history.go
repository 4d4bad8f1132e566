package dashboard

import (
	"slices"
	"time"
)

// Point is a node over one step of a plot.
type Point struct {
	Time int64 `json:"time"` // when the step began, in Unix seconds

	// As it last stood.
	Proved int `json:"proved"`
	// Seconds of CPU within the step.
	Work       float64 `json:"work,omitempty"`
	Duplicated float64 `json:"duplicated,omitempty"`
	// At their highest.
	Debt        float64 `json:"debt,omitempty"`
	Temperature float64 `json:"temperature,omitempty"` // zero if not measured
}

func (p *Point) absorb(later Point) {
	p.Proved = later.Proved
	p.Work, p.Duplicated = p.Work+later.Work, p.Duplicated+later.Duplicated
	p.Debt, p.Temperature = max(p.Debt, later.Debt), max(p.Temperature, later.Temperature)
}

// Span is how far back a plot reaches.
type Span string

var spans = map[Span]time.Duration{
	"minutes": pointsInSpan * SampleInterval,
	"hour":    time.Hour,
	"day":     24 * time.Hour,
	"month":   30 * 24 * time.Hour,
}

const (
	pointsInSpan = 300
	// SampleInterval is the step of the shortest span.
	SampleInterval = 2 * time.Second
)

func (s Span) step() int64 { return int64(spans[s].Seconds()) / pointsInSpan }

// History keeps the same few points for each span, so its size has a bound.
// Steps in which the node did not run have no point.
type History map[Span][]Point

// Add takes in a sample.
func (h History) Add(sample Point) {
	for span := range spans {
		step := span.step()
		point := sample
		point.Time -= point.Time % step
		// A point from the future means that the clock has been set back.
		points := slices.DeleteFunc(h[span], func(p Point) bool { return p.Time > point.Time || p.Time <= point.Time-pointsInSpan*step })
		if last := len(points) - 1; last >= 0 && points[last].Time == point.Time {
			points[last].absorb(point)
		} else {
			points = append(points, point)
		}
		h[span] = points
	}
}

// Series is one span's points, earliest first.
type Series struct {
	Step   int64   `json:"step"` // in seconds
	Points []Point `json:"points"`
}

// Series returns a copy of a span, which is empty if there is no such span.
func (h History) Series(span Span) Series {
	return Series{Step: span.step(), Points: append([]Point{}, h[span]...)}
}

// Last returns the latest point, or the zero Point.
func (h History) Last() Point {
	if points := h["minutes"]; len(points) > 0 {
		return points[len(points)-1]
	}
	return Point{}
}

// Clone returns a copy that shares nothing with h.
func (h History) Clone() History {
	clone := History{}
	for span, points := range h {
		clone[span] = slices.Clone(points)
	}
	return clone
}
