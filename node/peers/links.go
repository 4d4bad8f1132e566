package peers

import (
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/usertext"
	"github.com/qedmesh/qedmesh/node/step"
)

const (
	// syncInterval is how often a node reconciles with a random peer, to mend what gossip lost.
	syncInterval = 10 * time.Second
	// pollInterval is how often a node that is joining or leaving asks where its peers stand.
	pollInterval = 200 * time.Millisecond
	// sourceSilence is how long a joining node waits for one peer before it tries another.
	sourceSilence = time.Second
	// slowSilence is how long a peer whose message was crossing a slow link still counts as sending.
	slowSilence = 10 * time.Second
	// longestPollGap bounds the wait before a poll that went unanswered is repeated.
	longestPollGap = 2 * time.Second
	// refusalPause is how long a node stays out of reconciliations with a peer that sent
	// only what it has no room for, since each would bring the same records again.
	refusalPause = 5 * time.Minute
	// rosterChunk keeps a message of heartbeats well within the size limit.
	rosterChunk = 128

	// A joining node starts work once it agrees with a peer, or nothing has come for
	// joinSilence, or after joinLimit; or slowJoinLimit while records cross a slow link.
	joinSilence   = 5 * time.Second
	joinLimit     = time.Minute
	slowJoinLimit = 15 * time.Minute
	// In a mesh of more than fewMembers it also waits for the roster to stop growing.
	fewMembers = 3
)

// Link is a connected peer.
type Link struct {
	Key      crdt.Key
	standing *crdt.Standing // its answer to our latest poll
	activeAt crdt.Time      // when reconciliation with it last moved
	rosterAt crdt.Time      // when it may next ask for the roster

	pausedUntil  crdt.Time // we begin no reconciliation with it
	sendingUntil crdt.Time // it counts as sending a long message
	askedAt      crdt.Time // when we first sent the poll that it has yet to answer, or never
	askAgainAt   crdt.Time
	// drained is whether it has answered a poll that we sent after reconciliation last
	// moved. Messages come in order, so none of its records is then still on its way.
	drained bool

	pinged, ponged uint64 // our latest ping to it, and the latest that it has answered
}

func (p *Link) noteProgress(now crdt.Time) { p.activeAt, p.drained = now, false }

// quietFor reports whether reconciliation with the peer has stood still for so long.
// To open another before then would have the same records sent twice.
func (p *Link) quietFor(length time.Duration, now crdt.Time) bool {
	return p.activeAt.Add(length) <= now && p.sendingUntil <= now
}

// notePoll notes that the peer is asked. The longer it takes to answer, the less often it is.
func (p *Link) notePoll(now crdt.Time) {
	if p.askedAt == step.Never {
		p.askedAt = now
	}
	p.askAgainAt = now.Add(min(now.Sub(p.askedAt), longestPollGap))
}

// Links reconciles the node's shared records with its connected peers: fully when
// it joins and when it leaves, and with one peer now and then in between.
type Links struct {
	env     *step.Env
	roster  *Roster
	shared  *crdt.Set
	Peers   []*Link
	Joining bool // it has yet to catch up, and takes no work

	source             *Link      // whom we catch up with, while joining
	askers             []crdt.Key // peers that have asked where we stand in this step
	nextSync, nextPoll crdt.Time
	progressAt         crdt.Time // when reconciliation last brought something new
	leavingSince       crdt.Time // or never
	skewSeen           bool
	pings              uint64
}

// NewLinks returns the links of a node that has no connection yet.
func NewLinks(env *step.Env, roster *Roster, shared *crdt.Set, joining bool) *Links {
	return &Links{env: env, roster: roster, shared: shared, Joining: joining}
}

func (l *Links) to(key crdt.Key) *Link {
	if at := slices.IndexFunc(l.Peers, func(peer *Link) bool { return peer.Key == key }); at >= 0 {
		return l.Peers[at]
	}
	return nil
}

// Connected reports whether we have a connection to a peer.
func (l *Links) Connected(key crdt.Key) bool { return l.to(key) != nil }

