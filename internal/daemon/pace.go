package daemon

import (
	"context"

	"github.com/qedmesh/qedmesh/internal/prover"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify/worker"
)

// heedCaps is the prover.Pace of every search: its work in Go rests whenever the donor's caps suspend Lean.
func (d *Daemon) heedCaps(ctx context.Context, _ func()) error { return d.supervisor.Await(ctx) }

// paced returns the context for a job. A deep attempt rests while the node has suspended it. Any job that starts
// beside one is urgent, so that it does not wait for the end of a long tactic. Call it with d.jobs locked.
func (d *Daemon) paced(ctx context.Context, job node.Job) (_ context.Context, done func()) {
	switch {
	case job.IsDeep():
		turn := &gate{}
		d.jobs.deep[job.ID] = turn
		return prover.WithPace(ctx, func(ctx context.Context, release func()) error {
			if err := turn.await(ctx, release); err != nil {
				return err
			}
			return d.heedCaps(ctx, release)
		}), func() {}
	case len(d.jobs.deep) > 0 && (job.Kind != node.Attempt || job.Lane == node.Tactics):
		return worker.Urgent(prover.WithPace(ctx, d.heedCaps))
	}
	return prover.WithPace(ctx, d.heedCaps), func() {}
}
