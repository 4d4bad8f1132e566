package main

import (
	"bufio"
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"golang.org/x/text/unicode/norm"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node"
)

func goalsCommand() *cli.Command {
	return &cli.Command{
		Name:  "goals",
		Usage: "list the goals, open ones first, in the order that `run` tries them",
		Description: "Each line has a goal's state, its id, its place, what has been tried, and its statement.\n" +
			"A goal that needs an anchor's lease is marked (strict).\n\n" +
			"Examples:\n  qedmesh goals --file Sample/Lists.lean --state open\n  qedmesh goals --json | jq -r '.[] | select(.state == \"open\") | .id'",
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "file", Usage: "only the goals in the file or folder `PATH`; may be repeated"},
			&cli.StringSliceFlag{Name: "state", Usage: "only the goals in `STATE`, such as open or proved; may be repeated"},
			shardsFlag(), &cli.BoolFlag{Name: "sorrydb", Usage: "print the last commit's sorries as SorryDB's JSON list", DisableDefaultText: true},
		},
		Action: listGoals,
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
	wanted, err := goalFilter(commonOptions(c), c.StringSlice("file"), c.StringSlice("state"))
	if err != nil {
		return err
	}
	all, err := call(c, daemon.GoalsRoute, node.Order{Agent: c.String("agent-id"), Shards: max(shards, 0)})
	goals := slices.DeleteFunc(all, func(goal node.Listing) bool { return !wanted(goal) })
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(goals)
	case len(goals) == 0 && len(all) > 0:
		printLine(os.Stderr, "None of the project's %s matches.", count(len(all), "goal"))
		return nil
	case len(goals) == 0:
		printLine(os.Stderr, "The project has no goals.")
		return nil
	}
	return printGoals(goals)
}

// goalFilter returns the test of whether a goal passes --file and --state.
func goalFilter(options daemon.Options, files, stateNames []string) (func(node.Listing) bool, error) {
	var states []node.State
	for name := range strings.FieldsFuncSeq(strings.Join(stateNames, ","), func(r rune) bool { return r == ',' }) {
		if !slices.Contains(node.States, node.State(name)) {
			return nil, fault.Usagef("--state takes one of %v, and not %q", node.States, name)
		}
		states = append(states, node.State(name))
	}
	paths, err := app.RepoPaths(options, files)
	return func(goal node.Listing) bool {
		holds := func(path string) bool {
			return path == "." || strings.HasPrefix(norm.NFC.String(goal.File)+"/", norm.NFC.String(path)+"/")
		}
		return (len(states) == 0 || slices.Contains(states, goal.State)) && (len(paths) == 0 || slices.ContainsFunc(paths, holds))
	}, err
}

// placeOf returns a goal's FILE:LINE:COLUMN, with FILE from the repository's root.
func placeOf(goal node.Listing) string {
	return fmt.Sprintf("%s:%d:%d", goal.File, goal.Line, max(goal.Column, 1))
}

// idColumn returns the width that lines the ids up. An id far longer than the others sticks out, so that it does not push every line aside.
func idColumn(goals []node.Listing) int {
	const mostPadding = 32
	shortest, longest := math.MaxInt-mostPadding, 0
	for _, goal := range goals {
		length := len([]rune(goal.ID))
		shortest, longest = min(shortest, length), max(longest, length)
	}
	return min(longest, shortest+mostPadding)
}

func printGoals(goals []node.Listing) error {
	idWidth := idColumn(goals)
	width, live := terminalWidth()
	out := bufio.NewWriter(os.Stdout)
	for _, goal := range goals {
		about := strings.Join(strings.Fields(goal.Statement), " ")
		if note := noteOn(goal); note != "" {
			about = "(" + note + ") " + about
		}
		if goal.Strict {
			about = "(strict) " + about
		}
		line := fmt.Sprintf("%-9s %-*s  ", goal.State, idWidth, goal.ID)
		if goal.File != "" {
			line += placeOf(goal) + "  "
		}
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
	var tried []string
	for _, attempt := range goal.Tried {
		if agent, byAgent := node.AgentOf(attempt.Lane); byAgent {
			tried = append(tried, "by "+agent)
		} else {
			tried = append(tried, fmt.Sprintf("%s for %s", attempt.Lane, usertext.Duration(attempt.Budget)))
		}
	}
	if goal.Reason+goal.Note == "" && len(tried) > 0 {
		return "tried " + strings.Join(tried, ", ")
	}
	return cmp.Or(goal.Reason, goal.Note)
}

func exportSorries(c *cli.Context) error {
	list, err := app.ExportSorries(c.Context, commonOptions(c))
	if err != nil {
		return err
	}
	return printJSON(list)
}
