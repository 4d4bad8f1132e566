package main

import (
	"github.com/urfave/cli/v2"
)

func pauseCommand() *cli.Command { return nil }

func resumeCommand() *cli.Command { return nil }
