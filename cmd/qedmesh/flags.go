package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

func commonFlags() []cli.Flag { return sharedFlags(false) }

// sharedFlags returns the flags that every command takes. One that opens no project hides those that it has no use for.
func sharedFlags(noProject bool) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "repo", Hidden: noProject, Usage: "a `DIR` in the project", DefaultText: "here"},
		&cli.StringFlag{Name: "data", Hidden: noProject, Usage: "the node's data `DIR`", DefaultText: "one for each project, in your data folder"},
		&cli.StringFlag{Name: "agent-id", Hidden: noProject, Usage: "this node's `ID`, which credits its proofs and picks its shard", DefaultText: "made from the host's name"},
		&cli.StringSliceFlag{Name: "axiom", Hidden: noProject, Usage: "let proofs rest on the project's axiom of this full `NAME`, beside those in qedmesh.toml; may be repeated"},
		&cli.BoolFlag{Name: "json", Usage: "print JSON", DisableDefaultText: true},
	}
}

func checkAxiomFlag(c *cli.Context) error {
	for _, name := range c.StringSlice("axiom") {
		if err := manifest.CheckAxiom(name); err != nil {
			return fault.Usagef("--axiom: %w", err)
		}
	}
	return nil
}

// withExamples gives each subcommand an example, with the arguments listed under its name.
func withExamples(parent string, arguments map[string]string, subcommands ...*cli.Command) []*cli.Command {
	for _, command := range subcommands {
		command.Description = strings.TrimSpace("Example:\n  qedmesh " + parent + " " + command.Name + " " + arguments[command.Name])
	}
	return subcommands
}

// commonOptions reads the flags that every command takes. Warnings and notes go to stderr.
func commonOptions(c *cli.Context) daemon.Options {
	return daemon.Options{
		Repo:   c.String("repo"),
		Data:   c.String("data"),
		Agent:  c.String("agent-id"),
		Axioms: c.StringSlice("axiom"),
		Report: func(notice node.Notice) {
			if belongsOnStderr(notice) {
				printLine(os.Stderr, "%s", describe(notice))
			}
		},
	}
}

// readOptions builds a daemon's options from groups of flags.
func readOptions(c *cli.Context, groups ...func(*cli.Context, *daemon.Options) error) (daemon.Options, error) {
	options := commonOptions(c)
	for _, read := range groups {
		if err := read(c, &options); err != nil {
			return options, err
		}
	}
	return options, nil
}

// call asks one route of the node that the common flags name, whether or not that is running.
func call[Request, Reply any](c *cli.Context, route api.Route[Request, Reply], request Request) (Reply, error) {
	return app.Call(c.Context, commonOptions(c), route, request)
}

// defaultWorkers returns one worker for each core, up to what fits a laptop's memory.
func defaultWorkers() int { return min(runtime.GOMAXPROCS(0), 8) }

func shardsFlag() cli.Flag {
	return &cli.StringFlag{Name: "shards", Usage: "split the goals into `K` shards, or \"auto\" to follow the number of nodes", DefaultText: "8"}
}

func readShards(c *cli.Context) (int, error) {
	text := c.String("shards")
	switch count, err := strconv.Atoi(text); {
	case text == "":
		return 0, nil
	case text == "auto":
		return daemon.AutoShards, nil
	case err == nil && count > 0:
		return count, nil
	}
	return 0, fault.Usagef("--shards takes a whole number above 0, or auto, and not %q", text)
}

// readDuration reads a flag that takes a time of at least shortest, and of at most longest unless that is zero.
func readDuration(c *cli.Context, flag string, shortest, longest time.Duration, example string) (time.Duration, error) {
	span, err := usertext.ParseDuration(c.String(flag))
	if err == nil && span >= shortest && (longest == 0 || span <= longest) {
		return span, nil
	}
	bounds := "of at least " + shortest.String()
	if longest > 0 {
		bounds += fmt.Sprintf(" and at most %gh", longest.Hours())
	}
	return 0, fault.Usagef("--%s takes a time with its unit, %s, such as %s; not %q", flag, bounds, example, c.String(flag))
}
