package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
)

func inviteCommand() *cli.Command { return nil }

func meshFlags() []cli.Flag { return nil }

func readMeshFlags(*cli.Context, *daemon.Options) error { return nil }
