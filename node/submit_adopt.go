package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// DefaultGrace is how long a proof is left to an author who cannot submit it.
const DefaultGrace = 2 * time.Minute

const (
	// willingGraces is how many grace periods are left to an author who says
	// that it submits, and may only be waiting for the governor.
	willingGraces = 30
	// maxAdoptersAhead bounds the delay that nodes can cause by only saying so.
	maxAdoptersAhead = 3
)

// turn reports whether we may submit the goal's leader, and for how long we
// must first leave the way clear for others: the author goes at once, and then
// one adopter in each grace period. Turns only make clashes rare. It is the
// outbox's look at the forge that keeps a goal to one pull request.
func (n *Node) turn(g *goal) (yield time.Duration, ours bool) {
	s := &n.submitting
	pull, open := s.outbox.Covering(g.Task)
	switch {
	case g.leader == nil:
		return 0, false
	case g.leader.Author == n.self.key:
		return 0, true
	case open:
		return s.grace, pull.OurFork
	case s.grace == 0:
		return 0, true
	}
	n.reviewAt(g, n.now.Add(s.grace)) // submitters come and go, and lose their tokens
	// This runs from the candidate's own time, so no restart or later record extends it.
	if n.roster.byKey[g.leader.Author].submits() && n.now < g.leader.Time.Add(willingGraces*s.grace) {
		return 0, false
	}
	return time.Duration(1+n.adoptersAhead(g)) * s.grace, true
}

// adoptersAhead counts the submitters with a better rendezvous score. It is
// taken on the file, so that one node adopts a file's proofs as one group.
func (n *Node) adoptersAhead(g *goal) int {
	ahead := 0
	for _, peer := range n.roster.members {
		if peer.submits() && peer.key != g.leader.Author && peer.score(g.filePoint) > n.self.score(g.filePoint) {
			ahead++
		}
	}
	return min(ahead, maxAdoptersAhead)
}

func (m *member) submits() bool { return m.alive() && m.heartbeat.Body.Submits }

// aboutToSubmit reports whether we would submit the candidate once it is placed.
func (n *Node) aboutToSubmit(g *goal, offer signedOffer) bool {
	return n.submitting.outbox != nil && g.parent == nil && !n.proposed(g.Task) && !n.roster.byKey[offer.Author].submits()
}

// proposed reports whether the forge shows an open pull request for the goal,
// which makes an attempt at it a waste. A peer's word is not enough for that.
func (n *Node) proposed(task crdt.Task) bool {
	if n.submitting.outbox == nil {
		return false
	}
	_, open := n.submitting.outbox.Covering(task)
	return open
}
