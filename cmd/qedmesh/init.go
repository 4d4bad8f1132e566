package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/config/manifest"
	"github.com/qedmesh/qedmesh/internal/project/lake"
)

func initCommand() *cli.Command {
	return &cli.Command{
		Name:  "init",
		Usage: "write a commented qedmesh.toml, for an open mesh or strict goals",
		Description: "The file goes at the repository's root, with every setting commented out. One that exists is kept.\n" +
			"No other command needs it.\n\n" +
			"Example:\n  qedmesh init",
		Action: func(c *cli.Context) error {
			root, err := lake.Locate(cmp.Or(c.String("repo"), "."))
			if err != nil {
				return err
			}
			path, err := manifest.Create(root.Repo)
			return printResult(c, fileReport{path}, err, func() { say("Wrote %s. Uncomment what you need, and commit it.", path) })
		},
	}
}
