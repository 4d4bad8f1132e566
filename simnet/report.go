package simnet

import (
	"fmt"
	"io"
	"time"

	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/simnet/plot"
)

// The timeline shows no more than a browser draws quickly and an eye can read.
const (
	maxTimelineNodes = 200
	maxTimelineSpans = 20_000
	maxTimelineMarks = 100
)

// Table returns the main figures of some runs, one column for each.
func Table(results []*Result) [][]string {
	percent := func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
	var table [][]string
	row := func(name string, cell func(*Result) string) {
		cells := []string{name}
		for _, r := range results {
			cells = append(cells, cell(r))
		}
		table = append(table, cells)
	}
	row("policy", func(r *Result) string { return string(r.Policy) })
	row("proved, of provable", func(r *Result) string { return fmt.Sprintf("%d/%d", r.Proved, r.Provable) })
	row("time to 90% proved", func(r *Result) string { return seconds(r.Until).String() })
	row("proofs per hour", func(r *Result) string { return plot.Number(r.ProofsPerHour) })
	row("workers busy", func(r *Result) string { return percent(r.Busy) })
	row("duplicated time", func(r *Result) string { return percent(r.DuplicateRatio) })
	row("    overlapping", func(r *Result) string { return percent(ratio(r.Effort.Overlap, r.Effort.Total())) })
	row("    after a proof", func(r *Result) string { return percent(ratio(r.Effort.AfterProof, r.Effort.Total())) })
	row("    after a failure", func(r *Result) string { return percent(ratio(r.Effort.AfterFailure, r.Effort.Total())) })
	row("passes that missed", func(r *Result) string { return percent(ratio(r.Effort.Passes, r.Effort.Total())) })
	row("lost with a machine", func(r *Result) string { return percent(ratio(r.Effort.Lost, r.Effort.Total())) })
	row("duplicated, whole run", func(r *Result) string { return percent(r.Whole.DuplicateRatio()) })
	if results[0].Spending != (Spending{}) {
		row("calls to models", func(r *Result) string { return fmt.Sprint(r.Spending.Calls) })
		row("their cost", func(r *Result) string { return plot.Number(r.Spending.Cost) })
	}
	row("busiest node, kB/s in", func(r *Result) string { return plot.Number(r.BytesIn / 1000) })
	row("busiest node, kB/s out", func(r *Result) string { return plot.Number(r.BytesOut / 1000) })
	row("violations", func(r *Result) string { return fmt.Sprint(len(r.Violations)) })
	return table
}

func seconds(count float64) time.Duration {
	return time.Duration(count * float64(time.Second)).Round(time.Second)
}

// WriteReport writes one HTML page that needs no other file: the results side
// by side, and a timeline of the one whose policy is the scenario's.
func WriteReport(out io.Writer, s *Scenario, results []*Result) error {
	shown := s.Own(results)
	page := plot.Page{
		Title: "qedmesh sim: " + s.Name,
		Lead:  fmt.Sprintf("%s %d nodes, %d goals, the %s profile, seed %d.", s.Summary(), shown.Nodes, shown.Goals, s.Profile.Name, shown.Seed),
	}
	for _, r := range results {
		for _, v := range r.Violations {
			page.Sections = append(page.Sections, plot.Section{Title: "Violation under " + string(r.Policy), Code: v.String()})
		}
	}
	page.Sections = append(page.Sections,
		plot.Section{
			Title: "How the work was shared",
			Text: "Figures run until 90% of the provable goals have a proof. " +
				"Duplicated time is all attempt time on a goal beyond what one node alone needed.",
			Table: Table(results), Figures: []plot.Figure{proofChart(results, shown), effortChart(results)},
		},
		plot.Section{Title: "Who worked on what", Figures: []plot.Figure{timeline(shown)}},
		plot.Section{Title: "Scenario", Text: "Trace " + shown.Trace, Code: s.Text},
	)
	return page.Write(out)
}

// unitFor returns the unit in which to plot a span of time.
func unitFor(span time.Duration) (name string, convert func(time.Duration) float64) {
	switch {
	case span > 4*day:
		return "days", func(d time.Duration) float64 { return d.Hours() / 24 }
	case span > 3*time.Hour:
		return "hours", time.Duration.Hours
	case span > 3*time.Minute:
		return "minutes", time.Duration.Minutes
	}
	return "seconds", time.Duration.Seconds
}

