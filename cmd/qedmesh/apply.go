package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/daemon"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/join"
	"github.com/qedmesh/qedmesh/node/pool"
)

func applyCommand() *cli.Command {
	return &cli.Command{
		Name:      "apply",
		Usage:     "write the proofs into the working tree",
		ArgsUsage: "[GOAL...]",
		Description: "Builds the result in a scratch copy first, and leaves out any proof that breaks it.\n" +
			"A GOAL is an id, a glob or a theorem's name. With none, it writes every proof.\n\n" +
			"Example:\n  qedmesh apply --diff | less",
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "diff", Usage: "only print the changes", DisableDefaultText: true}},
		Action: apply,
	}
}

type applied struct {
	Filled  []crdt.Task     `json:"filled"`
	Split   []crdt.Task     `json:"split,omitempty"` // written as unsorry's decompositions
	LeftOut []pool.Omission `json:"left_out"`
	Files   []string        `json:"files"`
	Diff    string          `json:"diff,omitempty"`
}

func apply(c *cli.Context) error {
	options := commonOptions(c)
	options.Workers, options.Goals = defaultWorkers(), c.Args().Slice()
	patch, root, err := daemon.Plan(c.Context, options)
	if err != nil {
		return err
	}
	result := applied{Filled: append([]crdt.Task{}, patch.Filled...), Split: patch.Split, LeftOut: append([]pool.Omission{}, patch.LeftOut...), Files: []string{}}
	for _, edit := range patch.Edits {
		result.Files = append(result.Files, edit.Path)
	}
	if c.Bool("diff") {
		result.Diff = patch.Diff()
	} else if joined, _ := join.Owning(root); joined != nil { // Plan has reported any error in its record
		return fault.Usagef("this project was joined to lend it time, so its files are not yours to edit; `%s` prints the proofs", again(c, "apply --diff"))
	} else if err := patch.Write(root); err != nil {
		return err
	}
	if c.Bool("json") {
		return printJSON(result)
	}
	printApplied(c, result)
	return nil
}

func printApplied(c *cli.Context, result applied) {
	for _, omitted := range result.LeftOut {
		printLine(os.Stderr, "left out %s: %s", omitted.Task, omitted.Reason)
	}
	_, live := terminalWidth()
	switch {
	case len(result.Files) == 0:
		printLine(os.Stderr, "There is no proof to apply. `%s` looks for some.", again(c, "run --until-idle"))
	case c.Bool("diff") && live:
		fmt.Print(plainLines(result.Diff))
	case c.Bool("diff"): // byte for byte, for `git apply`
		fmt.Print(result.Diff)
	default:
		written := count(len(result.Filled), "proof")
		if len(result.Split) > 0 {
			written += " and " + count(len(result.Split), "split")
		}
		say("Wrote %s into %s; the result builds. Review it with `git diff`.", written, count(len(result.Files), "file"))
	}
}
