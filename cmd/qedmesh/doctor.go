package main

import (
	"github.com/urfave/cli/v2"
)

func doctorCommand() *cli.Command { return nil }
