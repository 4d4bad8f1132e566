package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/gobwas/glob"
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
	"github.com/qedmesh/qedmesh/node"
)

func proveCommand() *cli.Command {
	return &cli.Command{
		Name:      "prove",
		Usage:     "prove or refute one goal now",
		ArgsUsage: "GOAL",
		Description: goalHelp + " A running node answers ahead of its other work.\n" +
			"Exits with 0 if the goal is proved, 1 if it is false, and 3 if it is still open.\n\n" +
			"Examples:\n" +
			"  qedmesh prove Sample/Lists.lean:12 --write\n" +
			"  qedmesh prove reverse_append --hint 'induction xs generalizing ys' --using List.append_assoc",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "budget", Value: daemon.DefaultBudget.String(), Usage: "the CPU `TIME` that the search may take"},
			&cli.StringFlag{Name: "hint", Usage: "start with the tactics `TEXT`, and search the goals that they leave; - reads them from stdin"},
			&cli.StringSliceFlag{Name: "using", Usage: "try the lemma or definition `NAME` first; may be repeated"},
			&cli.BoolFlag{Name: "write", Usage: "write the proof into the file, or a comment with the counterexample", DisableDefaultText: true},
			&cli.BoolFlag{Name: "partial", Usage: "like --write, but write the best partial proof if the goal stays open", DisableDefaultText: true},
		},
		Action: prove,
	}
}

// proved is the JSON of `prove`.
type proved struct {
	daemon.Proving
	Written bool `json:"written"`
}

func prove(c *cli.Context) (err error) {
	if c.NArg() != 1 {
		return fault.Usagef("prove takes one GOAL, such as a theorem's name or FILE:LINE; give tactics with --hint")
	}
	request := daemon.ProveRequest{Target: target(c.Args().First())}
	for _, names := range c.StringSlice("using") {
		request.Using = append(request.Using, strings.FieldsFunc(names, func(r rune) bool { return r == ',' })...)
	}
	for i, name := range request.Using {
		request.Using[i] = strings.TrimSpace(name)
	}
	request.Budget, err = readDuration(c, "budget", time.Millisecond, daemon.MaxWait, "10s")
	if err != nil {
		return err
	}
	request.Hint, err = readText(c.String("hint"))
	if err != nil {
		return err
	}
	ctx, stop := reportingProgress(c)
	answer, err := app.Prove(ctx, goalOptions(c), request)
	stop()
	if err != nil {
		return err
	}
	result := proved{Proving: answer}
	var unwritten error
	if c.Bool("write") || c.Bool("partial") {
		result.Written, unwritten = writeResult(c, answer)
	}
	if err := printResult(c, result, nil, func() { printProved(result, request.Goal) }); err != nil {
		return err
	}
	switch {
	case unwritten != nil:
		return unwritten
	case answer.State == node.Proved:
		return nil
	case answer.State == node.Refuted:
		return fault.WithStatus(fault.No, errPrinted)
	}
	return fault.WithStatus(fault.Infrastructure, errPrinted)
}

// writeResult makes the edit that the flags ask for, and reports whether there was one.
func writeResult(c *cli.Context, answer daemon.Proving) (bool, error) {
	options, edit := goalOptions(c), answer.Edit
	if c.Bool("partial") && edit == nil {
		edit = answer.PartialEdit
	}
	switch {
	case edit != nil:
		err := app.WriteEdit(c.Context, options, answer, edit)
		return err == nil, err
	case answer.State != node.Proved:
		return false, nil
	}
	// The layout keeps proofs in files of their own, or the goal is not in the user's file as the node has it.
	options.Goals = []string{glob.QuoteMeta(string(answer.Goal))}
	patch, err := app.Apply(c.Context, options)
	if err == nil && len(patch.Edits) == 0 {
		err = errors.New("your files do not have this goal as it was proved")
	}
	if err != nil {
		return false, fault.WithStatus(fault.Infrastructure, fmt.Errorf("the proof was not written: %w", err))
	}
	return true, nil
}

// printProved prints a first line that editors can parse, and indents all else.
// It names the file as the GOAL did, or else from the repository's root.
func printProved(result proved, goal string) {
	place := fmt.Sprintf("%s:%v", cmp.Or(project.FileIn(goal), result.File), result.Range.Start)
	written := ""
	if result.Written {
		written = " (written)"
	}
	if result.HintErrors != "" {
		say("%s: warning: the hint fails: %s", place, firstLine(result.HintErrors))
		if _, rest, _ := strings.Cut(result.HintErrors, "\n"); rest != "" {
			printIndented(os.Stdout, rest)
		}
	}
	switch result.State {
	case node.Proved:
		say("%s: info: proved %s%s", place, result.Goal, written)
		printIndented(os.Stdout, result.Source)
		if result.Note != "" {
			say("%s: warning: %s", place, result.Note)
		}
	case node.Refuted:
		say("%s: error: %s is %s%s", place, result.Goal, strings.TrimSuffix("false at "+result.Counterexample, " at "), written)
	case node.Blocked:
		say("%s: warning: %s cannot be proved yet: %s", place, result.Goal, result.Reason)
	default:
		say("%s: warning: %s is still open: %s", place, result.Goal, result.Reason)
		printPartial(result)
	}
}

func printPartial(result proved) {
	if result.Partial == "" {
		return
	}
	switch {
	case result.Written:
		say("This partial proof was written:")
	case result.PartialEdit != nil:
		say("The best partial proof, which --partial writes:")
	default:
		say("The best partial proof:")
	}
	printIndented(os.Stdout, result.Partial)
	for _, state := range result.Stuck {
		say("Stuck at:")
		printIndented(os.Stdout, state)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

func printIndented(w io.Writer, text string) {
	for line := range strings.Lines(text) {
		printLine(w, "  %s", strings.TrimRight(line, "\r\n"))
	}
}
