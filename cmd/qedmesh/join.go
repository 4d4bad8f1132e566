package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
)

func joinCommand() *cli.Command { return nil }

func leaveCommand() *cli.Command { return nil }

func followFlags() []cli.Flag { return nil }

func readFollowFlags(*cli.Context, *daemon.Options) error { return nil }
