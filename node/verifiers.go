package node

import (
	"iter"
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// verifierCount is how many nodes publish their finding on each candidate.
const verifierCount = 3

// verifications yields the published findings on a candidate.
func (n *Node) verifications(offer signedOffer) iter.Seq[crdt.Entry[crdt.Verification]] {
	return func(yield func(crdt.Entry[crdt.Verification]) bool) {
		for result := range crdt.About[crdt.Verification](n.records.view, offer.Body.Subject.Task) {
			if result.Body.Candidate == offer.ID && !yield(result) {
				return
			}
		}
	}
}

// owesVerification reports whether we are one of the candidate's verifiers and
// have not yet spoken.
func (n *Node) owesVerification(offer signedOffer) bool {
	if n.config.Mesh == Alone || offer.Author == n.self.key || n.started > offer.Time || !n.assigned(offer) {
		return false
	}
	for result := range n.verifications(offer) {
		if result.Author == n.self.key {
			return false
		}
	}
	return true
}

// assigned reports whether a seat among the candidate's verifiers is ours. The
// nodes that were up when it was made (so that a latecomer adds nothing to the
// durable records) are ranked by rendezvous hash. The first three each hold a
// seat, and give it up to the node three places on if that one is less busy.
func (n *Node) assigned(offer signedOffer) bool {
	work := shard.PointOf(offer.ID[:])
	ranked := append(make([]*member, 0, 2*verifierCount+1), &n.self)
	for _, peer := range n.roster.members {
		if !peer.working() || peer.key == offer.Author || peer.heartbeat.Body.Since > offer.Time {
			continue
		}
		at, score := len(ranked), peer.score(work)
		for at > 0 && score > ranked[at-1].score(work) {
			at--
		}
		if ranked = slices.Insert(ranked, at, peer); len(ranked) > 2*verifierCount {
			if ranked[2*verifierCount] == &n.self {
				return false
			}
			ranked = ranked[:2*verifierCount]
		}
	}
	seat := slices.Index(ranked, &n.self) % verifierCount
	holder := ranked[seat]
	if other := seat + verifierCount; other < len(ranked) && busyness(ranked[other].heartbeat.Body) < busyness(holder.heartbeat.Body) {
		holder = ranked[other]
	}
	return holder == &n.self
}

// busyness grades a published load coarsely, so that it seldom changes and
// nodes agree on it. We go by our own heartbeat too, as our peers must.
func busyness(heartbeat crdt.Heartbeat) int {
	const checksAWorker = 16 // that count as no load at all
	return bits.Len32(heartbeat.Load / (checksAWorker * uint32(max(heartbeat.Workers, 1))))
}

// announceLoad has a heartbeat sent early if we have become busy, or free.
func (n *Node) announceLoad() {
	told := n.self.heartbeat.Body
	now := crdt.Heartbeat{Workers: told.Workers, Load: uint32(min(n.queue.load(), math.MaxInt32))}
	if (busyness(now) == 0) != (busyness(told) == 0) {
		n.roster.changed = true
	}
}

// publishVerification announces a final finding that we owe. A stranger's bad
// certificate gets none: junk must not make honest nodes add to the flood.
func (n *Node) publishVerification(g *goal, offer signedOffer, verdict crdt.Verdict, spent time.Duration) {
	junk := verdict.Finding == crdt.BadCertificate && !n.quota.known(offer.Author)
	if verdict.Finding == crdt.Certified || junk || !n.owesVerification(offer) {
		return
	}
	n.publishAbout(g, crdt.Verification{
		Task:      g.Task,
		Candidate: offer.ID,
		Finding:   verdict.Finding,
		Toolchain: n.config.Toolchain,
		Platform:  n.config.Platform,
		Spent:     spent,
		Reason:    verdict.Reason,
	}, 0)
}
