package node

import (
	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/step"
)

// Solved hands the node a proof or a refutation that our judge has accepted, and that no job of the node's
// has found: a user asked for it. Its blobs are on disk. For a strict goal it is only evidence, since it has no lease.
type Solved struct {
	Subject crdt.Subject
	Context crdt.Hash // the goal's, when it was judged
	Attempted
}

func (e Solved) apply(n *Node) {
	g := n.goals.ByTask[e.Subject.Task]
	if g == nil || g.Subject != e.Subject || g.Refutation != nil {
		return
	}
	for offer := range crdt.About[crdt.Candidate](n.store.View, g.Task) {
		if offer.Body.Subject == g.Subject && offer.Body.Source == e.SourceHash && !offer.Body.Late && !n.store.Progress(offer.ID).Finding(g).Rejected() {
			return
		}
	}
	job := step.Job{Goal: g.Subject, Lane: n.lanes.Tactics().Name, Epoch: n.claims.NextEpoch(), Context: e.Context}
	n.publishFound(&jobs.Job{Job: job, Target: g}, e.Attempted)
}

// Learned hands the node the lemmas that a search for a user has proved on its way. They are kept only
// if the node has the goal in the very text that was searched, since any other may be private.
type Learned struct {
	Goal  Goal
	Hints []crdt.Hint
}

func (e Learned) apply(n *Node) {
	if g := n.goals.ByTask[e.Goal.Task]; g != nil && g.SameText(e.Goal) {
		n.router.PublishHints(g, e.Hints)
	}
}
