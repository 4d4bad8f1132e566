package main

import (
	"time"

	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/donor"
)

func pauseCommand() *cli.Command {
	return &cli.Command{
		Name:  "pause",
		Usage: "suspend the node's work at once",
		Description: "No work is lost. After a minute the node hands its claims back. A pause outlasts a restart.\n\n" +
			"Example:\n  qedmesh pause --for 2h",
		Flags: []cli.Flag{&cli.StringFlag{Name: "for", Usage: "resume after this `TIME`, such as 30m, 2h or 1d", DefaultText: "until you resume"}},
		Action: func(c *cli.Context) error {
			pause := donor.Pause{Paused: true}
			if c.IsSet("for") {
				length, err := readDuration(c, "for", time.Millisecond, 0, "30m or 48h")
				if err != nil {
					return err
				}
				pause.Until = time.Now().Add(length)
			}
			return setPause(c, pause)
		},
	}
}

func resumeCommand() *cli.Command {
	return &cli.Command{
		Name:        "resume",
		Usage:       "end a pause",
		Description: "Caps still apply.\n\nExample:\n  qedmesh resume",
		Action:      func(c *cli.Context) error { return setPause(c, donor.Pause{}) },
	}
}

func setPause(c *cli.Context, pause donor.Pause) error {
	change, err := app.SetPause(c.Context, commonOptions(c), pause)
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		return printJSON(struct {
			donor.Pause
			Running bool     `json:"running"`
			Reasons []string `json:"reasons"`
		}{pause, change.Running, append([]string{}, change.Allowance.Reasons...)})
	case !pause.Until.IsZero():
		say("Paused until %s, or `%s`.", pause.Until.Format(time.DateTime), nextCommand(c, "resume"))
	case pause.Paused:
		say("Paused until `%s`.", nextCommand(c, "resume"))
	case change.WasPaused:
		say("Resumed.")
	default:
		say("There was no pause to end.")
	}
	if !pause.Paused {
		for _, reason := range change.Allowance.Reasons {
			say("A cap still holds the node: %s.", reason)
		}
	}
	if !change.Running && (pause.Paused || change.WasPaused) {
		say("The node is not running; this applies when it starts.")
	}
	return nil
}
