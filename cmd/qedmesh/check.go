package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project/lake"
	"github.com/qedmesh/qedmesh/internal/workspace"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/check"
)

func checkCommand() *cli.Command {
	return &cli.Command{
		Name:      "check",
		Usage:     "judge whether one file proves a theorem as another states it",
		ArgsUsage: "GOAL PROOF | RESULT.json",
		Description: "Exits with 0 on accept, 1 on reject and 3 on undecided. Examples:\n" +
			"  qedmesh check Goal.lean Proof.lean --theorem add_swap\n" +
			"  qedmesh check --stdin --json < proofs.jsonl\n" +
			"  qedmesh check result.json   (a file from `qedmesh export`, against this project's goal)",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "theorem", Usage: "the theorem's full `NAME`"},
			&cli.DurationFlag{Name: "timeout", Usage: "the `TIME` for one proof, not counting its imports", Value: check.DefaultTimeout},
			&cli.BoolFlag{Name: "stdin", Usage: `read lines of {"goal", "proof", "theorem"}, with source in place of files`, DisableDefaultText: true},
		},
		Action: func(c *cli.Context) error {
			switch {
			case c.Duration("timeout") <= 0:
				return fault.Usagef("--timeout takes a time above 0, such as 30s")
			case c.Bool("stdin") && c.NArg() == 0:
				return checkStream(c)
			case !c.Bool("stdin") && c.NArg() == 1 && filepath.Ext(c.Args().First()) != ".lean":
				verdict, err := app.Recheck(c.Context, commonOptions(c), c.Args().First())
				if err != nil {
					return err
				}
				return exitWith(verdictStatus[verdict.Outcome], printVerdict(c, verdict, plainLines))
			case c.Bool("stdin") || c.NArg() != 2 || c.String("theorem") == "":
				return fault.Usagef("write `qedmesh check GOAL PROOF --theorem NAME`, or `qedmesh check --stdin`")
			}
			return checkFiles(c)
		},
	}
}

var verdictStatus = map[verify.Outcome]fault.Status{
	verify.Accept: fault.Done, verify.Reject: fault.No, verify.Undecided: fault.Infrastructure,
}

func checkFiles(c *cli.Context) error {
	request, err := check.ReadRequest(c.Args().Get(0), c.Args().Get(1), c.String("theorem"))
	if err != nil {
		return err
	}
	checker, workers, err := openChecker(c, filepath.Dir(request.Goal.Path), request.Goal)
	if err != nil {
		return err
	}
	defer func() { _ = workers.Close() }()
	verdict, err := checker.Check(c.Context, request)
	if err != nil {
		return err
	}
	return exitWith(verdictStatus[verdict.Outcome], printVerdict(c, verdict, plainLines))
}

// printVerdict prints a verdict. Its reason may quote the proof, and so is passed through clean.
func printVerdict(c *cli.Context, verdict verify.Verdict, clean func(string) string) error {
	if c.Bool("json") {
		return printJSON(verdict)
	}
	text := string(verdict.Outcome)
	if verdict.Reason != "" {
		text += ": " + clean(verdict.Reason)
	}
	_, err := fmt.Println(text)
	return err
}

func checkStream(c *cli.Context) error {
	checker, workers, err := openChecker(c, ".")
	if err != nil {
		return err
	}
	defer func() { _ = workers.Close() }()
	worst, faulty := fault.Done, false
	err = checker.Stream(c.Context, os.Stdin, c.String("theorem"), func(answer check.Answer) error {
		worst, faulty = max(worst, verdictStatus[answer.Verdict.Outcome]), faulty || answer.Faulty
		return printVerdict(c, answer.Verdict, plain)
	})
	if faulty {
		worst = fault.Misuse
	}
	return exitWith(worst, err)
}

func openChecker(c *cli.Context, near string, goals ...check.File) (*check.Checker, io.Closer, error) {
	options := lake.Options{Dir: c.String("repo"), Trusted: true, Tell: tellProgress}
	options.Axioms = workspace.Axioms("", c.StringSlice("axiom"))
	return lake.OpenChecker(c.Context, options, near, c.Duration("timeout"), goals...)
}

func tellProgress(text string) { printLine(os.Stderr, "%s", text) }

// exitWith returns err or, if that is nil, the exit status of a command that has printed its result.
func exitWith(status fault.Status, err error) error {
	if err != nil || status == fault.Done {
		return err
	}
	return fault.WithStatus(status, errPrinted)
}
