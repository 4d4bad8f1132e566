package daemon

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/qedmesh/qedmesh/internal/forge"
)

const longestOutageWait = 5 * time.Minute

// untilReached does a step of starting that needs upstream. A node that is to run
// until it is stopped waits out an outage; any other has somebody waiting for its end.
func (d *Daemon) untilReached(ctx context.Context, step func(context.Context) error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval, waits.Multiplier, waits.MaxInterval = time.Second, 2, longestOutageWait
	for {
		err := d.caps.whileAllowed(ctx, step)
		wait, passing := forge.Outage(err)
		if !passing || !d.follow.waitsOutOutages || ctx.Err() != nil {
			return err
		}
		wait += waits.NextBackOff()
		d.warn(fmt.Sprintf("%v; trying again in %v", err, wait.Round(time.Second)))
		if !sleep(ctx, wait) {
			return ctx.Err()
		}
	}
}

// sleep reports whether span passed before ctx ended.
func sleep(ctx context.Context, span time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(span):
		return true
	}
}
