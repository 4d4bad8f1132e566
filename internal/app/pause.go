package app

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
)

// SetPause pauses the project's node, or with the zero Pause resumes it. If the
// node is running, it returns what the node is allowed once it has obeyed.
func SetPause(ctx context.Context, options daemon.Options, pause donor.Pause) (allowance donor.Allowance, running bool, err error) {
	data, err := options.DataDir()
	if err == nil {
		err = donor.SetPause(data, pause)
	}
	if err != nil {
		return allowance, false, err
	}
	return allowanceOf(ctx, data)
}

func allowanceOf(ctx context.Context, data string) (allowance donor.Allowance, running bool, err error) {
	client, running := api.Dial(ctx, data)
	if running {
		allowance, err = daemon.AllowanceRoute.Call(ctx, client, api.None{})
	}
	return allowance, running, err
}
