package queues

import (
	"fmt"
	"io"

	"github.com/qedmesh/qedmesh/internal/sim/plot"
)

// Seeds is how many runs each figure is the mean of, as in the published table.
const Seeds = 20

// Comparison is every policy's outcome on one workload.
type Comparison struct {
	Workload Workload  `json:"workload"`
	Outcomes []Outcome `json:"outcomes"`
}

// CompareAll compares the policies on each workload.
func CompareAll(firstSeed uint64) ([]Comparison, error) {
	var all []Comparison
	for _, w := range []Workload{Reference, Halved, Delayed} {
		outcomes, err := Compare(w, firstSeed, Seeds)
		if err != nil {
			return nil, err
		}
		all = append(all, Comparison{w, outcomes})
	}
	return all, nil
}

// Title describes the workload in a line.
func (c Comparison) Title() string {
	w := c.Workload
	title := fmt.Sprintf("%s: %d windows of capacity %g", w.Name, w.Windows, w.Capacity)
	if w.HalvesAt > 0 {
		title += fmt.Sprintf(", which halves at window %d", w.HalvesAt)
	}
	if w.Delay > 0 {
		title += fmt.Sprintf(", with feedback %d windows late", w.Delay)
	}
	return title
}

// Table has a column for each policy, and a row for each measure.
func (c Comparison) Table() [][]string {
	table := [][]string{{""}}
	for column, o := range c.Outcomes {
		table[0] = append(table[0], o.Policy)
		for row, measure := range []struct {
			name  string
			value float64
		}{
			{"verified", o.Verified}, {"accepted a window", o.Accepted}, {"final queue", o.Pending},
			{"final debt", o.Debt}, {"settled debt", o.SettledDebt}, {"mean wait", o.MeanWait}, {"longest wait", o.MaxWait},
			{"settled fan-out", o.FanOut}, {"its swing", o.Swing}, {"verifier compute", o.Compute}, {"review minutes", o.ReviewMinutes},
			{"escaped defects %", 100 * o.Escaped}, {"false rejections %", 100 * o.FalseRejects},
			{"severe defects found %", 100 * o.SevereCaught}, {"evidence diversity", o.Diversity},
		} {
			if column == 0 {
				table = append(table, []string{measure.name})
			}
			table[row+1] = append(table[row+1], plot.Number(measure.value))
		}
	}
	return table
}

// WriteReport draws the comparisons as one HTML page.
func WriteReport(out io.Writer, comparisons []Comparison) error {
	page := plot.Page{
		Title: "Verification queues",
		Lead:  fmt.Sprintf("A synthetic workload. Tables give means of %d seeds, and plots the first seed. Settled figures cover the last quarter of a run.", Seeds),
	}
	colours := []plot.Colour{plot.Red, plot.Yellow, plot.Purple, plot.Blue}
	for _, c := range comparisons {
		draw := func(title string, outcomes []Outcome, values func(Outcome) []float64) plot.Figure {
			series := make([]plot.Series, len(outcomes))
			for i, o := range outcomes {
				series[i].Key = plot.Key{Name: o.Policy, Colour: colours[i]}
				for window, value := range values(o) {
					series[i].Points = append(series[i].Points, plot.Point{X: float64(window), Y: value})
				}
			}
			return plot.Lines(title, "window", series...)
		}
		debts := func(o Outcome) []float64 { return o.Debts }
		fixed, controlled := c.Outcomes[:fixedPolicies], c.Outcomes[fixedPolicies:]
		page.Sections = append(page.Sections, plot.Section{Title: c.Title(), Table: c.Table(), Figures: []plot.Figure{
			draw("Debt, at a fixed fan-out", fixed, debts),
			draw("Debt, with fan-out controlled", controlled, debts),
			draw("Fan-out", controlled, func(o Outcome) []float64 { return o.FanOuts }),
		}})
	}
	return page.Write(out)
}
