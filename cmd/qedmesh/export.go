package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/app"
	results "github.com/qedmesh/qedmesh/verify/result"
)

func exportCommand() *cli.Command {
	return &cli.Command{
		Name:      "export",
		Usage:     "write proofs as VerificationResult files, which `check` can recheck offline",
		ArgsUsage: "[GOAL...]",
		Description: "Checks each proof again, and writes one JSON file for it. A GOAL may be a glob.\n\n" +
			"Example:\n  qedmesh export --out results 'Algebra.*'",
		Flags: []cli.Flag{&cli.StringFlag{Name: "out", Value: "results", Usage: "the `DIR` to write into"}},
		Action: func(c *cli.Context) error {
			type exported struct {
				Goal           crdt.Task              `json:"goal"`
				Path           string                 `json:"path"`
				Recommendation results.Recommendation `json:"recommendation"`
			}
			var all []exported
			options := commonOptions(c)
			options.Workers = defaultWorkers()
			goals, err := expandGoals(c, c.Args().Slice(), false)
			if err != nil {
				return err
			}
			err = app.Export(c.Context, options, goals, func(r results.Result) error {
				path, err := r.Save(c.String("out"))
				all = append(all, exported{r.WorkUnitID, path, r.DecisionSupport.Recommendation})
				if err == nil && !c.Bool("json") {
					say("%-21s %s", r.DecisionSupport.Recommendation, path)
				}
				return err
			})
			if err == nil && c.Bool("json") {
				return printJSON(all)
			}
			return err
		},
	}
}
