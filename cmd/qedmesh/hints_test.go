package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestAHintToSearchForLongerKeepsWhatLimitedTheCommand(t *testing.T) {
	t.Parallel()
	hint := func(command *cli.Command, longer func(*cli.Context, time.Duration) string, budget time.Duration, args ...string) (line string) {
		command.Flags = append(command.Flags, commonFlags()...)
		command.Action = func(c *cli.Context) error {
			line = longer(c, budget)
			return nil
		}
		program := &cli.App{Commands: []*cli.Command{command}, HideHelp: true}
		require.NoError(t, program.Run(append([]string{"qedmesh", command.Name}, args...)))
		return line
	}
	require.Equal(t, "qedmesh repair --budget 1m", hint(repairCommand(), longerRepair, 10*time.Second))
	require.Equal(t, "qedmesh repair --diff --budget 12s 'My File.lean' --repo r",
		hint(repairCommand(), longerRepair, 2*time.Second, "--repo", "r", "--diff", "My File.lean"))
	require.Equal(t, "qedmesh run --until-idle --budget 24h", hint(runCommand(), longerRun, 5*time.Hour))
	require.Equal(t, "qedmesh run --until-idle --budget 1m --goal 'A:*' --goal b --sorries list.json --alone",
		hint(runCommand(), longerRun, 10*time.Second, "--goal", "A:*", "--goal", "b", "--sorries", "list.json", "--alone"))

	again := func(c *cli.Context, _ time.Duration) string { return runAgain(c) }
	require.Equal(t, "qedmesh run", hint(joinCommand(), again, 0, "--no-lan=false"))
	require.Equal(t, "qedmesh run --budget 5s --workers 3 --no-lan --data 'my data' --axiom A --axiom B",
		hint(joinCommand(), again, 0, "--axiom", "A", "--axiom", "B", "--no-lan", "--data", "my data", "--workers", "3", "--budget", "5s"))
}

func TestIDsLineUpUnlessOneIsFarLongerThanTheOthers(t *testing.T) {
	t.Parallel()
	column := func(lengths ...int) int {
		goals := make([]node.Listing, len(lengths))
		for i, length := range lengths {
			goals[i].ID = crdt.Task(strings.Repeat("α", length))
		}
		return idColumn(goals)
	}
	require.Equal(t, 52, column(46, 52))
	require.Equal(t, 42, column(10, 200))
}
