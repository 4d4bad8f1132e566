package main

import (
	"github.com/urfave/cli/v2"
)

func serviceCommand() *cli.Command { return nil }
