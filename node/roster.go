package node

import (
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

const (
	// Every node hears every heartbeat, so the interval stretches until all of
	// them together come to heartbeatRate bytes a second. Gossip costs about ten times that.
	baseHeartbeat    = time.Minute
	heartbeatRate    = 200
	heartbeatBytes   = 150 // without its addresses
	heartbeatsMissed = 3   // before a node is taken for gone
	// heartbeatGap is the least time between two, however much changes.
	heartbeatGap = time.Second
	// quotaPerMember sizes the roster, past which it takes no stranger: 4,096 nodes by default.
	quotaPerMember = 16 << 10
	// departuresKept is how many of the nodes that have left the roster are still listed.
	departuresKept = 20
)

// member is a node of the mesh, as its latest heartbeat describes it.
type member struct {
	key       crdt.Key
	point     shard.Point
	cksum     uint32
	heartbeat crdt.Entry[crdt.Heartbeat]
	heardAt   crdt.Time // its latest heartbeat or message
	cutAt     crdt.Time // when our connection to it last closed, or never
}

func newMember(key crdt.Key, agent string) member {
	return member{key: key, point: shard.PointOf(key[:]), cksum: shard.Cksum(agent)}
}

func (m *member) alive() bool { return m != nil && !m.heartbeat.Body.Leaving }

func (m *member) working() bool { return m.alive() && m.heartbeat.Body.Workers > 0 }

type roster struct {
	byKey      map[crdt.Key]*member
	members    []*member // all but ourselves, in the order first heard
	departed   []*member // the latest to have left it, oldest first
	grewAt     crdt.Time
	nextExpiry crdt.Time // no later than the first heartbeat's

	addresses          [][]byte
	changed            bool // peers should hear of us before the next heartbeat is due
	twinSeen, skewSeen bool // so that each is warned of once
}

func newRoster() roster { return roster{byKey: map[crdt.Key]*member{}, nextExpiry: math.MaxInt64} }

// workers counts the peers' workers, taking no peer's word for very many.
func (r *roster) workers() int {
	const believed = 16
	total := 0
	for _, peer := range r.members {
		if peer.working() {
			total += min(int(peer.heartbeat.Body.Workers), believed)
		}
	}
	return total
}

func (n *Node) hearHeartbeat(heartbeat crdt.Entry[crdt.Heartbeat]) {
	peer := n.roster.byKey[heartbeat.Author]
	wasAlive := peer.alive()
	switch {
	case heartbeat.Author == n.self.key:
		return
	case peer != nil && heartbeat.Compare(peer.heartbeat.Record) <= 0:
		return
	case peer == nil && len(n.roster.members) >= n.config.Quota.Strangers/quotaPerMember && !n.quota.known(heartbeat.Author):
		return
	case peer == nil:
		peer = &member{}
		n.roster.byKey[heartbeat.Author] = peer
		n.roster.members, n.roster.grewAt = append(n.roster.members, peer), n.now
	}
	if peer.heartbeat.Record == nil || peer.heartbeat.Body.Agent != heartbeat.Body.Agent {
		*peer = newMember(heartbeat.Author, heartbeat.Body.Agent)
	}
	peer.heartbeat, peer.heardAt = heartbeat, max(peer.heardAt, min(heartbeat.Time, n.now))
	n.roster.nextExpiry = min(n.roster.nextExpiry, heartbeat.Expires)
	switch {
	case peer.alive() && !wasAlive:
		n.notifyOf(heartbeat.Body.Agent, NoticeJoined, "", "")
	case wasAlive && !peer.alive():
		n.notifyOf(heartbeat.Body.Agent, NoticeLeft, "", "")
	}
}

func (n *Node) expireMembers() {
	roster := &n.roster
	if roster.nextExpiry > n.now {
		return
	}
	roster.nextExpiry = math.MaxInt64
	roster.members = slices.DeleteFunc(roster.members, func(peer *member) bool {
		if !peer.heartbeat.Expired(n.now) {
			roster.nextExpiry = min(roster.nextExpiry, peer.heartbeat.Expires)
			return false
		}
		if peer.alive() {
			n.notifyOf(peer.heartbeat.Body.Agent, NoticeLeft, "", "it fell silent")
		}
		delete(roster.byKey, peer.key)
		if account := n.quota.accounts[peer.key]; account != nil {
			account.name = peer.heartbeat.Body.Agent
		}
		others := slices.DeleteFunc(roster.departed, func(other *member) bool { return other.key == peer.key })
		roster.departed = append(others[max(len(others)+1-departuresKept, 0):], peer)
		return true
	})
}

// noticeTwin warns when another running process signs with our key.
func (n *Node) noticeTwin(record *crdt.Record) {
	twin := record.Author == n.self.key && record.Incarnation != n.config.Signer.Incarnation() && record.Time > n.started.Add(baseHeartbeat/2)
	if twin && !n.roster.twinSeen {
		n.roster.twinSeen = true
		n.notify(NoticeWarning, "", "another node is using this node's key, so its data directory was copied; give one of them a new one with --data")
	}
}

func (e Reachable) apply(n *Node) {
	addresses := slices.DeleteFunc(slices.Clone(e.Addresses), func(address []byte) bool { return len(address) > crdt.MaxAddressBytes })
	n.roster.addresses = addresses[:min(len(addresses), crdt.MaxAddresses)]
	n.roster.changed = true
}

// heartbeatInterval is drawn afresh each time, so that nodes that started together drift apart.
func (n *Node) heartbeatInterval() time.Duration {
	size := heartbeatBytes
	for _, address := range n.roster.addresses {
		size += len(address)
	}
	stretched := float64(len(n.roster.members)*size) / heartbeatRate * (0.75 + n.random.Float64()/2)
	return min(max(baseHeartbeat, time.Duration(stretched)*time.Second), crdt.MaxHeartbeatLife/heartbeatsMissed)
}

// beat sends a heartbeat when one is due, and soon after a change.
func (n *Node) beat() {
	if n.config.Mesh == Alone {
		return
	}
	if n.self.heartbeat.Record == nil || n.due(n.nextBeat()) {
		n.gossip(n.signHeartbeat(false))
		n.wakeAt(n.nextBeat())
	}
}

// nextBeat keeps to the last heartbeat's expiry, though the mesh may have grown since.
func (n *Node) nextBeat() crdt.Time {
	last := n.self.heartbeat
	if n.roster.changed {
		return last.Time.Add(heartbeatGap)
	}
	return last.Time.Add(last.Expires.Sub(last.Time) / heartbeatsMissed)
}

func (n *Node) signHeartbeat(leaving bool) *crdt.Record {
	heartbeat := crdt.Heartbeat{
		Agent:     n.config.Agent,
		Addresses: n.roster.addresses,
		Since:     n.started,
		Workers:   uint16(min(n.limits.workers, math.MaxUint16)),
		Load:      uint32(min(n.queue.load(), math.MaxInt32)),
		Submits:   n.canSubmit(),
		Leaving:   leaving,
	}
	at := n.now
	if last := n.self.heartbeat.Record; last != nil {
		at = max(at, last.Time+1) // the later one must win
	}
	record := n.config.Signer.Sign(at, at.Add(heartbeatsMissed*n.heartbeatInterval()), heartbeat)
	n.self.heartbeat, n.roster.changed = crdt.Entry[crdt.Heartbeat]{Record: record, Body: heartbeat}, false
	return record
}
