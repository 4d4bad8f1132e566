package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/project"
)

func tryCommand() *cli.Command {
	return &cli.Command{
		Name:      "try",
		Usage:     "run tactics at a goal, and show what they leave",
		ArgsUsage: "GOAL TEXT",
		Description: goalHelp + " TEXT is the tactics, or - to read them from stdin.\n" +
			"Records nothing and changes no file. Exits with 0 if the tactics prove the goal, and else with 1.\n\n" +
			"Example:\n  qedmesh try reverse_append 'induction xs <;> simp'",
		Flags:  []cli.Flag{timeoutFlag()},
		Action: try,
	}
}

func try(c *cli.Context) (err error) {
	if c.NArg() != 2 {
		return fault.Usagef("try takes a GOAL and one TEXT; put the tactics in quotes, or give - to read them from stdin")
	}
	request := daemon.TryRequest{Target: target(c.Args().First())}
	request.Text, request.Timeout, err = readTactics(c)
	if err != nil {
		return err
	}
	ctx, stop := reportingProgress(c)
	feedback, err := app.Try(ctx, goalOptions(c), request)
	stop()
	err = printResult(c, feedback, err, func() { fmt.Print(daemon.FeedbackText(feedback)) })
	if err == nil && !feedback.Closed {
		return fault.WithStatus(fault.No, errPrinted)
	}
	return err
}

func searchCommand() *cli.Command {
	return &cli.Command{
		Name:      "search",
		Usage:     "list the lemmas that may help with a goal",
		ArgsUsage: "GOAL [WORDS...]",
		Description: goalHelp + " Lists only lemmas that its proof can use, the likeliest first.\n" +
			"With WORDS, a lemma must have each in its name, or in a name or operator of its statement.\n" +
			"An indented line under a lemma gives tactics that apply it to the goal.\n\n" +
			"Example:\n  qedmesh search reverse_append reverse ++",
		Flags:  []cli.Flag{&cli.IntFlag{Name: "limit", Value: daemon.DefaultLemmas, Usage: "list at most `N` lemmas"}},
		Action: search,
	}
}

func search(c *cli.Context) error {
	if !c.Args().Present() || c.Int("limit") < 1 {
		return fault.Usagef("search takes a GOAL and then any WORDS, and a --limit from 1 to %d", daemon.MaxLemmas)
	}
	request := daemon.SearchRequest{Target: target(c.Args().First()), Words: c.Args().Tail(), Limit: c.Int("limit")}
	ctx, stop := reportingProgress(c)
	lemmas, err := app.Search(ctx, goalOptions(c), request)
	stop()
	return printResult(c, append([]project.Lemma{}, lemmas...), err, func() {
		fmt.Print(daemon.LemmasText(lemmas))
		if len(lemmas) == 0 {
			printLine(os.Stderr, daemon.NoLemmas)
		}
	})
}
