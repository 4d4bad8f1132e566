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
)

// queuesCommand is `sim queues`.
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
