package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/upstream/follow"
)

func followFlags() []cli.Flag {
	return []cli.Flag{
		&cli.BoolFlag{Name: "follow", Usage: "work on upstream's main branch, in a checkout of the node's own", DisableDefaultText: true},
		&cli.StringFlag{Name: "follow-interval", Value: follow.DefaultInterval.String(), Usage: "`TIME` between fetches of upstream"},
	}
}

func readFollowFlags(c *cli.Context, options *daemon.Options) error {
	interval, err := readDuration(c, "follow-interval", 50*time.Millisecond, 0, "5m")
	options.Follow = daemon.FollowOptions{Enabled: c.Bool("follow"), Interval: interval}
	return err
}
