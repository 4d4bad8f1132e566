package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// willingGraces is how many grace periods are left to an author who says
	// that it submits, and may only be waiting for the governor.
	willingGraces = 30
	// maxAdoptersAhead bounds the delay that nodes can cause by only saying so.
	maxAdoptersAhead = 3
)

// oursToSubmit reports whether the goal's leader is ours, or it is our turn to
// adopt it. Turns only make clashes rare: the outbox's look at the forge is what
// keeps a goal to one pull request.
func (n *Node) oursToSubmit(g *goal) bool {
	s := &n.submitting
	delete(s.awaited, g.Task)
	pull, open := s.outbox.Covering(g.Task)
	switch {
	case g.leader.Record != nil && g.leader.Author == n.self.key:
		return true
	case g.leader.Record == nil || open && !pull.OurFork:
		delete(s.orphanedAt, g.Task)
		return false
	}
	if _, orphaned := s.orphanedAt[g.Task]; !orphaned {
		if !n.graceEnded(g) {
			return false
		}
		s.orphanedAt[g.Task] = n.now
		n.markStale(g) // placing it has become urgent
	}
	if turn := s.orphanedAt[g.Task].Add(time.Duration(n.adoptersAhead(g)) * s.grace); turn > n.now {
		s.awaited[g.Task] = true
		n.reviewAt(g, turn)
		return false
	}
	return true
}

// graceEnded reports whether the leader's author has had its time. That runs
// from the candidate's own time, so no restart and no later record extends it.
func (n *Node) graceEnded(g *goal) bool {
	s := &n.submitting
	willing := n.roster.byKey[g.leader.Author].submits()
	end := g.leader.Time.Add(s.grace)
	if willing {
		end = g.leader.Time.Add(willingGraces * s.grace)
	}
	if end <= n.now || s.grace == 0 {
		return true
	}
	if !willing {
		s.awaited[g.Task] = true
	}
	n.reviewAt(g, min(end, n.now.Add(s.grace))) // the author may leave, or lose its token
	return false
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
func (n *Node) aboutToSubmit(g *goal, offer candidate) bool {
	_, orphaned := n.submitting.orphanedAt[g.Task]
	return n.submitting.outbox != nil && (orphaned || offer.Author == n.self.key)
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
