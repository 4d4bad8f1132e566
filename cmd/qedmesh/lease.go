package main

import (
	"github.com/urfave/cli/v2"
)

func leaseCommand() *cli.Command { return nil }