// Connect greets a new peer with our heartbeat, which gossip would not repeat for a minute.
// Only one side opens reconciliation, so that nothing is sent twice.
func (l *Links) Connect(key crdt.Key, resumed bool, state crdt.Heartbeat) {
	if l.Connected(key) {
		return
	}
	peer := &Link{Key: key, activeAt: l.env.Now}
	l.Peers = append(l.Peers, peer)
	var greeting crdt.Message
	if (resumed || l.env.Key.Compare(key) < 0) && l.takeTurn(peer) {
		greeting = l.shared.Offer(l.env.Now)
	}
	if l.roster.Self.Heartbeat.Record == nil {
		l.roster.Beat(state)
	}
	greeting.Records = append(greeting.Records, l.roster.Self.Heartbeat.Record)
	greeting.WantRoster, greeting.WantStanding = len(l.Peers) == 1, l.Joining
	if l.Joining {
		peer.notePoll(l.env.Now)
	}
	if len(l.Peers) == 1 { // what we gossiped while cut off reached nobody
		l.roster.BeatSoon()
	}
	l.env.Send(key, greeting)
}

// Disconnect drops the link to a peer.
func (l *Links) Disconnect(key crdt.Key) {
	l.Peers = slices.DeleteFunc(l.Peers, func(peer *Link) bool { return peer.Key == key })
	if member := l.roster.Get(key); member != nil {
		member.CutAt = l.env.Now
	}
}

// takeTurn gives a peer the turn to reconcile with us, if it may have it. A joining node
// takes one peer at a time, or it would fetch everything from each. Later only a paused
// peer is refused, and not if reconciliation is under way or we have proofs to hand over.
func (l *Links) takeTurn(peer *Link) bool {
	now := l.env.Now
	if !l.Joining {
		return peer.pausedUntil <= now || !peer.quietFor(sourceSilence, now) || l.leavingSince != step.Never
	}
	if l.source == nil || l.source.quietFor(sourceSilence, now) {
		l.source, peer.activeAt = peer, now
	}
	return l.source == peer
}

// Receiving notes that a long message from a peer is still arriving.
func (l *Links) Receiving(from crdt.Key) {
	if peer := l.to(from); peer != nil {
		peer.sendingUntil = l.env.Now.Add(slowSilence)
	}
}

// Receive answers a peer's message, given how many of its records were new and how many found no room.
func (l *Links) Receive(from crdt.Key, message crdt.Message, news, refused int) {
	peer, now := l.to(from), l.env.Now
	if peer == nil {
		return
	}
	l.warnOfSkew(from, message.Records)
	if sender := l.roster.Get(from); sender != nil {
		sender.HeardAt = now
	}
	if news > 0 {
		peer.noteProgress(now)
		l.progressAt, peer.pausedUntil = now, step.Never
	} else if refused > 0 {
		peer.noteProgress(now)
		peer.pausedUntil = now.Add(refusalPause)
	}
	if !message.Sync.IsZero() && l.takeTurn(peer) {
		for _, reply := range l.shared.Answer(now, message.Sync) {
			l.env.Send(from, reply)
			peer.noteProgress(now)
		}
	}
	if message.WantRoster && peer.rosterAt <= now {
		peer.rosterAt = now.Add(baseHeartbeat)
		for members := range slices.Chunk(l.roster.Members, rosterChunk) {
			var reply crdt.Message
			for _, member := range members {
				reply.Records = append(reply.Records, member.Heartbeat.Record)
			}
			l.env.Send(from, reply)
		}
	}
	if message.WantStanding && !l.Joining { // two newcomers agree, and must not take that for having caught up
		l.askers = append(l.askers, from)
	}
	peer.ponged = max(peer.ponged, min(message.Pong, peer.pinged))
	if message.Standing != nil {
		peer.drained = peer.drained || peer.askedAt > peer.activeAt
		peer.standing, peer.askedAt, peer.askAgainAt = message.Standing, step.Never, step.Never
	}
}

// warnOfSkew warns, once, when the heartbeat in a peer's greeting is so far from
// our time that the two nodes must be refusing each other's records.
func (l *Links) warnOfSkew(from crdt.Key, records []*crdt.Record) {
	if len(records) != 1 || l.skewSeen {
		return
	}
	greeting, now := records[0], l.env.Now
	heartbeat, ok := greeting.Body.(crdt.Heartbeat)
	if ok && greeting.Author == from && (greeting.Expires.Add(crdt.MaxSkew) < now || greeting.Time > now.Add(crdt.MaxSkew)) {
		l.skewSeen = true
		detail := fmt.Sprintf("its clock and this machine's are about %s apart, so they cannot share work; set the one that is wrong", usertext.Duration(greeting.Time.Sub(now).Abs().Round(time.Minute)))
		l.env.Tell(step.Notice{Event: step.NoticeWarning, Agent: heartbeat.Agent, Detail: detail})
	}
}

