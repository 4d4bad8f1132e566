package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/node/daemon"
)

func capFlags() []cli.Flag { return nil }

func readCapFlags(*cli.Context, *daemon.Options) error { return nil }
