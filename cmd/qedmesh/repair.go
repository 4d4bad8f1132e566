package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/internal/repair"
)

func repairCommand() *cli.Command {
	return &cli.Command{
		Name:      "repair",
		Usage:     "mend proofs that no longer compile",
		ArgsUsage: "[FILE...]",
		Description: "Makes the smallest change that it can find to each proof with an error, imports first, and\n" +
			"writes the result. It changes no statement, and lists the errors that are left.\n" +
			"The exit status is 0 if the project then builds, and else 1.\n\n" +
			"Example:\n  qedmesh repair --diff | less",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "diff", Usage: "only print the changes", DisableDefaultText: true},
			&cli.StringFlag{Name: "budget", Value: daemon.DefaultBudget.String(), Usage: "CPU `TIME` to search for each proof, such as 500ms, 10s or 2m"},
		},
		Action: mendProofs,
	}
}

type repaired struct {
	repair.Report
	Diff string `json:"diff,omitempty"`
}

func mendProofs(c *cli.Context) error {
	budget, err := readDuration(c, "budget", time.Millisecond, 24*time.Hour, "10s")
	if err != nil {
		return err
	}
	options, request := commonOptions(c), repair.Request{Files: c.Args().Slice(), Budget: budget}
	options.Workers = defaultWorkers()
	if !c.Bool("json") {
		request.Tell = func(r repair.Repaired) { printLine(os.Stderr, "%s: %s", r.Position(), describeRepair(r)) }
	}
	action := app.Repair
	if c.Bool("diff") {
		action = app.PlanRepair
	}
	report, err := action(c.Context, options, request)
	if errors.Is(err, app.ErrJoined) {
		return fmt.Errorf("%w; `%s` prints the repairs", err, nextCommand(c, "repair --diff"))
	} else if err != nil {
		return err
	}
	result := repaired{Report: report}
	if c.Bool("diff") {
		result.Diff = report.Patch.Diff()
	}
	err = printResult(c, result, nil, func() { printRepaired(c, result, budget) })
	if err == nil && !report.Builds {
		return fault.WithStatus(fault.No, errPrinted)
	}
	return err
}

func describeRepair(r repair.Repaired) string {
	if r.Way == repair.Removed {
		return "removed a theorem that an import now has: " + firstLine(r.Message)
	}
	how := "mended "
	if r.Way == repair.Anew {
		how = "wrote a new proof of "
	}
	return fmt.Sprintf("%s%s, in %s", how, cmp.Or(r.Declaration, "an unnamed declaration"), count(r.Lines, "line"))
}

var leftReasons = map[repair.Reason]string{
	repair.NoProof:   "no proof was found",
	repair.False:     "the statement is false",
	repair.Blocked:   "the statement rests on an error or a `sorry`",
	repair.Statement: "not in a proof",
	repair.NotNamed:  "in a file that was not named",
}

func describeLeft(left repair.Left) string {
	reason := leftReasons[left.Reason]
	if left.Counterexample != "" {
		reason += " at " + left.Counterexample
	}
	headline := strings.TrimSuffix(project.OneLine(firstLine(left.Message)), ":") // the colon led to the lines that are cut
	return fmt.Sprintf("%s (%s)", headline, reason)
}

func printRepaired(c *cli.Context, result repaired, budget time.Duration) {
	out := os.Stdout
	if c.Bool("diff") {
		printDiff(result.Diff)
		out = os.Stderr
	}
	for _, left := range result.Left {
		printLine(out, "%s: error: %s", left.Position(), describeLeft(left))
	}
	mended := fmt.Sprintf("Mended %s in %s.", count(len(result.Repaired), "error"), count(len(result.Patch.Edits), "file"))
	switch {
	case len(result.Repaired) == 0:
		mended = "Nothing was mended."
	case c.Bool("diff"):
		mended = fmt.Sprintf("The diff mends %s in %s.", count(len(result.Repaired), "error"), count(len(result.Patch.Edits), "file"))
	}
	switch {
	case len(result.Left) > 0:
		printLine(out, "%s Left: %s.", mended, count(len(result.Left), "error"))
	case len(result.Repaired) == 0:
		printLine(out, "There is nothing to mend: the project builds.")
	case c.Bool("diff"):
		printLine(out, "%s With it, the project builds.", mended)
	default:
		printLine(out, "%s The project builds. Review the change with `git diff`.", mended)
	}
	if slices.ContainsFunc(result.Left, func(left repair.Left) bool { return left.Reason == repair.NoProof }) {
		printLine(out, "`%s` searches for longer, and `%s` offers those proofs to your mesh and your models.",
			longerRepair(c, budget), nextCommand(c, "run"))
	}
}

// longerRepair returns this command with more time. It writes no file that this one would not.
func longerRepair(c *cli.Context, budget time.Duration) string {
	command := "repair" + copyFlags(c, "diff") + " --budget " + longerBudget(budget)
	for _, file := range c.Args().Slice() {
		command += " " + shellWord(file)
	}
	return nextCommand(c, command)
}
