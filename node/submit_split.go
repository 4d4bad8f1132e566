package node

import (
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

const splitSuffix = outbox.SplitSuffix

// SplitTask is the name under which the outbox carries a goal's split. It differs
// from the goal's, so that such a pull request keeps nobody from proving the goal.
func SplitTask(goal crdt.Task) crdt.Task { return goal + splitSuffix }

// GoalOfSplit undoes SplitTask.
func GoalOfSplit(task crdt.Task) (goal crdt.Task, ok bool) {
	name, ok := strings.CutSuffix(string(task), splitSuffix)
	return crdt.Task(name), ok
}

// reviewSplitSubmission offers upstream a split that the mesh cannot finish. Merging
// one blocks the goal there, so only the submit command offers one sooner.
func (n *Node) reviewSplitSubmission(g *goal) {
	s, sketch := &n.submitting, g.split.sketch
	if !s.splits {
		return
	}
	stands := n.endorses(sketch) && g.leader == nil && len(sketch.Body.Uses) == 0 && !n.proposed(g.Task)
	if !stands || s.grace > 0 && (sketch.Author != n.self.key || !slices.ContainsFunc(g.split.parts, (*goal).stalled)) {
		s.outbox.Retract(SplitTask(g.Task))
		return
	}
	s.outbox.Offer(n.now, outbox.Proof{
		Goal: crdt.Subject{Task: SplitTask(g.Task), Binding: g.Binding}, File: g.File + splitSuffix,
		Candidate: sketch.ID, Source: sketch.Body.Source, Agent: sketch.Body.Agent, Lane: sketch.Body.Lane, Spent: sketch.Body.Spent, Retries: sketch.Body.Retries,
	}, 0)
}

// Endorsers returns the authors whose splits this node would submit.
func (n *Node) Endorsers() []crdt.Key {
	return slices.Concat(n.config.Trusted, n.leases.trust.keys, []crdt.Key{n.self.key})
}

// splitIsMoot reports whether an offer is a split that should no longer merge:
// its goal has gone, changed or been settled, or the sketch has a false part.
func (n *Node) splitIsMoot(offer outbox.Proof) (moot, isSplit bool) {
	task, isSplit := GoalOfSplit(offer.Goal.Task)
	g := n.goals.byTask[task]
	if !isSplit || !n.submitting.splits {
		return false, false
	}
	void := g != nil && g.voided(offer.Source)
	return g == nil || g.Binding != offer.Goal.Binding || g.leader != nil || g.refutation != nil || void, true
}
