package main

import (
	"github.com/urfave/cli/v2"

	"github.com/qedmesh/qedmesh/internal/app"
	"github.com/qedmesh/qedmesh/internal/config/settings"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/model"
	"github.com/qedmesh/qedmesh/verify/doctor"
)

func modelFlag() cli.Flag {
	return &cli.StringSliceFlag{
		Name: "model",
		Usage: "also ask a `MODEL`, which may cost money: claude, codex, gemini, ollama:NAME, command:PROGRAM or " +
			"'openai:NAME url=URL key-env=VARIABLE'. Options follow in the same quotes; the daily caps are " +
			"calls=100 tokens=500k time=2h. May be repeated",
	}
}

func readModelFlag(c *cli.Context, options *daemon.Options) (err error) {
	options.Models, err = model.Parse(c.StringSlice("model"))
	return err
}

// modelFindings is the models' part of `doctor`.
func modelFindings(c *cli.Context) ([]doctor.Check, error) {
	lanes, err := settings.ListForRun(c, "model")
	if err != nil {
		return nil, err
	}
	specs, err := model.Parse(lanes)
	return app.CheckModels(c.Context, specs), err
}
