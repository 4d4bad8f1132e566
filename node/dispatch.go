package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/node/checks"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
)

// dispatch starts as many jobs as there is room for.
func (n *Node) dispatch() {
	if n.jobs.Stopping || n.jobs.Workers == 0 {
		return
	}
	n.checks.StartFetches() // even while paused, so that a proof outlives its author
	for n.jobs.Busy < n.jobs.Allowed && n.startWork() {
	}
	for _, l := range n.lanes.Models() {
		for n.jobs.Allowed > 0 && l.Running < l.Room(0) && n.startAttempt(l) {
		}
	}
	n.deep.Share()
	if n.goals.Read && !n.links.Joining && !n.checks.Indebted() {
		n.deep.Start(n.claims.NextEpoch)
	}
}

// startWork gives a worker a job, and returns whether there was one. Checks that others wait
// for go first, then attempts, and when there is nothing to prove, the remaining checks.
func (n *Node) startWork() bool {
	tactics := n.lanes.Tactics()
	aboutToRun := func(b *claims.Batch) bool { return b.Lane == tactics && !b.Running() }
	return !n.checks.OwesAttempts() && n.checks.Start(checks.Urgent) ||
		n.startAttempt(tactics) ||
		n.checks.Start(checks.Urgent) ||
		!slices.ContainsFunc(n.claims.Batches, aboutToRun) && n.checks.Start(checks.Leisurely)
}

// startAttempt starts on the next goal of one of a lane's batches, and returns whether
// it could. If none is ready and the lane has room, it claims another batch first.
func (n *Node) startAttempt(l *lanes.Lane) bool {
	for n.checks.AwaitRoom() {
		batches := 0
		for _, b := range slices.Clone(n.claims.Batches) {
			if b.Lane == l && !b.Running() {
				n.claims.Trim(b, n.leases.Has)
			}
			if b.Lane != l || len(b.Goals) == 0 {
				continue
			}
			batches++
			if !b.Running() && n.env.Await(b.ReadyAt) && n.leases.Acquire(b.Goals[0], &l.Config) {
				n.attempt(b.Goals[0], l)
				return true
			}
		}
		if batches >= l.Room(n.checks.AttemptsAtOnce()) || !n.claims.Claim(l) {
			break
		}
	}
	return false
}

func (n *Node) attempt(g *goals.Goal, l *lanes.Lane) {
	attempt := n.router.NewAttempt(g, l)
	attempt.Epoch = n.leases.NextEpoch(g)
	n.jobs.Start(g, attempt)
	n.checks.AttemptStarted()
	if !l.IsModel() {
		n.deep.Defer()
	}
	if !attempt.Pass {
		n.goals.Notify(NoticeAttempt, g.Task, l.Name, "")
	}
}
