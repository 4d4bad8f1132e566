package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

const maxWorkers = 256

func runCommand() *cli.Command {
	return &cli.Command{
		Name:  "run",
		Usage: "prove goals, alone or with a mesh",
		Description: "Reads the working tree, notices edits, and changes nothing in it. Ctrl-C keeps all results.\n\n" +
			"Examples:\n" +
			"  qedmesh run --until-idle\n" +
			"  qedmesh run --goal 'Algebra.*' --budget 1m\n" +
			"  qedmesh run --listen /ip4/0.0.0.0/tcp/4710",
		Flags: slices.Concat(proverFlags(), meshFlags(), followFlags(), submitFlags(), capFlags(), dashboardFlags(), logFlags(), []cli.Flag{sorriesFlag(), trustFlag()}),
		Action: func(c *cli.Context) error {
			options, err := readOptions(c, readProverFlags, readMeshFlags, readFollowFlags, readSubmitFlags, readCapFlags, readDashboardFlags, readLogFlags, readTrustFlag, resolveGoalFlags, readSorriesFlag)
			if err != nil {
				return err
			}
			return runNode(c, options)
		},
	}
}

func proverFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "until-idle", Usage: "exit once every goal is proved or tried", DisableDefaultText: true},
		&cli.StringFlag{Name: "budget", Value: daemon.DefaultBudget.String(), Usage: "CPU `TIME` for each goal, such as 500ms, 10s or 2m"},
		&cli.StringFlag{Name: "longer-searches", Usage: "the CPU `TIME` that longer searches of failed goals may spend without a result, or off", DefaultText: fmt.Sprint(node.DefaultPatience, " times --budget")},
		workersFlag(),
		&cli.StringSliceFlag{Name: "goal", Usage: "attempt only `GOAL`, which may be a glob of ids, even if it has failed before; may be repeated"},
		shardsFlag(),
		modelFlag(),
		routingFlag(),
	}
}

func workersFlag() cli.Flag {
	return &cli.IntFlag{Name: "workers", Value: defaultWorkers(), Usage: "`N` Lean jobs at once", DefaultText: "one for each core, up to 8"}
}

func readWorkers(c *cli.Context) (int, error) {
	workers := c.Int("workers")
	if workers < 1 || workers > maxWorkers {
		return 0, fault.Usagef("--workers takes a number from 1 to %d, and not %d", maxWorkers, workers)
	}
	return workers, nil
}

func readLongerSearches(c *cli.Context, budget time.Duration) (time.Duration, error) {
	switch strings.ToLower(c.String("longer-searches")) {
	case "":
		return node.DefaultPatience * budget, nil
	case "off", "false":
		return 0, nil
	}
	return readDuration(c, "longer-searches", 0, 0, "30m, or off")
}

func readProverFlags(c *cli.Context, options *daemon.Options) (err error) {
	options.UntilIdle, options.Goals = c.Bool("until-idle"), c.StringSlice("goal")
	options.Retry = len(options.Goals) > 0
	options.Workers, err = readWorkers(c)
	if err != nil {
		return err
	}
	options.Budget, err = readDuration(c, "budget", time.Millisecond, 24*time.Hour, "10s")
	if err != nil {
		return err
	}
	options.Patience, err = readLongerSearches(c, options.Budget)
	if err != nil {
		return err
	}
	options.Shards, err = readShards(c)
	if err != nil {
		return err
	}
	if err := readModelFlag(c, options); err != nil {
		return err
	}
	return readRoutingFlag(c, options)
}

// runNode runs a daemon to its end, and shows what it does.
func runNode(c *cli.Context, options daemon.Options) error {
	display := &progress{json: c.Bool("json")}
	options.Report = display.notice
	d, err := app.OpenNode(c.Context, options)
	if err != nil {
		return err
	}
	if !c.Bool("json") {
		d.Welcome()
	}
	stopWatching := display.watch(context.WithoutCancel(c.Context), d.Client())
	summary, err := d.Run(c.Context)
	stopWatching()
	if err := errors.Join(err, d.Close()); err != nil {
		return err
	}
	if c.Bool("json") {
		err = printJSON(summaryEvent{"summary", summary})
	} else if !options.Anchor.Serve {
		printSummary(c, options, summary)
		printOutbox(summary.Outbox)
		for _, line := range summary.OverQuota() {
			say("%s", line)
		}
	}
	if err != nil || c.Err() != nil {
		return err
	}
	return summary.Err()
}
