package daemon

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

// TolerateFullDisk lets a step go on when the disk has no room for its write, unless that is a change that
// the user asked for. It suits a node without peers, since the next command can work the rest out again.
func TolerateFullDisk(_ context.Context, d *Daemon, _ *node.Config) error {
	d.loop.mayGoUnsaved = func(err error, events []node.Event) bool {
		return errors.Is(err, store.ErrFull) && !slices.ContainsFunc(events, func(event node.Event) bool {
			switch event.(type) {
			case node.Announce, node.Signed, node.Forget, node.Offered, node.Solved, node.Drop:
				return true
			}
			return false
		})
	}
	return nil
}

// AnswerOffline answers the command that has opened the node for itself, in place of ServeSocket.
// Each answer waits until the project has been read.
func AnswerOffline(_ context.Context, d *Daemon, config *node.Config) error {
	d.scanner.listOnly = config.Workers == 0
	d.scanner.once = d.repo.Traits().CompleteScans // and the first scan begins after the command did
	StatusRoute.Serve(d.routes, d.offlineStatus)
	d.serveProofs(func(node.Story) bool { return true }, d.awaitChecks)
	return nil
}

func (d *Daemon) offlineStatus(ctx context.Context, _ api.None) (status Status, err error) {
	status = d.baseStatus()
	status.Status, err = askFresh(ctx, d, (*node.Node).Status)
	pause, pauseErr := donor.Diagnose(donor.Unlimited(), d.data.Path)
	status.Paused = !pause.MayRun()
	status.Reasons = append([]string{"the node is not running; start it with `qedmesh run`"}, pause.Reasons...)
	return status, errors.Join(err, pauseErr)
}

// awaitChecks returns once the node has checked again every proof that the user's edits put in doubt.
func (d *Daemon) awaitChecks(ctx context.Context) error {
	const interval = 20 * time.Millisecond
	status, err := askFresh(ctx, d, (*node.Node).Status)
	for err == nil && status.Checks > 0 {
		time.Sleep(interval)
		status, err = ask(ctx, d, (*node.Node).Status)
	}
	return err
}
