package simnet

import (
	"fmt"
	"io"
	"time"

	"github.com/qedmesh/qedmesh/internal/sim/plot"
	"github.com/qedmesh/qedmesh/internal/usertext"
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
	row("time to 90% proved", func(r *Result) string {
		switch {
		case r.Provable == 0:
			return "n/a"
		case r.Proved < mostOf(r.Provable):
			return "never"
		}
		return usertext.Duration(seconds(r.Until))
	})
	row("proofs per hour", func(r *Result) string { return plot.Number(r.ProofsPerHour) })
	row("workers busy", func(r *Result) string { return percent(r.Busy) })
	row("duplicated time", func(r *Result) string { return percent(r.DuplicateRatio) })
	row("    overlapping", func(r *Result) string { return percent(ratio(r.Effort.Overlap, r.Effort.Total())) })
	row("    after a proof", func(r *Result) string { return percent(ratio(r.Effort.AfterProof, r.Effort.Total())) })
	row("    after a failure", func(r *Result) string { return percent(ratio(r.Effort.AfterFailure, r.Effort.Total())) })
	row("failed quick tries", func(r *Result) string { return percent(ratio(r.Effort.Passes, r.Effort.Total())) })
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

var policyTerms = []plot.Term{
	{Name: string(Rank), Meaning: "Nodes do not talk to each other. Each takes the best-ranked goal that has no pull request."},
	{Name: string(Shard), Meaning: "Nodes do not talk to each other. Each starts with the share of the goals that its name hashes to."},
	{Name: string(Mesh), Meaning: "What qedmesh does: nodes tell each other what they are working on, and share proofs and failures."},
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
			Text: "Figures run until 90% of the provable goals have a proof, or else to the end. " +
				"Duplicated time is all attempt time on a goal beyond what one node alone needed. A policy is how nodes choose their goals:",
			Terms: policyTerms,
			Table: Table(results), Figures: []plot.Figure{proofChart(results, shown), effortChart(results)},
		},
		plot.Section{Title: "Who worked on what", Timeline: timeline(shown)},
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
	colours := map[Policy]plot.Colour{Rank: plot.Grey, Shard: plot.Purple, Mesh: plot.Blue}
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
