package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// syncInterval is how often a node reconciles with a random peer, to mend
	// what gossip lost.
	syncInterval = 10 * time.Second
	// pollInterval is how often a node that is joining or parting asks where
	// its peers stand.
	pollInterval = 200 * time.Millisecond
	// tutorSilence is how long a joining node waits for one peer before it tries another.
	tutorSilence = time.Second
	// slowSilence is how long a peer whose message was crossing a slow link still counts as sending.
	slowSilence = 10 * time.Second
	// longestPollGap bounds the wait before a poll that went unanswered is repeated.
	longestPollGap = 2 * time.Second
	// refusalRest is how long a node stays out of reconciliations with a peer that sent
	// only what it has no room for, since each would bring the same records again.
	refusalRest = 5 * time.Minute
	// rosterChunk keeps a message of heartbeats well within the size limit.
	rosterChunk = 128
)

// link is a connected peer.
type link struct {
	key      crdt.Key
	standing *crdt.Standing // its answer to our latest poll
	activeAt crdt.Time      // when reconciliation with it last moved
	rosterAt crdt.Time      // when it may next ask for the roster

	restUntil    crdt.Time // we begin no reconciliation with it
	sendingUntil crdt.Time // it counts as sending a long message
	askedAt      crdt.Time // when we first sent the poll that it has yet to answer, or never
	askAgainAt   crdt.Time
	// drained is whether it has answered a poll that we sent after reconciliation last
	// moved. Messages come in order, so none of its records is then still on its way.
	drained bool
}

// moved notes that reconciliation with the peer is under way.
func (l *link) moved(now crdt.Time) { l.activeAt, l.drained = now, false }

// quietFor reports whether reconciliation with the peer has stood still for so long.
// To open another before then would have the same records sent twice.
func (l *link) quietFor(length time.Duration, now crdt.Time) bool {
	return l.activeAt.Add(length) <= now && l.sendingUntil <= now
}

// asked notes a poll. The longer the peer takes to answer, the less often it is asked.
func (l *link) asked(now crdt.Time) {
	if l.askedAt == never {
		l.askedAt = now
	}
	l.askAgainAt = now.Add(min(now.Sub(l.askedAt), longestPollGap))
}

func (l *link) answered(standing *crdt.Standing) {
	l.drained = l.drained || l.askedAt > l.activeAt
	l.standing, l.askedAt, l.askAgainAt = standing, never, never
}

type linkTable struct {
	peers              []*link
	tutor              *link // whom we catch up with, while joining
	nextSync, nextPoll crdt.Time
}

func (t *linkTable) to(key crdt.Key) *link {
	if at := slices.IndexFunc(t.peers, func(l *link) bool { return l.key == key }); at >= 0 {
		return t.peers[at]
	}
	return nil
}

func (n *Node) send(to crdt.Key, message crdt.Message) {
	n.out.Send = append(n.out.Send, Letter{To: to, Message: message})
}

// A new peer gets our heartbeat, which gossip would not repeat for a minute.
// Only one side opens reconciliation, so that nothing is sent twice.
func (e PeerUp) apply(n *Node) {
	if n.links.to(e.Peer) != nil {
		return
	}
	peer := &link{key: e.Peer, activeAt: n.now}
	n.links.peers = append(n.links.peers, peer)
	var greeting crdt.Message
	if (e.Resumed || n.self.key.Compare(e.Peer) < 0) && n.mayReconcile(peer) {
		greeting = n.records.shared.Offer(n.now)
	}
	if n.self.heartbeat.Record == nil {
		n.gossip(n.signHeartbeat(false))
	}
	greeting.Records = append(greeting.Records, n.self.heartbeat.Record)
	greeting.WantRoster = len(n.links.peers) == 1
	if greeting.WantStanding = n.life.joining; greeting.WantStanding {
		peer.asked(n.now)
	}
	// What we gossiped while cut off reached nobody.
	n.roster.changed = n.roster.changed || len(n.links.peers) == 1
	n.send(e.Peer, greeting)
}

// mayReconcile keeps a joining node to one peer at a time, for as long as that
// one has something to say. Otherwise it would fetch everything from each. Later,
// it keeps a node from a peer that rests, unless the node has proofs to hand over.
func (n *Node) mayReconcile(peer *link) bool {
	if !n.life.joining {
		underWay := !peer.quietFor(tutorSilence, n.now)
		return peer.restUntil <= n.now || underWay || n.life.partingAt != never
	}
	if tutor := n.links.tutor; tutor == nil || tutor.quietFor(tutorSilence, n.now) {
		n.links.tutor, peer.activeAt = peer, n.now
	}
	return n.links.tutor == peer
}

