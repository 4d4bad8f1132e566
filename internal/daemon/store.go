package daemon

import (
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/node"
)

// MaintainStore checks the store for damage each hour, and frees its wasted space.
func MaintainStore(_ context.Context, d *Daemon, _ *node.Config) error {
	d.onRun(d.maintainStore)
	return nil
}

func (d *Daemon) maintainStore(ctx context.Context) (err error) {
	hourly := time.NewTicker(time.Hour)
	defer hourly.Stop()
	for err = errors.Join(d.store.Sweep(), d.store.Compact()); err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-d.store.Repaired():
			err = d.afterRepair(ctx)
		case <-hourly.C:
			err = errors.Join(d.store.Verify(), d.store.Sweep(), d.store.Compact())
		}
	}
	return err
}

// reportDamage tells the user, once, that the store had to be rebuilt. It returns whether it had.
func (d *Daemon) reportDamage() (bool, error) {
	damage, err := d.store.Damage()
	if damage == nil || d.options.Report == nil {
		return damage != nil, err
	}
	told := "the store was damaged: " + damage.String()
	if damage.Incomplete {
		told += "; a running node fetches what is missing from its peers, or proves it again"
	}
	d.warn(told)
	if err := d.store.ForgetDamage(); !errors.Is(err, store.ErrFull) {
		return true, err
	}
	return true, nil
}

// afterRepair tells the node which blobs were lost, if the store has been rebuilt.
func (d *Daemon) afterRepair(ctx context.Context) error {
	d.repairing.Lock()
	defer d.repairing.Unlock()
	if damaged, err := d.reportDamage(); err != nil || !damaged {
		return err
	}
	blobs, err := ask(ctx, d, (*node.Node).Blobs)
	if err != nil {
		return nil //nolint:nilerr // the node is stopping, and the next start reads the store afresh
	}
	var missing []crdt.Hash
	for _, blob := range blobs {
		stored, err := d.store.HasBlob(blob)
		if err != nil {
			return err
		} else if !stored {
			missing = append(missing, blob)
		}
	}
	d.post(node.StoreRepaired{Missing: missing})
	return nil
}

// verifyStore checks the store, and returns once the node counts no proof that has been lost from it.
func (d *Daemon) verifyStore(ctx context.Context) error {
	if err := d.store.Verify(); err != nil {
		return err
	}
	return d.afterRepair(ctx)
}
