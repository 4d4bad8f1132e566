package anchordir

import (
	"context"
	"slices"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
)

const (
	// An anchor looks for a twin soon after its start, once members have its announcement, and then ever
	// less often, since the address may have passed to a stranger. A copy grants nothing meanwhile.
	firstTwinProbe, longestTwinPause = 2 * time.Second, 24 * time.Hour

	formerAddressLife  = 30 * 24 * time.Hour
	maxFormerAddresses = 16
)

// formerAddress is an address at which this anchor, or the one that it was copied from, has listened.
type formerAddress struct {
	Address multiaddr.Multiaddr `json:"address"`
	Noted   time.Time           `json:"noted"`
}

// noteAddresses saves the addresses of the anchor's last run, before this run replaces them.
func (d *Dir) noteAddresses() error {
	mesh, err := datadir.ReadMesh(d.path)
	if err != nil || len(mesh.Addresses) == 0 {
		return nil //nolint:nilerr // the mesh says what is wrong with its file
	}
	now := time.Now()
	return d.update(func(saved *state) {
		saved.Former = slices.DeleteFunc(saved.Former, func(former formerAddress) bool {
			return now.Sub(former.Noted) > formerAddressLife || slices.ContainsFunc(mesh.Addresses, former.Address.Equal)
		})
		for _, address := range mesh.Addresses {
			saved.Former = append(saved.Former, formerAddress{address, now})
		}
		saved.Former = saved.Former[max(0, len(saved.Former)-maxFormerAddresses):]
	})
}

// WatchForTwin returns an error once another process answers with this anchor's key at a former address.
// Members cannot notice that, since each is connected to only one of the two.
func (d *Dir) WatchForTwin(ctx context.Context, host *gossip.Host) error {
	saved, err := readState(d.path)
	if err != nil || host == nil {
		return err
	}
	for pause := firstTwinProbe; ; pause = min(2*pause, longestTwinPause) {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		own := host.Addresses()
		for _, former := range saved.Former {
			elsewhere := time.Since(former.Noted) < formerAddressLife && !slices.ContainsFunc(own, former.Address.Equal)
			if elsewhere && host.HasTwinAt(ctx, former.Address) {
				return fault.Usagef("another process has this anchor's key at %v, with a separate store, so this one has stopped: "+
					"run only one of them, or put both on one etcd cluster, each with its own key", former.Address)
			}
		}
	}
}
