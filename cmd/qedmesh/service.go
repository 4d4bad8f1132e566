package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/donor/service"
	"github.com/qedmesh/qedmesh/internal/fault"
)

func serviceCommand() *cli.Command {
	return &cli.Command{
		Name:      "service",
		Usage:     "print, install or remove a systemd or launchd unit that runs the node",
		ArgsUsage: "[install|uninstall]",
		Description: "The unit runs `qedmesh run`, or for an anchor `qedmesh anchor`, at every login, and needs no root.\n" +
			"Put the run's other flags in the config file.\n\n" +
			"Examples:\n  qedmesh service\n  qedmesh service install",
		Action: func(c *cli.Context) error {
			unit, err := app.Service(commonOptions(c))
			if err != nil {
				return err
			}
			text, err := actOnUnit(c, unit)
			return printResult(c, unit, err, func() { fmt.Print(plainLines(text)) })
		},
	}
}

// actOnUnit does what the arguments ask, and returns what to print.
func actOnUnit(c *cli.Context, unit service.Unit) (string, error) {
	config, _ := settings.Path() // the command has read it already
	switch action := c.Args().First(); {
	case c.NArg() == 0:
		return unit.Text, nil
	case c.NArg() == 1 && action == "install":
		return fmt.Sprintf("Installed and started %s\nIt takes its flags from %s, and keeps the caps from `join` and the dashboard.\nTo see its output: %s\n", unit.Path, config, unit.Logs), unit.Install(c.Context)
	case c.NArg() == 1 && action == "uninstall":
		existed, err := unit.Uninstall(c.Context)
		if !existed {
			return "No service is installed for this project.\n", err
		}
		return "Stopped and removed " + unit.Path + "\n", err
	}
	return "", fault.Usagef("service takes install, uninstall or nothing, and not %q; `qedmesh status` says whether the node runs", strings.Join(c.Args().Slice(), " "))
}
