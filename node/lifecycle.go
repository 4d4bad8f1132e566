package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// A joining node starts work once it agrees with a peer, or nothing has
	// come for joinSilence, or at the latest after joinLimit.
	joinSilence = 5 * time.Second
	joinLimit   = time.Minute
	// While records are crossing a slow link, it waits for up to slowJoinLimit.
	slowJoinLimit = 15 * time.Minute
	// In a mesh of more than fewMembers it also waits for the roster to stop growing.
	fewMembers = 3
	// How long a node that is leaving waits for its peers to take its proofs.
	idleLinger = 30 * time.Second
	stopLinger = 3 * time.Second
)

type lifecycle struct {
	joining    bool
	progressAt crdt.Time // when reconciliation last brought something new
	stopping   bool
	partingAt  crdt.Time  // when we began to wait for peers, or zero
	askers     []crdt.Key // peers that have asked where we stand in this step
}

// catchUp keeps a node that has just joined from repeating what the mesh has done.
func (n *Node) catchUp() {
	if !n.life.joining {
		return
	}
	giveUp := min(max(n.started, n.life.progressAt).Add(joinSilence), n.started.Add(joinLimit))
	for _, peer := range n.links.peers {
		giveUp = max(giveUp, min(peer.sendingUntil, n.started.Add(slowJoinLimit)))
	}
	// When many start together, those who chose before hearing of the rest would all choose alike.
	introduced := len(n.roster.members) <= fewMembers || n.due(n.roster.grewAt.Add(2*heartbeatGap))
	agreed := slices.ContainsFunc(n.links.peers, n.agrees)
	if introduced && agreed || n.due(giveUp) {
		n.life.joining = false
	} else if !agreed {
		n.poll()
	}
}

func (Stop) apply(n *Node) {
	if n.life.stopping {
		return
	}
	n.life.stopping, n.life.partingAt = true, never
	n.abandonAll()
	for _, running := range n.jobs.running {
		n.cancel(running)
	}
}

// idle reports whether nothing is left for this node to do or to wait for.
// Peers' claims are waited out; their failures are not.
func (n *Node) idle() bool {
	held := &n.goals.held
	waiting := held[free] + held[resting] + held[offered] + held[peerClaimed]
	return n.goals.read && !n.life.joining && waiting == 0 && len(n.jobs.running) == 0 && n.queue.empty() &&
		!n.awaitsLeases() && !n.awaitsForge() && !n.awaitsLanes()
}

// finish ends the run once it is over and every peer holds what we hold, so
// that our proofs outlive us and the mesh ends with one digest.
func (n *Node) finish() {
	linger := idleLinger
	switch {
	case n.life.stopping && len(n.jobs.running) == 0:
		linger = stopLinger
	case n.life.stopping || !n.config.UntilIdle || !n.idle():
		n.life.partingAt = never
		return
	}
	if n.life.partingAt == never {
		n.life.partingAt, n.links.nextPoll = n.now, n.now
		for _, peer := range n.links.peers {
			peer.standing = nil
		}
	}
	behind := func(peer *link) bool { return !n.agrees(peer) || peer.standing.Checking }
	lagging := slices.ContainsFunc(n.links.peers, behind)
	if (lagging || n.closingLeases()) && !n.due(n.life.partingAt.Add(linger)) {
		n.poll()
		return
	}
	ours := func(g *goal) bool {
		found := cmp.Or(g.leader, g.refutation, g.split.sketch)
		return found != nil && found.Author == n.self.key
	}
	if lagging && slices.ContainsFunc(n.orderedGoals(), ours) {
		n.notify(NoticeWarning, "", "a peer may not have all of this node's proofs yet; they are saved here, and the next run hands them over")
	}
	n.out.Done = true
	if n.config.Mesh != Alone {
		n.gossip(n.signHeartbeat(true))
	}
}
