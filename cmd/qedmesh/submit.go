package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
)

func submitCommand() *cli.Command { return nil }

func submitFlags() []cli.Flag { return nil }

func readSubmitFlags(*cli.Context, *daemon.Options) error { return nil }
