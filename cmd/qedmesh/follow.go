package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
	"github.com/qedmesh/qedmesh/node/fault"
	"github.com/qedmesh/qedmesh/node/follow"
)

func followFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "follow", Usage: "work on upstream's main branch, in a checkout of the node's own", DisableDefaultText: true},
		&cli.StringFlag{Name: "follow-interval", Value: follow.DefaultInterval.String(), Usage: "`TIME` between fetches of upstream"},
	}
}

func readFollowFlags(c *cli.Context, options *daemon.Options) error {
	const shortest = 50 * time.Millisecond
	interval, err := time.ParseDuration(c.String("follow-interval"))
	if err != nil || interval < shortest {
		return fault.Usagef("--follow-interval takes a time with its unit, of at least %v, such as 5m; not %q", shortest, c.String("follow-interval"))
	}
	options.Follow = daemon.FollowOptions{Enabled: c.Bool("follow"), Interval: interval}
	return nil
}
