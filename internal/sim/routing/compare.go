// Package routing owns the comparison of routing policies: it plays scenarios
// that have models under each policy, on the same seeds, and says which are beaten.
package routing

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/simnet"
)

const (
	// HeldOutSeed is the first of the seeds on which no policy or constant was chosen.
	HeldOutSeed = 1001
	// Margin is the share of a policy's value by which a rival must be better to beat it.
	Margin = 0.01
)

// Mixes returns the names of the built-in scenarios that have models.
func Mixes() []string {
	return slices.DeleteFunc(simnet.BuiltIn(), func(name string) bool { return !strings.HasPrefix(name, "lanes-") })
}

// Estimate is a mean over the seeds, and half the width of its 95% interval.
type Estimate struct {
	Mean  float64 `json:"mean"`
	Error float64 `json:"error"`
}

func estimate(samples []float64) Estimate {
	mean, deviation := stat.MeanStdDev(samples, nil)
	count := float64(len(samples))
	return Estimate{mean, distuv.StudentsT{Sigma: 1, Nu: count - 1}.Quantile(0.975) * deviation / math.Sqrt(count)}
}

// Row is how one policy did.
type Row struct {
	Routing simnet.Routing `json:"routing"`
	Proved  Estimate       `json:"proved_percent"`
	Cost    Estimate       `json:"cost_per_goal"`
	Minutes Estimate       `json:"mean_minutes_to_proof"`
	// Value is, for each goal, route.ProofValue if it was proved, less its cost.
	Value Estimate `json:"value_per_goal"`
	// Lead is its value less that of cheap first, seed by seed.
	Lead     Estimate         `json:"lead"`
	BeatenBy []simnet.Routing `json:"beaten_by"`
}

// Table is every policy on one scenario, or on the mean of them all.
type Table struct {
	Scenario string `json:"scenario"`
	Rows     []Row  `json:"rows"` // simplest first
}

// Comparison is the policies on some scenarios.
type Comparison struct {
	FirstSeed uint64  `json:"first_seed"`
	Seeds     int     `json:"seeds"`
	Tables    []Table `json:"scenarios"`
	Overall   Table   `json:"overall"`
	// Choice is the simplest policy that is not beaten overall.
	Choice simnet.Routing `json:"choice"`
	// Broken holds the runs that violated an invariant.
	Broken []*simnet.Result `json:"-"`
}

// series is one policy's figures, by seed.
type series struct{ proved, cost, minutes, value []float64 }

func newSeries(seeds int) []series {
	all := make([]series, len(simnet.Routings))
	for i := range all {
		all[i] = series{make([]float64, seeds), make([]float64, seeds), make([]float64, seeds), make([]float64, seeds)}
	}
	return all
}

func (s series) add(seed int, r *simnet.Result, weight float64) {
	proved, cost := float64(r.Proved)/float64(r.Goals), r.Spending.Cost/float64(r.Goals)
	s.proved[seed] += weight * 100 * proved
	s.cost[seed] += weight * cost
	s.minutes[seed] += weight * r.MeanToProof / 60
	s.value[seed] += weight * (route.ProofValue*proved - cost)
}

// Compare plays each scenario under each policy, on so many seeds from first on.
func Compare(ctx context.Context, scenarios []*simnet.Scenario, first uint64, seeds int) (*Comparison, error) {
	if seeds < 2 || seeds > 10_000 {
		return nil, fault.Usagef("a comparison takes from 2 to 10000 seeds, not %d", seeds)
	}
	for _, s := range scenarios {
		if len(s.Models) == 0 || s.Goals == 0 {
			return nil, fault.Usagef("%s has nothing to route: it needs goals, and lines such as \"model t1 30%% 20s\"", s.Name)
		}
	}
	comparison, overall := &Comparison{FirstSeed: first, Seeds: seeds}, newSeries(seeds)
	for _, scenario := range scenarios {
		own := newSeries(seeds)
		for i, routing := range simnet.Routings {
			routed := scenario.Routed(routing)
			results, err := simnet.Sweep(ctx, func(uint64) (*simnet.Scenario, error) { return routed, nil }, first, seeds)
			if err != nil {
				return nil, err
			}
			for seed, result := range results {
				own[i].add(seed, result, 1)
				overall[i].add(seed, result, 1/float64(len(scenarios)))
				if len(result.Violations) > 0 {
					comparison.Broken = append(comparison.Broken, result)
				}
			}
		}
		comparison.Tables = append(comparison.Tables, tableOf(scenario.Name, own))
	}
	comparison.Overall = tableOf("overall", overall)
	// The row with the highest mean value is never beaten.
	comparison.Choice = simnet.Routings[slices.IndexFunc(comparison.Overall.Rows, func(r Row) bool { return len(r.BeatenBy) == 0 })]
	return comparison, nil
}

func tableOf(name string, all []series) Table {
	table := Table{Scenario: name}
	for i, own := range all {
		row := Row{
			Routing: simnet.Routings[i], BeatenBy: []simnet.Routing{},
			Proved: estimate(own.proved), Cost: estimate(own.cost), Minutes: estimate(own.minutes), Value: estimate(own.value),
			Lead: lead(own, all[slices.Index(simnet.Routings, simnet.CheapFirst)]),
		}
		for j, rival := range all {
			if ahead := lead(rival, own); ahead.Mean > ahead.Error && ahead.Mean > Margin*math.Abs(row.Value.Mean) {
				row.BeatenBy = append(row.BeatenBy, simnet.Routings[j])
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// lead pairs the runs by seed, since each seed gives every policy the same goals.
func lead(of, over series) Estimate {
	return estimate(floats.SubTo(make([]float64, len(of.value)), of.value, over.value))
}

// Cells returns the table as text, with a heading.
func (t Table) Cells() [][]string {
	cells := [][]string{{t.Scenario, "proved", "cost a goal", "minutes to a proof", "value a goal", "over cheap-first", "beaten by"}}
	for _, r := range t.Rows {
		rivals := make([]string, len(r.BeatenBy))
		for i, rival := range r.BeatenBy {
			rivals[i] = string(rival)
		}
		cells = append(cells, []string{
			"  " + string(r.Routing), fmt.Sprintf("%.1f%% ± %.1f", r.Proved.Mean, r.Proved.Error),
			fmt.Sprintf("%.2f ± %.2f", r.Cost.Mean, r.Cost.Error), fmt.Sprintf("%.1f ± %.1f", r.Minutes.Mean, r.Minutes.Error),
			fmt.Sprintf("%.1f ± %.1f", r.Value.Mean, r.Value.Error), fmt.Sprintf("%+.2f ± %.2f", r.Lead.Mean, r.Lead.Error),
			strings.Join(rivals, ", "),
		})
	}
	return cells
}
