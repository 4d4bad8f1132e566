package donor

import (
	"context"
	"errors"
	"strings"

	"github.com/qedmesh/qedmesh/internal/donor/downloads"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// Download runs work that its owner is waiting for, before a node runs in dir.
// It counts the work's traffic, and cuts it short at any cap that would take the node offline.
func Download(ctx context.Context, dir string, caps func() (Caps, error), work func(context.Context) error) error {
	var counter downloads.Counter
	allowed, refuse := context.WithCancelCause(downloads.CountedIn(ctx, &counter))
	defer refuse(nil)
	enforcer, err := NewEnforcer(EnforcerConfig{
		Dir: dir, Workers: 1, Supervisor: new(sandbox.Supervisor), Caps: caps, Traffic: counter.Load,
		Allow: func(allowance Allowance) {
			if allowance.Offline {
				refuse(fault.Refusedf("the download is stopped: %s", strings.Join(allowance.Reasons, "; ")))
			}
		},
	})
	if err != nil {
		return err
	}
	stop := enforcer.Start()
	err = work(allowed)
	if err != nil && allowed.Err() != nil {
		err = context.Cause(allowed)
	}
	return errors.Join(err, stop())
}
