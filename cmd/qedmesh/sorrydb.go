package main

import (
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// sorryDBFlag makes `goals` call exportSorries.
func sorryDBFlag() cli.Flag {
	return &cli.BoolFlag{Name: "sorrydb", Usage: "print the last commit's sorries as SorryDB's JSON list", DisableDefaultText: true}
}

func exportSorries(c *cli.Context) error {
	list, err := app.ExportSorries(c.Context, commonOptions(c))
	if err != nil {
		return err
	}
	return printJSON(list)
}

func sorriesFlag() cli.Flag {
	return &cli.StringFlag{Name: "sorries", Usage: "attempt only the goals in `FILE`, a SorryDB list; - is stdin"}
}

// readSorriesFlag comes last, since it narrows --goal and starts Lean.
func readSorriesFlag(c *cli.Context, options *daemon.Options) (err error) {
	name, file := c.String("sorries"), os.Stdin
	if !c.IsSet("sorries") {
		return nil
	}
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return fault.Usagef("--sorries: %w", err)
		}
		defer file.Close()
	}
	if err := app.SelectSorries(c.Context, options, file); err != nil {
		return fmt.Errorf("--sorries %s: %w", name, err)
	}
	return nil
}
