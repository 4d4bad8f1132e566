package main

import (
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
	"github.com/qedmesh/qedmesh/node/donor/service"
	"github.com/qedmesh/qedmesh/node/fault"
)

func serviceCommand() *cli.Command {
	return &cli.Command{
		Name:      "service",
		Usage:     "print, install or remove a systemd or launchd unit that runs the node",
		ArgsUsage: "[install|uninstall]",
		Description: "The unit runs `qedmesh run` for this project at every login, and needs no root.\n" +
			"Put the run's other flags in the config file.\n\n" +
			"Examples:\n  qedmesh service\n  qedmesh service install",
		Action: func(c *cli.Context) error {
			unit, err := daemon.Service(commonOptions(c))
			if err != nil {
				return err
			}
			text, err := actOnUnit(c, unit)
			switch {
			case err != nil:
				return err
			case c.Bool("json"):
				return printJSON(unit)
			}
			fmt.Print(plainLines(text))
			return nil
		},
	}
}

// actOnUnit does what the arguments ask, and returns what to print.
func actOnUnit(c *cli.Context, unit service.Unit) (string, error) {
	switch action := c.Args().First(); {
	case c.NArg() == 0:
		return unit.Text, nil
	case c.NArg() == 1 && action == "install":
		return fmt.Sprintf("Installed and started %s\nTo see its output: %s\n", unit.Path, unit.Logs), unit.Install(c.Context)
	case c.NArg() == 1 && action == "uninstall":
		existed, err := unit.Uninstall(c.Context)
		if !existed {
			return "No service is installed for this project.\n", err
		}
		return "Stopped and removed " + unit.Path + "\n", err
	}
	return "", fault.Usagef("service takes install, uninstall or nothing, and not %q", c.Args().Slice())
}
