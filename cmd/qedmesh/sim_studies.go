package main

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/google/renameio/v2"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/sim/queues"
	"github.com/qedmesh/qedmesh/internal/sim/routing"
	"github.com/qedmesh/qedmesh/simnet"
)

// queuesCommand returns `sim queues`.
func queuesCommand() *cli.Command {
	return &cli.Command{
		Name:        "queues",
		Usage:       "compare ways to order verification and to pace proving",
		Description: "Example:\n  qedmesh sim queues --report queues.html",
		Flags: []cli.Flag{
			&cli.Uint64Flag{Name: "seed", Value: 1, Usage: fmt.Sprintf("the first of %d seeds", queues.Seeds)},
			&cli.StringFlag{Name: "report", Usage: "write tables and plots to this HTML `FILE`"},
		},
		Action: compareQueues,
	}
}

func compareQueues(c *cli.Context) error {
	comparisons, err := queues.CompareAll(c.Uint64("seed"))
	if err != nil {
		return err
	}
	if path := c.String("report"); path != "" {
		var page bytes.Buffer
		if err := queues.WriteReport(&page, comparisons); err != nil {
			return err
		}
		if err := renameio.WriteFile(path, page.Bytes(), 0o644); err != nil {
			return fault.Usagef("write the report: %w", err)
		}
	}
	if c.Bool("json") {
		return printJSON(comparisons)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, comparison := range comparisons {
		_, _ = fmt.Fprintf(table, "%s; means of %d seeds\n", comparison.Title(), queues.Seeds)
		for _, row := range comparison.Table() {
			_, _ = fmt.Fprintln(table, strings.Join(row, "\t"))
		}
		_, _ = fmt.Fprintln(table)
	}
	return table.Flush()
}

// simRoutingCommand returns `sim routing`.
func simRoutingCommand() *cli.Command {
	return &cli.Command{
		Name:      "routing",
		Usage:     "compare ways to route goals among models",
		ArgsUsage: "[SCENARIO]...",
		Description: "With no SCENARIO it plays the built-in ones whose names start with \"lanes-\".\n\nExamples:\n" +
			"  qedmesh sim routing --seeds 30\n" +
			"  qedmesh sim routing lanes-quota",
		Flags: []cli.Flag{
			&cli.Uint64Flag{Name: "seed", Value: routing.HeldOutSeed, Usage: "the first `SEED`"},
			&cli.IntFlag{Name: "seeds", Value: 5, Usage: "play `N` seeds"},
		},
		Action: compareRouting,
	}
}

func compareRouting(c *cli.Context) (err error) {
	names := c.Args().Slice()
	if len(names) == 0 {
		names = routing.Mixes()
	}
	scenarios := make([]*simnet.Scenario, len(names))
	for i, name := range names {
		scenarios[i], err = simnet.Load(name)
		if err != nil {
			return err
		}
	}
	comparison, err := routing.Compare(c.Context, scenarios, c.Uint64("seed"), c.Int("seeds"))
	if err != nil {
		return err
	}
	verdict := verdictOn(c, comparison.Broken)
	if c.Bool("json") {
		err = printJSON(struct {
			*routing.Comparison
			simVerdict
		}{comparison, verdict})
	} else {
		err = printComparison(comparison)
		verdict.print()
	}
	if err != nil {
		return err
	}
	return violationStatus(comparison.Broken)
}

func printComparison(comparison *routing.Comparison) error {
	tables := comparison.Tables
	if len(tables) > 1 {
		tables = append(tables, comparison.Overall)
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, table := range tables {
		table.Scenario = plain(table.Scenario)
		for _, row := range table.Cells() {
			_, _ = fmt.Fprintln(out, strings.TrimRight(strings.Join(row, "\t"), " "))
		}
		_, _ = fmt.Fprintln(out)
	}
	_, _ = fmt.Fprintf(out, "Means of %d seeds from %d on, with 95%% intervals. The simplest policy that is not beaten is %s.\n",
		comparison.Seeds, comparison.FirstSeed, comparison.Choice)
	return out.Flush()
}
