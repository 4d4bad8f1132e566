package node

import (
	"iter"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// verifierCount is how many nodes publish their finding on each candidate.
const verifierCount = 3

// verifications yields the published findings on a candidate.
func (n *Node) verifications(offer candidate) iter.Seq[crdt.Entry[crdt.Verification]] {
	return func(yield func(crdt.Entry[crdt.Verification]) bool) {
		for result := range crdt.About[crdt.Verification](n.records.view, offer.Body.Subject.Task) {
			if result.Body.Candidate == offer.ID && !yield(result) {
				return
			}
		}
	}
}

// owesVerification reports whether we are one of the candidate's verifiers and
// have not yet spoken. They are chosen by rendezvous hash among the nodes that
// were up when it was made, so a latecomer adds nothing to the durable records.
func (n *Node) owesVerification(offer candidate) bool {
	if n.config.Mesh == Alone || offer.Author == n.self.key || n.started > offer.Time {
		return false
	}
	work, ahead := shard.PointOf(offer.ID[:]), 0
	for _, peer := range n.roster.members {
		if peer.working() && peer.key != offer.Author && peer.heartbeat.Body.Since <= offer.Time && peer.score(work) > n.self.score(work) {
			if ahead++; ahead == verifierCount {
				return false
			}
		}
	}
	for result := range n.verifications(offer) {
		if result.Author == n.self.key {
			return false
		}
	}
	return true
}

// disputed reports whether a verifier rejects the candidate. That decides
// nothing, but is a reason to look for ourselves soon.
func (n *Node) disputed(offer candidate) bool {
	for result := range n.verifications(offer) {
		if result.Body.Finding.Rejected() {
			return true
		}
	}
	return false
}

// publishVerification announces a final finding that we owe. A stranger's bad
// certificate gets none: junk must not make honest nodes add to the flood.
func (n *Node) publishVerification(g *goal, offer candidate, verdict crdt.Verdict, spent time.Duration) {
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
