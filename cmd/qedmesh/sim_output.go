package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/simnet"
)

// simFailure is a violation, with the command that shows it again.
type simFailure struct {
	Seed      uint64 `json:"seed"`
	Violation string `json:"violation"`
	Replay    string `json:"replay"`
}

// simVerdict is the last part of the JSON of a run or a sweep.
type simVerdict struct {
	Violations int          `json:"violations"`
	Failures   []simFailure `json:"failures"`
}

func verdictOn(c *cli.Context, results []*simnet.Result) simVerdict {
	failures := []simFailure{}
	for _, r := range results {
		replay := fmt.Sprintf("qedmesh sim %s --seed %d --policy %s", shellWord(r.Scenario), r.Seed, r.Policy)
		if r.Spending != (simnet.Spending{}) {
			replay += " --routing " + string(r.Routing)
		}
		for _, flag := range []string{"nodes", "goals"} {
			if c.IsSet(flag) {
				replay += fmt.Sprintf(" --%s %d", flag, c.Int(flag))
			}
		}
		for _, v := range r.Violations {
			failures = append(failures, simFailure{r.Seed, v.String(), replay + " --log"})
		}
	}
	return simVerdict{len(failures), failures}
}

func (v simVerdict) print() {
	for _, failure := range v.Failures {
		fmt.Printf("\nViolation: %s\n", plainLines(failure.Violation))
		say("Replay:    %s", failure.Replay)
	}
}

func printResults(c *cli.Context, scenario *simnet.Scenario, results []*simnet.Result) error {
	shown, verdict := scenario.Own(results), verdictOn(c, results)
	if c.Bool("json") {
		if len(results) == 1 {
			results = nil
		}
		return printJSON(struct {
			*simnet.Result
			simVerdict
			Policies []*simnet.Result `json:"policies,omitempty"`
		}{shown, verdict, results})
	}
	say("%s: %s, %s, seed %d", scenario.Name, count(shown.Nodes, "node"), count(shown.Goals, "goal"), shown.Seed)
	say("")
	for _, row := range simnet.Table(results) {
		var line strings.Builder
		for _, cell := range row[1:] {
			fmt.Fprintf(&line, " %11s", cell)
		}
		say("%-22s%s", row[0], line.String())
	}
	say("")
	say("Simulated %s at %.0f times real time.", usertext.Duration(time.Duration(shown.Simulated)*time.Second), shown.Speedup)
	say("Trace %s", shown.Trace)
	if expected := scenario.Expectations(); expected > 0 && verdict.Violations == 0 {
		say("%s held.", count(expected, "expectation"))
	}
	verdict.print()
	return nil
}

func printSweep(c *cli.Context, results []*simnet.Result) error {
	summary, verdict := simnet.Summarize(results), verdictOn(c, results)
	if c.Bool("json") {
		return printJSON(struct {
			simnet.Summary
			simVerdict
		}{summary, verdict})
	}
	say("%s: %s, %s proved, %s", results[0].Scenario, count(summary.Seeds, "seed"), count(summary.Proved, "goal"), count(verdict.Violations, "violation"))
	say("Duplicated time: %.2f%% on average, and %.2f%% at worst, with seed %d.", 100*summary.DuplicateRatio, 100*summary.WorstRatio, summary.WorstSeed)
	say("Trace %s", summary.Trace)
	verdict.print()
	return nil
}
