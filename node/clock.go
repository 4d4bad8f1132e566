package node

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// setClock moves the node to the time of a step. When the clock has been set
// back, what was about to be due must not wait for it to catch up.
func (n *Node) setClock(now crdt.Time) {
	setBack, by := now.Add(time.Second) < n.now, n.now-now
	n.now = now
	if n.started == never || now < n.started {
		n.started = now
	}
	if !setBack {
		return
	}
	n.links.nextSync, n.links.nextPoll, n.pruning.next = now, now, now
	for _, peer := range n.links.peers {
		*peer = link{key: peer.key, standing: peer.standing}
	}
	for _, b := range n.claims.batches {
		b.readyAt = now
	}
	n.claims.grown, n.claims.expires = len(n.claims.batches) > 0, now
	for _, l := range n.lanes.all {
		if l.notBefore, l.passedAt = now, now; l.resting() {
			l.outage.until -= by
		}
	}
	n.self.heartbeat.Record = nil
	n.life.partingAt, n.limits.pausedAt = min(n.life.partingAt, now), now
	for _, g := range n.orderedGoals() {
		g.rest.until, g.lease.until = never, never
		if g.split.splitWork != nil {
			g.split.assembly.rest.until = never
		}
		n.markStale(g)
	}
	for _, trial := range n.trials.byID {
		trial.rest.until = never
	}
	n.queue.pace.ends = now
}

// noticeSkew warns, once, when a connected peer's own heartbeat is so far from
// our time that the two nodes must be refusing each other's records.
func (n *Node) noticeSkew(e Received) {
	if len(e.Message.Records) != 1 || n.roster.skewSeen {
		return
	}
	greeting := e.Message.Records[0]
	heartbeat, ok := greeting.Body.(crdt.Heartbeat)
	if ok && greeting.Author == e.From && (greeting.Expires.Add(crdt.MaxSkew) < n.now || greeting.Time > n.now.Add(crdt.MaxSkew)) {
		n.roster.skewSeen = true
		apart := greeting.Time.Sub(n.now).Abs().Round(time.Minute)
		n.notifyOf(heartbeat.Agent, NoticeWarning, "", fmt.Sprintf("its clock and this machine's are about %v apart, so they cannot share work; set the one that is wrong", apart))
	}
}
