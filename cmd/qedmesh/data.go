package main

import (
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
)

func forgetCommand() *cli.Command {
	return &cli.Command{
		Name:      "forget",
		Usage:     "list or remove the node's own proofs of goals that have left the project",
		ArgsUsage: "[GOAL...]",
		Description: "A node keeps its own proofs until upstream merges them, since their goals may be on another branch.\n" +
			"With no argument this only lists those whose goals are not in the project now. A GOAL may be a glob.\n\n" +
			"Example:\n  qedmesh forget 'Experiments.*'",
		Flags: []cli.Flag{&cli.BoolFlag{Name: "all", Usage: "remove all that would be listed", DisableDefaultText: true}},
		Action: func(c *cli.Context) error {
			request := daemon.ForgetRequest{Goals: c.Args().Slice(), Remove: c.Bool("all") || c.Args().Present()}
			goals, err := call(c, daemon.ForgetRoute, request)
			return printResult(c, goals, err, func() {
				for _, goal := range goals {
					say("%s", goal)
				}
				switch {
				case len(goals) == 0:
					printLine(os.Stderr, "The node keeps no proof of a goal that has left the project.")
				case request.Remove:
					printLine(os.Stderr, "Removed the proofs of %s.", count(len(goals), "goal"))
				default:
					printLine(os.Stderr, "Nothing was removed. Name goals, or pass --all.")
				}
			})
		},
	}
}

func adoptCommand() *cli.Command {
	return &cli.Command{
		Name:      "adopt",
		Usage:     "say that another repository's data directory is this project's",
		ArgsUsage: "DIR",
		Description: "A data directory serves one repository. Use this if the project is the same but qedmesh cannot tell,\n" +
			"as after cloning it again from another fork. The directory's mesh will then hear of this project's goals.\n\n" +
			"Example:\n  qedmesh adopt ~/.local/share/qedmesh/algebra-3f9a01c2",
		Action: func(c *cli.Context) error {
			if c.NArg() != 1 {
				return fault.Usagef("adopt takes one data directory")
			}
			options := commonOptions(c)
			dir, err := filepath.Abs(c.Args().First())
			if err != nil {
				return err
			}
			root, err := datadir.Adopt(c.Context, options.Repo, dir, options.Reporter().Note)
			return printResult(c, map[string]string{"data": dir, "repository": root}, err, func() {
				say("%s now belongs to %s.", dir, root)
				if used, _ := options.DataDir(); used != dir {
					say("Give it to other commands with --data.")
				}
			})
		},
	}
}
