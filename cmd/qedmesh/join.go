package main

import (
	"github.com/urfave/cli/v2"
)

func joinCommand() *cli.Command { return nil }

func leaveCommand() *cli.Command { return nil }
