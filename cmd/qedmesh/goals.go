package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/node"
)

func goalsCommand() *cli.Command {
	return &cli.Command{
		Name:        "goals",
		Usage:       "list the goals, open ones first, in the order that this agent tries them",
		Description: "Example:\n  qedmesh goals --json | jq -r '.[] | select(.state == \"open\") | .id'",
		Flags:       []cli.Flag{shardsFlag(), &cli.BoolFlag{Name: "sorrydb", Usage: "print the last commit's sorries as SorryDB's JSON list", DisableDefaultText: true}},
		Action:      listGoals,
	}
}

func listGoals(c *cli.Context) error {
	if c.Bool("sorrydb") {
		return exportSorries(c)
	}
	shards, err := readShards(c)
	if err != nil {
		return err
	}
	goals, err := call(c, daemon.GoalsRoute, node.Order{Agent: c.String("agent-id"), Shards: max(shards, 0)})
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(goals)
	case len(goals) == 0:
		printLine(os.Stderr, "The project has no goals.")
		return nil
	}
	return printGoals(goals)
}

func printGoals(goals []node.Listing) error {
	const widestID = 48
	idWidth := 0
	for _, goal := range goals {
		idWidth = max(idWidth, min(len([]rune(goal.ID)), widestID))
	}
	width, live := terminalWidth()
	out := bufio.NewWriter(os.Stdout)
	for _, goal := range goals {
		about := strings.Join(strings.Fields(goal.Statement), " ")
		if note := noteOn(goal); note != "" {
			about = "(" + note + ") " + about
		}
		line := fmt.Sprintf("%-9s %-*s  ", goal.State, idWidth, goal.ID)
		if live { // an id is never cut, since the user may want to copy it
			about = shorten(about, max(width-len([]rune(line)), 1))
		}
		printLine(out, "%s%s", line, about)
	}
	return out.Flush()
}

func noteOn(goal node.Listing) string {
	if goal.Counterexample != "" {
		return "false at " + strings.Join(strings.Fields(goal.Counterexample), " ")
	}
	return goal.Reason
}

func exportSorries(c *cli.Context) error {
	list, err := app.ExportSorries(c.Context, commonOptions(c))
	if err != nil {
		return err
	}
	return printJSON(list)
}
