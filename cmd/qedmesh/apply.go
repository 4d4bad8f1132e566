package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "write the proofs into the working tree",
		ArgsUsage: "[GOAL...]",
		Description: "Builds the result in a scratch copy first, and leaves out any proof that breaks it.\n" +
			"A GOAL is an id, a glob, a theorem's name, FILE or FILE:LINE. With none, it writes every proof.\n\n" +
			"Example:\n  qedmesh apply --diff | less",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "diff", Usage: "only print the changes", DisableDefaultText: true}, reducedFlag("write")},
		Action: apply,
	}
}

func reducedFlag(verb string) cli.Flag {
	return &cli.BoolFlag{Name: "reduced", Usage: "also " + verb + " the proofs that rest on lemmas which are still open", DisableDefaultText: true}
}

type applied struct {
	Filled  []crdt.Task         `json:"filled"`
	Split   []crdt.Task         `json:"split,omitempty"`   // written as unsorry's decompositions
	Reduced []project.Reduction `json:"reduced,omitempty"` // those of Filled that rest on open lemmas
	LeftOut []project.Omission  `json:"left_out"`
	Notes   []project.Note      `json:"notes,omitempty"`
	Files   []string            `json:"files"`
	Failing []node.Problem      `json:"failing,omitempty"` // the files that do not build even so
	Diff    string              `json:"diff,omitempty"`
}

func apply(c *cli.Context) error {
	options := commonOptions(c)
	goals, err := expandGoals(c, c.Args().Slice(), false)
	if errors.Is(err, project.ErrUnknownGoal) {
		return fault.WithStatus(fault.No, err) // as for a goal without a proof
	} else if err != nil {
		return err
	}
	options.Workers, options.Goals = defaultWorkers(), goals
	options.Reduced = c.Bool("reduced")
	action := app.Apply
	if c.Bool("diff") {
		action = app.Plan
	}
	patch, err := action(c.Context, options)
	if errors.Is(err, app.ErrJoined) {
		return fmt.Errorf("%w; `%s` prints the proofs", err, nextCommand(c, "apply --diff"))
	} else if err != nil {
		return err
	}
	result := applied{
		Filled: append([]crdt.Task{}, patch.Filled...), Split: patch.Split, LeftOut: append([]project.Omission{}, patch.LeftOut...),
		Files: []string{}, Failing: patch.Failing, Notes: patch.Notes, Reduced: patch.Reduced,
	}
	for _, edit := range patch.Edits {
		result.Files = append(result.Files, edit.Path)
	}
	if c.Bool("diff") {
		result.Diff = patch.Diff()
	}
	return printResult(c, result, nil, func() { printApplied(c, result) })
}

// printDiff prints a diff byte for byte, for `git apply`, unless it goes to a terminal.
func printDiff(diff string) {
	if _, live := terminalWidth(); live {
		diff = plainLines(diff)
	}
	fmt.Print(diff)
}

func printApplied(c *cli.Context, result applied) {
	for _, omitted := range result.LeftOut {
		printLine(os.Stderr, "left out %s: %s", omitted.Task, omitted.Reason)
	}
	for _, note := range result.Notes {
		printLine(os.Stderr, "note on %s: %s", note.Task, note.Text)
	}
	for _, reduced := range result.Reduced {
		printLine(os.Stderr, "reduced %s: it rests on %s, not yet proved", reduced.Task, node.JoinTasks(reduced.RestsOn))
	}
	for _, problem := range result.Failing {
		printLine(os.Stderr, "still fails: %s", problem)
	}
	switch {
	case len(result.Files) == 0 && len(result.LeftOut) > 0:
		printLine(os.Stderr, "Every proof was left out, so there is nothing to apply.")
	case len(result.Files) == 0:
		printLine(os.Stderr, "There is no proof to apply. %s", adviceWithoutProofs(c))
	case c.Bool("diff"):
		printDiff(result.Diff)
	default:
		written := count(len(result.Filled), "proof")
		if len(result.Split) > 0 {
			written += " and " + count(len(result.Split), "split")
		}
		outcome := "The edited files and their importers build."
		if len(result.Failing) > 0 {
			outcome = fmt.Sprintf("The build still fails in %s, so what imports that was not built.", count(len(result.Failing), "file"))
		}
		say("Wrote %s into %s. %s Review the change with `git diff`.", written, count(len(result.Files), "file"), outcome)
	}
}

// adviceWithoutProofs suggests a search, unless the goals that are left wait for a false statement to be corrected.
func adviceWithoutProofs(c *cli.Context) string {
	options := commonOptions(c)
	options.Report = func(node.Notice) {} // its warnings have just been printed
	status, err := app.Call(c.Context, options, daemon.StatusRoute, api.None{})
	if goals := status.Goals; err == nil && goals[node.Refuted] > 0 && goals[node.Open]+goals[node.Claimed] == 0 {
		return fmt.Sprintf("No goal is open, and `%s` lists those that are false.", nextCommand(c, "goals --state refuted"))
	}
	return fmt.Sprintf("`%s` looks for some.", nextCommand(c, "run --until-idle"))
}
