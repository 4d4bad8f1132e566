package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// leastLoan is what the smallest blobs count for, which keeps the list of loans short.
const leastLoan = 64 << 10

// A loan is disk space that a peer's blobs have taken without earning it. Only
// a goal's first accepted proof, and its leader, keep theirs for good.
type loan struct {
	offer signedOffer
	bytes int
}

type loanTable struct {
	open []loan
	// bytes is at least what the loans that await a check come to.
	bytes int
}

func (t *loanTable) lend(offer signedOffer, bytes int) {
	bytes = max(bytes, leastLoan)
	t.open, t.bytes = append(t.open, loan{offer, bytes}), t.bytes+bytes
}

// roomToFetch reports whether more blobs may come. When the loans reach the
// strangers' quota it calls in those that nothing needs, and fetching then
// waits for the rest to be checked.
func (n *Node) roomToFetch() bool {
	loans := &n.loans
	if loans.bytes < n.config.Quota.Strangers {
		return true
	}
	loans.bytes = 0
	loans.open = slices.DeleteFunc(loans.open, func(l loan) bool {
		trial, g := n.trials.of(l.offer), n.goals.byTask[l.offer.Body.Subject.Task]
		switch {
		case trial == nil || !trial.pinned || trial.verdict.First:
			return true
		case g == nil && trial.verdict.EverProved, g.restsOn(l.offer.Record):
			return false
		case g != nil && g.awaits(l.offer):
			if trial.fetched {
				loans.bytes += l.bytes
			}
			return false
		}
		n.callIn(l.offer, trial)
		return true
	})
	return loans.bytes < n.config.Quota.Strangers
}

// awaits reports whether the goal's present or next check is of this candidate.
func (g *goal) awaits(offer signedOffer) bool {
	return g.check.kind != 0 && g.check.offer == offer.Record || g.checking != nil && g.checking.offer.Record == offer.Record
}

// callIn drops a candidate's blobs. Without them it may not lead, so it is unchecked again.
func (n *Node) callIn(offer signedOffer, trial *trial) {
	n.unpin(offer)
	trial.fetched = false
	if trial.verdict.Finding.Accepted() {
		trial.verdict = crdt.Verdict{Candidate: offer.ID}
		n.out.Write.Verdicts = append(n.out.Write.Verdicts, trial.verdict)
		n.trials.credits.changes.note(offer.Body.Subject.Task)
	}
}
