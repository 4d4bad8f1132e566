package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/eventlog"
	"github.com/qedmesh/qedmesh/internal/fault"
)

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
