package main

import (
	"github.com/urfave/cli/v2"
)

func anchorCommand() *cli.Command { return nil }