// Sync tells the peers that asked where we stand, and now and then compares sets with one peer.
func (l *Links) Sync(checking func() bool) {
	for _, asker := range l.askers {
		l.env.Send(asker, crdt.Message{Standing: &crdt.Standing{Digest: l.shared.Digest(), Checking: checking()}})
	}
	l.askers = nil
	if len(l.Peers) == 0 || !l.env.Await(l.nextSync) {
		return
	}
	peer := l.Peers[l.env.Random.IntN(len(l.Peers))]
	if peer.quietFor(pollInterval, l.env.Now) && l.takeTurn(peer) {
		l.env.Send(peer.Key, l.shared.Offer(l.env.Now))
	}
	l.nextSync = l.env.Now.Add(syncInterval)
	l.env.WakeAt(l.nextSync)
}

// SyncNow brings the next comparison forward to this step.
func (l *Links) SyncNow() { l.nextSync = l.env.Now }

// CatchUp ends Joining once the node has the mesh's records, so that it repeats no finished work.
func (l *Links) CatchUp() {
	if !l.Joining {
		return
	}
	started := l.env.Started
	giveUp := min(max(started, l.progressAt).Add(joinSilence), started.Add(joinLimit))
	for _, peer := range l.Peers {
		giveUp = max(giveUp, min(peer.sendingUntil, started.Add(slowJoinLimit)))
	}
	// When many start together, those who chose before hearing of the rest would all choose alike.
	introduced := len(l.roster.Members) <= fewMembers || l.env.Await(l.roster.StableAt())
	agreed := slices.ContainsFunc(l.Peers, l.agrees)
	if introduced && agreed || l.env.Await(giveUp) {
		l.Joining = false
	} else if !agreed {
		l.poll()
	}
}

// Leave starts or continues to hand our records over. It returns true once no peer
// lags and the caller is not busy, or at the latest after linger.
func (l *Links) Leave(linger time.Duration, busy bool) (done bool) {
	if l.leavingSince == step.Never {
		l.leavingSince, l.nextPoll = l.env.Now, l.env.Now
		for _, peer := range l.Peers {
			peer.standing = nil
		}
	}
	if !l.Lagging() && !busy || l.env.Await(l.leavingSince.Add(linger)) {
		return true
	}
	l.poll()
	return false
}

// Stay undoes Leave.
func (l *Links) Stay() { l.leavingSince = step.Never }

// Lagging reports whether a peer may lack a record of ours, or is still fetching or checking.
func (l *Links) Lagging() bool {
	return slices.ContainsFunc(l.Peers, func(peer *Link) bool { return !l.agrees(peer) || peer.standing.Checking })
}

// poll asks each peer where it stands, and reconciles with those that differ, unless that is under way.
func (l *Links) poll() {
	now := l.env.Now
	if !l.env.Await(l.nextPoll) {
		return
	}
	l.nextPoll = now.Add(pollInterval)
	l.env.WakeAt(l.nextPoll)
	for _, peer := range l.Peers {
		if peer.askAgainAt > now {
			continue
		}
		var question crdt.Message
		if !l.agrees(peer) && peer.standing != nil && peer.drained && peer.quietFor(2*pollInterval, now) && l.takeTurn(peer) {
			question, peer.standing = l.shared.Offer(now), nil
			peer.noteProgress(now)
		}
		question.WantStanding = true
		peer.notePoll(now)
		l.env.Send(peer.Key, question)
	}
}

func (l *Links) agrees(peer *Link) bool {
	return peer.standing != nil && peer.standing.Digest == l.shared.Digest()
}

// ResetTimers makes everything due now, our heartbeat too, after the clock was set back.
func (l *Links) ResetTimers() {
	l.nextSync, l.nextPoll, l.leavingSince = l.env.Now, l.env.Now, min(l.leavingSince, l.env.Now)
	l.roster.Self.Heartbeat.Record = nil
	for _, peer := range l.Peers {
		*peer = Link{Key: peer.Key, standing: peer.standing, pinged: peer.pinged, ponged: peer.ponged}
	}
}