// proofChart runs to twice the time of the shown run's last proof: a baseline may take a hundred times it.
func proofChart(results []*Result, shown *Result) plot.Figure {
	until := time.Second
	if len(shown.Proofs) > 0 {
		until = shown.Proofs[len(shown.Proofs)-1] * time.Duration(min(2, len(results)))
	}
	unit, convert := unitFor(until)
	colours := map[node.Policy]plot.Colour{node.Rank: plot.Grey, node.Shard: plot.Purple, node.Mesh: plot.Blue}
	var lines []plot.Series
	for _, r := range results {
		line, count := plot.Series{Key: plot.Key{Name: string(r.Policy), Colour: colours[r.Policy]}, Points: []plot.Point{{}}}, 0.0
		for _, at := range r.Proofs {
			if at <= until {
				line.Points = append(line.Points, plot.Point{X: convert(at), Y: count}, plot.Point{X: convert(at), Y: count + 1})
				count++
			}
		}
		line.Points = append(line.Points, plot.Point{X: convert(until), Y: count})
		lines = append(lines, line)
	}
	return plot.Lines("Goals proved", unit, lines...)
}

func effortChart(results []*Result) plot.Figure {
	parts := []plot.Key{
		{Name: "needed", Colour: plot.Green}, {Name: "lost", Colour: plot.Grey}, {Name: "overlapping", Colour: plot.Red},
		{Name: "after a proof", Colour: plot.Orange}, {Name: "after a failure", Colour: plot.Yellow},
	}
	var bars []plot.Bar
	for _, r := range results {
		bar, e := plot.Bar{Name: string(r.Policy)}, r.Effort
		for _, value := range []float64{e.Needed + e.Passes, e.Lost, e.Overlap, e.AfterProof, e.AfterFailure} {
			bar.Values = append(bar.Values, 100*ratio(value, e.Total()))
		}
		bars = append(bars, bar)
	}
	return plot.Bars("Where attempt time went", "percent", parts, bars...)
}

func timeline(r *Result) plot.Figure {
	var spans []Span
	var until time.Duration
	for _, span := range r.Spans {
		if span.Node < maxTimelineNodes && len(spans) < maxTimelineSpans {
			spans, until = append(spans, span), max(until, span.To)
		}
	}
	title := "Attempts under " + string(r.Policy)
	if len(spans) < len(r.Spans) {
		title += fmt.Sprintf(" (the first %d of %d, on at most %d nodes)", len(spans), len(r.Spans), maxTimelineNodes)
	}
	unit, convert := unitFor(until)

	legend := []plot.Key{
		{Name: "found a proof", Colour: plot.Green}, {Name: "found none", Colour: plot.Grey},
		{Name: "cut short", Colour: plot.Orange}, {Name: "duplicate", Colour: plot.Red},
	}
	stretches := make([]plot.Stretch, len(spans))
	for i, span := range spans {
		key := legend[2]
		switch {
		case span.Duplicate:
			key = legend[3]
		case span.Ending == Proved:
			key = legend[0]
		case span.Ending == Failed || span.Ending == Missed:
			key = legend[1]
		}
		stretches[i] = plot.Stretch{
			Row: span.Node, From: convert(span.From), To: convert(span.To), Colour: key.Colour, Name: string(span.Goal),
			Hint: fmt.Sprintf("n%d on %s for %v: %s", span.Node+1, span.Goal, span.To-span.From, key.Name),
		}
	}
	rows := make([]string, min(r.Nodes, maxTimelineNodes))
	for i := range rows {
		rows[i] = fmt.Sprintf("n%d", i+1)
	}
	var moments []plot.Moment
	for _, mark := range r.Marks {
		if mark.At <= until && len(moments) < maxTimelineMarks {
			moments = append(moments, plot.Moment{At: convert(mark.At), Name: mark.Text})
		}
	}
	return plot.Timeline(title, unit, convert(until), legend, rows, stretches, moments)
}
