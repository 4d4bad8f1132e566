package app

import (
	"context"
	"time"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
)

// PauseChange is the outcome of SetPause.
type PauseChange struct {
	WasPaused bool
	Running   bool
	Allowance donor.Allowance // of a running node, once it has obeyed
}

// SetPause pauses the project's node, or with the zero Pause resumes it.
func SetPause(ctx context.Context, options daemon.Options, pause donor.Pause) (change PauseChange, err error) {
	data, err := options.DataDir()
	if err != nil {
		return change, err
	}
	change.WasPaused = donor.IsPaused(data, time.Now())
	if err := donor.SetPause(data, pause); err != nil {
		return change, err
	}
	change.Allowance, change.Running, err = allowanceOf(ctx, data)
	return change, err
}

func allowanceOf(ctx context.Context, data string) (allowance donor.Allowance, running bool, err error) {
	client, running := api.Dial(ctx, data)
	if running {
		allowance, err = daemon.AllowanceRoute.Call(ctx, client, api.None{})
	}
	return allowance, running, err
}
