package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
)

func capFlags() (flags []cli.Flag) {
	const category = "Caps (\"off\" lifts one; with --until-idle, only those that you set apply)"
	for _, option := range donor.Options {
		if option.Switch {
			flags = append(flags, &cli.BoolFlag{Name: option.Name, Usage: option.Usage, DefaultText: option.Default, Category: category})
		} else {
			flags = append(flags, &cli.StringFlag{Name: option.Name, Usage: option.Usage, DefaultText: option.Default, Category: category})
		}
	}
	return flags
}

// readCapFlags comes after options.UntilIdle and options.Workers are set. It
// also serves a command without capFlags, which obeys variables and the file.
func readCapFlags(c *cli.Context, options *daemon.Options) error {
	var names []string
	for _, option := range donor.Options {
		names = append(names, option.Name)
	}
	base := donor.Defaults()
	if options.UntilIdle {
		base = donor.Unlimited()
	} else if c.IsSet("workers") {
		base.Cores = max(base.Cores, options.Workers)
	}
	options.Caps.Read = func() (donor.Caps, error) {
		caps := base
		err := settings.Reread(c, names, caps.Set)
		return caps, err
	}
	_, err := options.Caps.Read()
	return err
}

// diagnoseCaps is the sensors' part of `doctor`.
func diagnoseCaps(c *cli.Context) (donor.Diagnosis, error) {
	options, err := readOptions(c, readCapFlags)
	if err != nil {
		return donor.Diagnosis{}, err
	}
	return app.Diagnose(c.Context, options)
}
