package daemon

import (
	"context"
	"errors"
	"time"
)

// tidy looks after the store: it reports damage, and gives back wasted space.
func (d *Daemon) tidy(ctx context.Context) error {
	const interval = time.Hour
	if d.visiting {
		return nil
	}
	torn, err := d.store.Torn()
	if err != nil {
		return err
	}
	if torn {
		d.warn("the end of the store was damaged and has been cut off; what it held is fetched from peers or done again")
		if err := d.store.ForgetTorn(); err != nil {
			return err
		}
	}
	for {
		if err := errors.Join(d.store.Sweep(), d.store.Compact()); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(interval):
		}
	}
}
