package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// ForgeEffects is what a step asks of the forge. Save must be on disk before
// Call is made, and the driver answers Call with one ForgeAnswered.
type ForgeEffects struct {
	Save *outbox.State
	Call *outbox.Call
}

// StartSubmitting lets the node open pull requests. It comes at most once.
type StartSubmitting struct {
	Outbox outbox.Config
	Saved  outbox.State
	// Grace is how long a proof is left to its author before another node adopts it.
	Grace time.Duration
	// Splits says that upstream takes splits as well as proofs.
	Splits bool
}

// SubmitNow has a node that submits look at the forge without waiting for its next poll.
type SubmitNow struct{}

// ForgeAnswered ends the forge call that is out.
type ForgeAnswered outbox.Result

type submitting struct {
	outbox *outbox.Outbox // nil if the node does not submit
	grace  time.Duration
	splits bool
	able   bool // as last told to peers
}

func (e StartSubmitting) apply(n *Node) {
	n.submitting.outbox, n.submitting.grace = outbox.New(e.Outbox, e.Saved, n.random.Uint64()), e.Grace
	n.submitting.splits = e.Splits
	for _, g := range n.orderedGoals() {
		n.markStale(g)
	}
}

func (SubmitNow) apply(n *Node) { n.submitting.outbox.Hurry() }

func (e ForgeAnswered) apply(n *Node) {
	box := n.submitting.outbox
	before := box.Covered()
	box.Answer(n.now, outbox.Result(e))
	if after := box.Covered(); !slices.Equal(before, after) {
		n.touch(before)
		n.touch(after)
	}
}

// noteFileRead remembers which files do not compile.
func (n *Node) noteFileRead(file FileRead) {
	n.goals.sources.noteRead(file)
	if s := &n.submitting; s.outbox != nil {
		s.outbox.Reconsider()
	}
}

// forgetSubmission runs when a goal leaves the pool.
func (n *Node) forgetSubmission(g *goal) {
	if s := &n.submitting; s.outbox != nil {
		s.outbox.Retract(g.Task)
		s.outbox.Retract(SplitTask(g.Task))
		s.outbox.Reconsider()
	}
}

// reviewSubmission runs in each review, once the goal's leader is known. It
// offers the outbox the leader if that works in place and is ours to submit.
func (n *Node) reviewSubmission(g *goal) {
	n.followPullRequest(g)
	box, leader := n.submitting.outbox, g.leader
	if box == nil || g.parent != nil { // a part is submitted only inside its parent's proof
		return
	}
	box.Reconsider()
	n.reviewSplitSubmission(g)
	yield, ours := n.turn(g)
	// Upstream must not get a proof that rests on a `sorry`, so its lemmas merge first.
	if !ours || n.trials.of(*leader).finding(g) != crdt.Proved || len(n.openUses(*leader)) > 0 {
		box.Retract(g.Task)
		return
	}
	box.Offer(n.now, outbox.Proof{
		Goal: g.Subject, File: g.File, Candidate: leader.ID, Source: leader.Body.Source,
		Agent: leader.Body.Agent, Lane: leader.Body.Lane, Spent: leader.Body.Spent, Retries: leader.Body.Retries,
	}, yield)
}

// submission returns the record of the goal's pull request. A node that can
// ask the forge believes a record only if the forge bears it out.
func (n *Node) submission(g *goal) (found crdt.Submission, ok bool) {
	for record := range crdt.About[crdt.Submission](n.records.view, g.Task) {
		believed := record.Body.Subject == g.Subject
		if box := n.submitting.outbox; box != nil {
			pull, open := box.Covering(g.Task)
			believed = believed && open && pull.Number == record.Body.Number
		}
		if believed && (!ok || record.Body.Number < found.Number) {
			found, ok = record.Body, true
		}
	}
	return found, ok
}

