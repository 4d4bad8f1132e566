package daemon

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/qedmesh/qedmesh/internal/api"
)

// Visit calls use with a client of the project's node. If none is running, it
// opens one for the while, which attempts nothing and talks to no peer; with
// options.Workers above zero, that node checks the proofs that it holds.
func Visit(ctx context.Context, options Options, use func(context.Context, *api.Client) error) error {
	// Nearly all that a visit allocates lasts until its end, so collecting sooner frees little.
	defer debug.SetGCPercent(debug.SetGCPercent(400))
	options.UntilIdle = false // it must last as long as use does
	return reach(ctx, options, true, use)
}

// reach calls use with a client of the running node, or else of one that it
// opens for the while, as a visitor or in full.
func reach(ctx context.Context, options Options, visiting bool, use func(context.Context, *api.Client) error) error {
	for {
		data, err := options.DataDir()
		if err != nil {
			return err
		}
		if client, running := api.Dial(ctx, data); running {
			return use(ctx, client)
		}
		d, err := open(ctx, options, visiting)
		switch {
		case errors.Is(err, errRunning): // it started just now
		case err != nil:
			return err
		default:
			return errors.Join(d.host(ctx, use), d.Close())
		}
	}
}

// host runs a visiting node for as long as use does.
func (d *Daemon) host(ctx context.Context, use func(context.Context, *api.Client) error) error {
	visit, leave := context.WithCancel(ctx)
	defer leave()
	ran := make(chan error, 1)
	go func() { ran <- d.drive(visit) }()
	used := use(ctx, d.Client())
	leave()
	if err := <-ran; err != nil {
		return err // the cause of whatever use met
	}
	return used
}
