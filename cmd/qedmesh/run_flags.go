package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/internal/eventlog"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/route"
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

// readCapFlags reads the caps from flags, variables and the config file. Call it after UntilIdle and Workers are set.
func readCapFlags(c *cli.Context, options *daemon.Options) error {
	base := donor.Defaults()
	if options.UntilIdle {
		base = donor.Unlimited()
	} else if c.IsSet("workers") {
		base.Cores = max(base.Cores, options.Workers)
	}
	return readCaps(c, options, base)
}

// readCaps reads the caps that the user has set, and takes the others from base.
func readCaps(c *cli.Context, options *daemon.Options, base donor.Caps) error {
	var names []string
	for _, option := range donor.Options {
		names = append(names, option.Name)
	}
	options.Caps = func() (donor.Caps, error) {
		caps := base
		err := settings.Reread(c, names, caps.Set)
		return caps, err
	}
	_, err := options.Caps()
	return err
}

func followFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "follow", Usage: "work on upstream's main branch, in a checkout of the node's own", DisableDefaultText: true},
		&cli.StringFlag{Name: "follow-interval", Value: usertext.Duration(follow.DefaultInterval), Usage: "`TIME` between fetches of upstream"},
	}
}

func readFollowFlags(c *cli.Context, options *daemon.Options) error {
	interval, err := readDuration(c, "follow-interval", 50*time.Millisecond, 0, "5m")
	options.Follow = daemon.FollowOptions{Enabled: c.Bool("follow"), Interval: interval}
	return err
}

func logFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "log-level", Value: "info", Usage: "log what is at least `LEVEL`: debug, info, warn or error; or \"off\""},
		&cli.StringFlag{Name: "log-file", Usage: "keep the JSON log in `FILE`, rotated at 5 MB; - is stderr", DefaultText: "logs/node.log in the data directory"},
	}
}

func readLogFlags(c *cli.Context, options *daemon.Options) error {
	level := strings.ToLower(c.String("log-level"))
	options.Log = eventlog.Options{Enabled: level != "off", File: c.String("log-file"), Version: version()}
	if options.Log.Enabled && options.Log.Level.UnmarshalText([]byte(strings.Replace(level, "warning", "warn", 1))) != nil {
		return fault.Usagef("--log-level takes debug, info, warn, error or off, and not %q", level)
	}
	return nil
}

func modelFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "model",
		Usage: "also ask a `MODEL`, which may cost money: claude, codex, gemini, ollama:NAME, command:PROGRAM or " +
			"'openai:NAME url=URL key-env=VARIABLE'. Options follow in the same quotes; the daily caps are " +
			"calls=100 tokens=500k time=2h. May be repeated",
	}
}

func readModelFlag(c *cli.Context, options *daemon.Options) (err error) {
	options.Models, err = model.Parse(c.StringSlice("model"))
	return err
}

func routingFlag() cli.Flag {
	return &cli.StringFlag{Name: "routing", Value: "cheap-first", Usage: "pick among models by `POLICY`: cheap-first or thompson"}
}

func readRoutingFlag(c *cli.Context, options *daemon.Options) error {
	policies := map[string]route.Strategy{"cheap-first": route.CheapFirst, "thompson": route.Thompson}
	options.Routing = policies[c.String("routing")]
	if options.Routing == nil {
		return fault.Usagef("--routing takes cheap-first or thompson, and not %q", c.String("routing"))
	}
	return nil
}

func sorriesFlag() cli.Flag {
	return &cli.StringFlag{Name: "sorries", Usage: "attempt only the goals in `FILE`, a SorryDB list; - is stdin"}
}

// readSorriesFlag narrows the goals to a SorryDB list. Call it last, since it needs --goal and starts Lean.
func readSorriesFlag(c *cli.Context, options *daemon.Options) (err error) {
	name, file := c.String("sorries"), os.Stdin
	if !c.IsSet("sorries") {
		return nil
	}
	if name != "-" {
		file, err = os.Open(name)
		if err != nil {
			return fault.Usagef("--sorries: %w", err)
		}
		defer file.Close()
	}
	if err := app.SelectSorries(c.Context, options, file); err != nil {
		return fmt.Errorf("--sorries %s: %w", name, err)
	}
	return nil
}
