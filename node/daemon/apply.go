package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/api"
	"github.com/qedmesh/qedmesh/node/pool"
	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/sandbox"
)

// heldProofs is the proofs that a node could write into a working tree.
type heldProofs struct {
	Project string
	Proofs  []pool.Proof
	LeftOut []pool.Omission
}

// Plan works out the patch that puts the node's proofs into the working tree,
// whose root it also returns. It builds the patch, and writes nothing there.
func Plan(ctx context.Context, options Options) (patch pool.Patch, root string, err error) {
	var held heldProofs
	err = Visit(ctx, options, func(ctx context.Context, client *api.Client) (err error) {
		held, err = proofsRoute.Call(ctx, client, api.None{})
		return err
	})
	if err != nil || len(held.Proofs) == 0 {
		return pool.Patch{LeftOut: held.LeftOut}, held.Project, err
	}
	// The node may be following upstream in a checkout of its own, so the
	// working tree is read apart.
	d := &Daemon{options: options, supervisor: &sandbox.Supervisor{}}
	if d.home.dir, err = options.DataDir(); err != nil {
		return patch, "", err
	}
	if d.project, err = locate(cmp.Or(options.Repo, held.Project)); err != nil {
		return patch, "", err
	}
	tree, err := d.openPool(ctx, d.project.dir, true)
	if err != nil {
		return patch, "", err
	}
	if err = tree.Scan(ctx, func(node.File) {}); err == nil {
		patch, err = tree.Fill(ctx, held.Proofs)
	}
	patch.LeftOut = append(held.LeftOut, patch.LeftOut...)
	return patch, d.project.root, errors.Join(err, tree.Close())
}

// proofs returns each goal's leading proof, all of them checked in place.
func (d *Daemon) proofs(ctx context.Context, _ api.None) (heldProofs, error) {
	held := heldProofs{Project: d.project.dir}
	if err := d.awaitJudge(ctx); err != nil {
		return held, err
	}
	var outdated []crdt.Task
	leaders, err := ask(ctx, d, func(n *node.Node) []node.Proof {
		outdated = n.Outdated()
		return n.Proofs()
	})
	if err != nil {
		return held, err
	}
	for _, task := range outdated {
		held.LeftOut = append(held.LeftOut, pool.Omission{Task: task, Reason: "it has been edited since it was proved"})
	}
	for _, leader := range leaders {
		source, err := d.store.Blob(leader.Source)
		verdict := verify.Verdict{Outcome: verify.Accept}
		if err == nil && leader.Verdict.Finding != crdt.Proved {
			err = d.caps.unlessPaused(ctx, func(ctx context.Context) (err error) {
				verdict, err = d.pool.Place(ctx, leader.Subject, source)
				return err
			})
		}
		if err != nil {
			verdict = verify.Verdict{Outcome: verify.Undecided, Reason: err.Error()}
		}
		if verdict.Outcome != verify.Accept {
			held.LeftOut = append(held.LeftOut, pool.Omission{Task: leader.Subject.Task, Reason: verdict.Reason})
			continue
		}
		held.Proofs = append(held.Proofs, pool.Proof{Goal: leader.Subject, Source: source, Agent: leader.Agent, Lane: leader.Lane, Spent: leader.Spent})
	}
	return held, ctx.Err()
}

// awaitJudge returns once the node has read the project and, if it is visiting,
// has checked again whatever the user's edits made it doubt. A running node may
// never be without checks, so it is taken as it stands.
func (d *Daemon) awaitJudge(ctx context.Context) error {
	const interval = 20 * time.Millisecond
	status, err := askFresh(ctx, d, (*node.Node).Status)
	for err == nil && d.visiting && status.Checks > 0 {
		time.Sleep(interval)
		status, err = ask(ctx, d, (*node.Node).Status)
	}
	return err
}