// followPullRequest gives the lead to the candidate that is in a pull request,
// once our own checks have passed it, though an earlier one may have turned up.
func (n *Node) followPullRequest(g *goal) {
	submission, exists := n.submission(g)
	if !exists || g.leader == nil || g.leader.ID == submission.Candidate {
		return
	}
	for offer := range n.contenders(g) {
		switch trial := n.trials.of(offer); {
		case offer.ID != submission.Candidate || trial.finding(g).Rejected():
		case trial.finding(g) == crdt.Proved:
			g.leader = new(offer)
		case g.checking == nil && g.check.offer == nil:
			n.want(g, n.checkOf(g, offer, trial))
		}
	}
}

// submitProofs steps the outbox, but only on a full picture: with half the pool
// read, a goal that is missing would be taken for one that has merged.
func (n *Node) submitProofs() {
	s := &n.submitting
	if s.able != n.canSubmit() {
		s.able, n.roster.changed = n.canSubmit(), true
	}
	if s.outbox == nil || !n.goals.read || n.life.joining || n.life.stopping {
		return
	}
	effects := s.outbox.Step(n.now, outbox.Situation{Gone: n.goneUpstream, Settled: n.fileSettled})
	n.out.Forge = ForgeEffects{effects.Save, effects.Call}
	if wake := s.outbox.Wake(); wake != never {
		n.wakeAt(wake)
	}
	for _, report := range effects.Reports {
		if report.Kind == outbox.Warning {
			n.notify(NoticeWarning, "", report.Detail)
		}
		for _, proof := range report.Proofs {
			n.notifyOf(proof.Agent, NoticeKind(report.Kind), proof.Goal.Task, report.Detail)
			if report.Kind != outbox.Withdrawn {
				n.publishSubmission(crdt.Submission{Subject: proof.Goal, Candidate: proof.Candidate, Number: report.Number})
			}
		}
	}
}

func (n *Node) publishSubmission(submission crdt.Submission) {
	for record := range crdt.About[crdt.Submission](n.records.view, submission.Subject.Task) {
		if record.Body == submission {
			return
		}
	}
	if g := n.goals.byTask[submission.Subject.Task]; g != nil {
		n.publishAbout(g, submission, never)
	}
}

// goneUpstream reports whether a proof's goal has merged or changed. A goal that
// is missing from a file that does not compile may yet come back.
func (n *Node) goneUpstream(proof outbox.Proof) bool {
	if moot, isSplit := n.splitIsMoot(proof); isSplit {
		return moot
	}
	if g := n.goals.byTask[proof.Goal.Task]; g != nil {
		return g.Subject != proof.Goal
	}
	return n.goals.sources.problems[proof.File] == ""
}

// fileSettled reports whether no more of a file's proofs are on their way.
func (n *Node) fileSettled(file string) bool {
	return !slices.ContainsFunc(n.goals.byFile[file], func(g *goal) bool {
		coming := g.hold == free || g.hold == offered || g.hold == peerClaimed || n.stateOf(g) == Certified
		return coming && !g.gone
	})
}

// submitted reports whether a pull request is open for the goal.
func (n *Node) submitted(g *goal) bool {
	if n.submitting.outbox != nil {
		return n.proposed(g.Task)
	}
	submission, exists := n.submission(g)
	return exists && g.leader != nil && g.leader.ID == submission.Candidate
}

// canSubmit is what our heartbeat says. It turns false while our token is
// refused, so that peers adopt our proofs.
func (n *Node) canSubmit() bool {
	return n.submitting.outbox != nil && !n.submitting.outbox.Denied()
}

func (n *Node) awaitsForge() bool {
	return n.submitting.outbox != nil && n.submitting.outbox.Busy()
}

// TrustedAnchors returns the anchors whose records count, retired ones too: what
// another node must trust in order to submit the proofs that this one would.
func (n *Node) TrustedAnchors() []crdt.Key { return slices.Clone(n.leases.trust.keys) }

// Outbox describes the node's pull requests. It is nil if the node does not submit.
func (n *Node) Outbox() *outbox.Status {
	if n.submitting.outbox == nil {
		return nil
	}
	return new(n.submitting.outbox.Status())
}

// Unreviewed counts the node's open pull requests that nobody has reviewed.
func (n *Node) Unreviewed() int {
	if n.submitting.outbox == nil {
		return 0
	}
	return n.submitting.outbox.Unreviewed()
}
