package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/simnet"
)

func simCommand() *cli.Command {
	toggle := func(name, usage string) cli.Flag {
		return &cli.BoolFlag{Name: name, Usage: usage, DisableDefaultText: true}
	}
	return &cli.Command{
		Name:      "sim",
		Usage:     "run a simulated mesh under faults, and measure its waste",
		ArgsUsage: "[SCENARIO]",
		Description: "SCENARIO is a file, a built-in name, or \"random\". With none, nothing goes wrong.\n\nExamples:\n" +
			"  qedmesh sim partition --log\n" +
			"  qedmesh sim --nodes 25 --goals 250 --compare --report report.html\n" +
			"  qedmesh sim random --seeds 1000\n" +
			"  qedmesh sim queues --report queues.html",
		Flags: []cli.Flag{
			&cli.IntFlag{Name: "nodes", Usage: "simulate `N` nodes", DefaultText: "the scenario's, or 8"},
			&cli.IntFlag{Name: "goals", Usage: "start with `N` goals", DefaultText: "the scenario's, or 100"},
			&cli.StringFlag{Name: "policy", Usage: "choose goals by `POLICY`: rank, shard or mesh", DefaultText: "the scenario's, or mesh"},
			&cli.StringFlag{Name: "routing", Usage: "pick among models by `POLICY`: static, cheap-first, strong-first, greedy or thompson", DefaultText: "the scenario's, or cheap-first"},
			&cli.Uint64Flag{Name: "seed", Usage: "the `SEED` that decides all chance", Value: 1},
			&cli.IntFlag{Name: "seeds", Usage: "sweep `N` seeds, from --seed on", DefaultText: "one run"},
			toggle("compare", "run all three policies on the same goals"),
			&cli.StringFlag{Name: "report", Usage: "write the comparison and a timeline to an HTML `FILE`"},
			toggle("log", "print every fault and notice, on stderr"),
			toggle("print", "print the scenario, and do not run it"),
			toggle("list", "list the built-in scenarios"),
		},
		Subcommands: []*cli.Command{queuesCommand(), simRoutingCommand()},
		Action:      simulate,
	}
}

func simulate(c *cli.Context) error {
	compare := c.Bool("compare") || c.String("report") != ""
	switch {
	case c.Bool("list"):
		return listScenarios(c)
	case c.NArg() > 1:
		return fault.Usagef("sim takes one scenario, and not %d; quote a path that has spaces", c.NArg())
	case c.IsSet("seeds") && (compare || c.Bool("log") || c.Bool("print")):
		return fault.Usagef("--compare, --report, --log and --print are for one seed: leave out --seeds, and pick one with --seed")
	case compare && c.Bool("log"):
		return fault.Usagef("--log is for one policy: leave out --compare and --report, and pick one with --policy")
	}
	draw, err := scenarioSource(c)
	if err != nil {
		return err
	}
	if c.IsSet("seeds") {
		return sweepSeeds(c, draw)
	}
	scenario, err := draw(c.Uint64("seed"))
	if err != nil {
		return err
	}
	if c.Bool("print") {
		_, err := fmt.Print(plainLines(scenario.Text))
		return err
	}
	if scenario.Nodes >= 500 {
		debug.SetGCPercent(25) // the nodes' state is gigabytes, which must not double between collections
	}
	results, err := playScenario(c, scenario, compare)
	if err != nil {
		return err
	}
	return cmp.Or(printResults(c, scenario, results), writeSimReport(c, scenario, results), violationStatus(results))
}

// scenarioSource returns a function that gives each seed its scenario, with the flags applied.
func scenarioSource(c *cli.Context) (func(uint64) (*simnet.Scenario, error), error) {
	draw := simnet.Random
	if name := c.Args().First(); name != simnet.RandomName {
		fixed, err := simnet.Load(cmp.Or(name, simnet.DefaultName))
		if err != nil {
			return nil, err
		}
		draw = func(uint64) (*simnet.Scenario, error) { return fixed, nil }
	}
	return func(seed uint64) (*simnet.Scenario, error) {
		drawn, err := draw(seed)
		if err != nil {
			return nil, err
		}
		scenario := drawn.Under(cmp.Or(simnet.Policy(c.String("policy")), drawn.Policy)).
			Routed(cmp.Or(simnet.Routing(c.String("routing")), drawn.Routing))
		if c.IsSet("nodes") {
			scenario.Nodes = c.Int("nodes")
		}
		if c.IsSet("goals") {
			scenario.Goals = c.Int("goals")
		}
		return scenario, nil
	}, nil
}

func playScenario(c *cli.Context, scenario *simnet.Scenario, compare bool) ([]*simnet.Result, error) {
	options := simnet.Options{Seed: c.Uint64("seed")}
	if compare {
		return simnet.Compare(c.Context, scenario, options.Seed)
	}
	if c.Bool("log") {
		options.Log = func(line string) { printLine(os.Stderr, "%s", line) }
	}
	result, err := simnet.Run(c.Context, scenario, options)
	return []*simnet.Result{result}, err
}

func sweepSeeds(c *cli.Context, draw func(uint64) (*simnet.Scenario, error)) error {
	if c.Int("seeds") < 1 {
		return fault.Usagef("--seeds takes a count of 1 or more")
	}
	results, err := simnet.Sweep(c.Context, draw, c.Uint64("seed"), c.Int("seeds"))
	if err != nil {
		return err
	}
	return cmp.Or(printSweep(c, results), violationStatus(results))
}

func writeSimReport(c *cli.Context, scenario *simnet.Scenario, results []*simnet.Result) error {
	path := c.String("report")
	if path == "" {
		return nil
	}
	var page bytes.Buffer
	if err := simnet.WriteReport(&page, scenario, results); err != nil {
		return err
	}
	if err := renameio.WriteFile(path, page.Bytes(), 0o644); err != nil {
		return fault.Usagef("--report: %w", err)
	}
	printLine(os.Stderr, "Wrote %s.", path)
	return nil
}

func violationStatus(results []*simnet.Result) error {
	if slices.ContainsFunc(results, func(r *simnet.Result) bool { return len(r.Violations) > 0 }) {
		return fault.WithStatus(fault.No, errPrinted)
	}
	return nil
}
