package main

import (
	"github.com/urfave/cli/v2"
)

func checkCommand() *cli.Command { return nil }
