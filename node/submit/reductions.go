package submit

import (
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// reducedTask is the name under which the outbox carries a goal's reduction. It differs from
// the goal's, so that no node, of any version, takes such a pull request for the goal's proof.
func reducedTask(goal crdt.Task) crdt.Task { return goal + outbox.ReducedSuffix }

// plainTask undoes reducedTask, and leaves any other task as it is.
func plainTask(task crdt.Task) crdt.Task {
	return crdt.Task(strings.TrimSuffix(string(task), outbox.ReducedSuffix))
}

// RequestReductions submits the reductions that stand now, whatever the project's rule is.
func (s *Submitter) RequestReductions() {
	for _, g := range s.goals.Ordered() {
		if g.Reduction != nil {
			s.requested[g.Reduction.ID] = true
			s.goals.MarkStale(g)
		}
	}
}

// allowReductions sets whether every reduction is to be submitted.
func (s *Submitter) allowReductions(allowed bool) {
	if allowed != s.reductions {
		s.reductions = allowed
		s.goals.MarkStale(s.goals.Ordered()...)
	}
}

// reviewReduction offers the outbox the goal's reduction, if the project or the user wants that.
func (s *Submitter) reviewReduction(g *goals.Goal) {
	task, offer := reducedTask(g.Task), g.Reduction
	if offer == nil || !s.reductions && !s.requested[offer.ID] || s.HasPullRequest(g.Task) {
		s.Outbox.Retract(task)
		return
	}
	delay, ours, askAgain := s.turn(g, task, offer)
	s.goals.ReviewAt(g, askAgain)
	if !ours || s.store.Finding(g, offer.ID) != crdt.Proved {
		s.Outbox.Retract(task)
		return
	}
	s.Outbox.Offer(s.env.Now, proofOf(crdt.Subject{Task: task, Binding: g.Binding}, g.File+outbox.ReducedSuffix, offer), delay)
	s.Outbox.Withhold(task, g.Reserved)
}

// submittedAsReduction reports whether the goal's leader is in the pull request that we opened while its lemmas were open.
func (s *Submitter) submittedAsReduction(g *goals.Goal) bool {
	pull, open := s.Outbox.Covering(reducedTask(g.Task))
	return open && pull.OurFork && len(g.Leader.Body.Uses) > 0
}

// reductionObsolete reports whether a reduction should no longer merge: its goal has
// changed or has another proof, or it rests on a lemma that is false or restated.
func (s *Submitter) reductionObsolete(g *goals.Goal, proof outbox.Proof) bool {
	if g.Binding != proof.Goal.Binding || g.Refutation != nil || g.Leader != nil && g.Leader.ID != proof.Candidate {
		return true
	}
	record := s.store.Get(proof.Candidate)
	if record == nil {
		return false
	}
	offer, _ := record.Offer()
	return s.offers.WhyVoid(offer) != "" || s.store.Finding(g, record.ID).Rejected()
}