func (e PeerDown) apply(n *Node) {
	n.links.peers = slices.DeleteFunc(n.links.peers, func(l *link) bool { return l.key == e.Peer })
	if peer := n.roster.byKey[e.Peer]; peer != nil {
		peer.cutAt = n.now
	}
}

func (e Receiving) apply(n *Node) {
	if peer := n.links.to(e.From); peer != nil {
		peer.sendingUntil = n.now.Add(slowSilence)
	}
}

func (e Received) apply(n *Node) {
	news, refused := n.hear(e.Message.Records)
	peer := n.links.to(e.From)
	if peer == nil {
		return
	}
	n.noticeSkew(e)
	if sender := n.roster.byKey[e.From]; sender != nil {
		sender.heardAt = n.now
	}
	if news > 0 {
		peer.moved(n.now)
		n.life.progressAt, peer.restUntil = n.now, never
	} else if refused > 0 {
		peer.moved(n.now)
		peer.restUntil = n.now.Add(refusalRest)
	}
	if !e.Message.Sync.IsZero() && n.mayReconcile(peer) {
		for _, reply := range n.records.shared.Answer(n.now, e.Message.Sync) {
			n.send(e.From, reply)
			peer.moved(n.now)
		}
	}
	if e.Message.WantRoster && peer.rosterAt <= n.now {
		peer.rosterAt = n.now.Add(baseHeartbeat)
		n.sendRoster(e.From)
	}
	// Two newcomers agree, and must not take that for having caught up.
	if e.Message.WantStanding && !n.life.joining {
		n.life.askers = append(n.life.askers, e.From)
	}
	if e.Message.Standing != nil {
		peer.answered(e.Message.Standing)
	}
}

func (n *Node) sendRoster(to crdt.Key) {
	for members := range slices.Chunk(n.roster.members, rosterChunk) {
		var message crdt.Message
		for _, peer := range members {
			message.Records = append(message.Records, peer.heartbeat.Record)
		}
		n.send(to, message)
	}
}

// reconcile answers the peers that asked where we stand, now that the step's
// records have been reviewed, and now and then compares sets with one peer.
func (n *Node) reconcile() {
	for _, asker := range n.life.askers {
		n.send(asker, crdt.Message{Standing: &crdt.Standing{Digest: n.records.shared.Digest(), Checking: n.checking()}})
	}
	n.life.askers = nil

	links := &n.links
	if len(links.peers) == 0 || !n.due(links.nextSync) {
		return
	}
	if peer := links.peers[n.random.IntN(len(links.peers))]; peer.quietFor(pollInterval, n.now) && n.mayReconcile(peer) {
		n.send(peer.key, n.records.shared.Offer(n.now))
	}
	links.nextSync = n.now.Add(syncInterval)
	n.wakeAt(links.nextSync)
}

// checking reports whether we may yet fetch a peer's proof or publish a verification.
func (n *Node) checking() bool {
	switch {
	case n.config.Workers == 0 || n.life.stopping:
		return false
	case !n.goals.read || n.jobs.fetching+n.queue.wanted[fetches]+n.queue.wanted[postponed] > 0:
		return true
	case n.limits.workers == 0:
		return false
	}
	return n.queue.load() > 0 || slices.ContainsFunc(n.jobs.running, func(j *job) bool { return j.Kind != Attempt })
}

// poll asks each peer where it stands, and reconciles with those that differ,
// unless that is already under way.
func (n *Node) poll() {
	if !n.due(n.links.nextPoll) {
		return
	}
	n.links.nextPoll = n.now.Add(pollInterval)
	n.wakeAt(n.links.nextPoll)
	for _, peer := range n.links.peers {
		if peer.askAgainAt > n.now {
			continue
		}
		var question crdt.Message
		if !n.agrees(peer) && peer.standing != nil && peer.drained && peer.quietFor(2*pollInterval, n.now) && n.mayReconcile(peer) {
			question, peer.standing = n.records.shared.Offer(n.now), nil
			peer.moved(n.now)
		}
		question.WantStanding = true
		peer.asked(n.now)
		n.send(peer.key, question)
	}
}

func (n *Node) agrees(peer *link) bool {
	return peer.standing != nil && peer.standing.Digest == n.records.shared.Digest()
}
