// Package peers keeps track of the other nodes. The Roster knows every member of the
// mesh from its heartbeats, and Links reconciles records with those that are connected.
package peers

import (
	"math"
	"math/bits"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/step"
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
	// Verifiers is how many nodes publish their finding on each offer.
	Verifiers = 3
)

// Member is a node of the mesh, as its latest heartbeat describes it.
type Member struct {
	Key       crdt.Key
	Heartbeat crdt.Entry[crdt.Heartbeat]
	HeardAt   crdt.Time // its latest heartbeat or message
	CutAt     crdt.Time // when our connection to it last closed, or never
	point     shard.Point
	cksum     uint32
	worked    bool // it has had a worker since it joined
}

func newMember(key crdt.Key, agent string) Member {
	return Member{Key: key, point: shard.PointOf(key[:]), cksum: shard.Cksum(agent)}
}

// Alive reports whether the member, which may be nil, has not said that it is leaving.
func (m *Member) Alive() bool { return m != nil && !m.Heartbeat.Body.Leaving }

// Working reports whether it is alive and has a worker.
func (m *Member) Working() bool { return m.Alive() && m.Heartbeat.Body.Workers > 0 }

// Submits reports whether it is alive and opens pull requests.
func (m *Member) Submits() bool { return m.Alive() && m.Heartbeat.Body.Submits }

// Score is the member's rendezvous score for some work. The highest has the best right to it.
func (m *Member) Score(work shard.Point) uint64 { return shard.Score(m.point, work) }

// Roster is the members of the mesh.
type Roster struct {
	env      *step.Env
	Self     Member
	Members  []*Member // all but ourselves, in the order first heard
	Departed []*Member // the latest to have expired, oldest first

	byKey            map[crdt.Key]*Member
	shards, capacity int
	grewAt           crdt.Time
	nextExpiry       crdt.Time // no later than the first heartbeat's
	addresses        [][]byte
	changed          bool // peers should hear of us before the next heartbeat is due
	twinSeen         bool
}

// NewRoster returns a roster of this node alone. With zero shards their number follows
// that of the members. The strangers' quota, in bytes, bounds how many it lists.
func NewRoster(env *step.Env, shards, quota int) *Roster {
	return &Roster{env: env, Self: newMember(env.Key, env.Agent), byKey: map[crdt.Key]*Member{}, shards: shards, capacity: quota / quotaPerMember}
}

// Get returns a member, or nil.
func (r *Roster) Get(key crdt.Key) *Member { return r.byKey[key] }

// Shards is the number of shards into which the goals are divided.
func (r *Roster) Shards() int {
	if r.shards > 0 {
		return r.shards
	}
	return shard.CountFor(len(r.Members) + 1)
}

// Workers counts the peers' workers, taking no peer's word for very many.
func (r *Roster) Workers() (total int) {
	const believed = 16
	for _, peer := range r.Members {
		if peer.Working() {
			total += min(int(peer.Heartbeat.Body.Workers), believed)
		}
	}
	return total
}

// StableAt is when the mesh will have had time to hear of its newest member.
func (r *Roster) StableAt() crdt.Time { return r.grewAt.Add(2 * heartbeatGap) }

// Ahead counts the peers that pass a test and outscore us for some work.
func (r *Roster) Ahead(work shard.Point, counts func(*Member) bool) (ahead int) {
	for _, peer := range r.Members {
		if counts(peer) && peer.Score(work) > r.Self.Score(work) {
			ahead++
		}
	}
	return ahead
}

// Owns reports whether no working peer has a better right to some work. Nodes in
// the shard of its cksum come first, and then the rendezvous score decides.
func (r *Roster) Owns(work shard.Point, cksum uint32, shards int) bool {
	inShard := func(m *Member) bool { return int64(m.cksum)%int64(shards) == int64(cksum)%int64(shards) }
	ours, score := inShard(&r.Self), r.Self.Score(work)
	return !slices.ContainsFunc(r.Members, func(peer *Member) bool {
		theirs := inShard(peer)
		return peer.Working() && (theirs && !ours || theirs == ours && peer.Score(work) > score)
	})
}

// Verifies reports whether we are one of an offer's verifiers. The nodes that were up
// when it was made are ranked by rendezvous hash, so that a latecomer adds no records.
// Of the first and fourth the less busy one verifies, and so on for three pairs.
func (r *Roster) Verifies(offer *crdt.Record) bool {
	work := shard.PointOf(offer.ID[:])
	ranked := append(make([]*Member, 0, 2*Verifiers+1), &r.Self)
	for _, peer := range r.Members {
		if !peer.Working() || peer.Key == offer.Author || peer.Heartbeat.Body.Since > offer.Time {
			continue
		}
		at, score := len(ranked), peer.Score(work)
		for at > 0 && score > ranked[at-1].Score(work) {
			at--
		}
		ranked = slices.Insert(ranked, at, peer)
		if len(ranked) > 2*Verifiers && ranked[2*Verifiers] == &r.Self {
			return false
		}
		ranked = ranked[:min(len(ranked), 2*Verifiers)]
	}
	pair := slices.Index(ranked, &r.Self) % Verifiers
	verifier := ranked[pair]
	if other := pair + Verifiers; other < len(ranked) && busyness(ranked[other].Heartbeat.Body) < busyness(verifier.Heartbeat.Body) {
		verifier = ranked[other]
	}
	return verifier == &r.Self
}

// busyness grades a published load coarsely, so that it seldom changes and
// nodes agree on it. We go by our own heartbeat too, as our peers must.
func busyness(heartbeat crdt.Heartbeat) int {
	const checksAWorker = 16 // that count as no load at all
	return bits.Len32(heartbeat.Load / (checksAWorker * uint32(max(heartbeat.Workers, 1))))
}

// Hear takes in a heartbeat. A full roster admits only a known author.
func (r *Roster) Hear(heartbeat crdt.Entry[crdt.Heartbeat], known bool) {
	peer := r.byKey[heartbeat.Author]
	wasAlive := peer.Alive()
	switch {
	case heartbeat.Author == r.env.Key,
		peer != nil && heartbeat.Compare(peer.Heartbeat.Record) <= 0,
		peer == nil && len(r.Members) >= r.capacity && !known:
		return
	case peer == nil:
		peer = &Member{}
		r.byKey[heartbeat.Author] = peer
		r.Members, r.grewAt = append(r.Members, peer), r.env.Now
	}
	if peer.Heartbeat.Record == nil || peer.Heartbeat.Body.Agent != heartbeat.Body.Agent {
		*peer = newMember(heartbeat.Author, heartbeat.Body.Agent)
	}
	peer.Heartbeat, peer.HeardAt = heartbeat, max(peer.HeardAt, min(heartbeat.Time, r.env.Now))
	r.nextExpiry = min(r.nextExpiry, heartbeat.Expires)
	peer.worked = wasAlive && peer.worked || heartbeat.Body.Workers > 0
	switch {
	case peer.Alive() && !wasAlive:
		r.env.Tell(step.Notice{Event: step.NoticeJoined, Agent: heartbeat.Body.Agent, Bystander: !peer.worked})
	case wasAlive && !peer.Alive():
		r.env.Tell(step.Notice{Event: step.NoticeLeft, Agent: heartbeat.Body.Agent, Bystander: !peer.worked})
	}
}

// Expire removes and returns the members whose last heartbeat has expired.
func (r *Roster) Expire() (expired []*Member) {
	if r.nextExpiry > r.env.Now {
		return nil
	}
	r.nextExpiry = math.MaxInt64
	r.Members = slices.DeleteFunc(r.Members, func(peer *Member) bool {
		if !peer.Heartbeat.Expired(r.env.Now) {
			r.nextExpiry = min(r.nextExpiry, peer.Heartbeat.Expires)
			return false
		}
		if peer.Alive() {
			r.env.Tell(step.Notice{Event: step.NoticeLeft, Agent: peer.Heartbeat.Body.Agent, Detail: "it fell silent", Bystander: !peer.worked})
		}
		delete(r.byKey, peer.Key)
		others := slices.DeleteFunc(r.Departed, func(other *Member) bool { return other.Key == peer.Key })
		r.Departed, expired = append(others[max(len(others)+1-departuresKept, 0):], peer), append(expired, peer)
		return true
	})
	return expired
}

// WarnOfTwin warns, once, if a record shows that another running process signs with our key.
func (r *Roster) WarnOfTwin(record *crdt.Record) {
	env := r.env
	if !r.twinSeen && record.Author == env.Key && record.Incarnation != env.Signer.Incarnation() && record.Time > env.Started.Add(baseHeartbeat/2) {
		r.twinSeen = true
		env.Warn("another node is using this node's key, so its data directory was copied; give one of them a new one with --data")
	}
}

// SetAddresses sets the addresses that our heartbeats carry.
func (r *Roster) SetAddresses(addresses [][]byte) {
	addresses = slices.DeleteFunc(slices.Clone(addresses), func(address []byte) bool { return len(address) > crdt.MaxAddressBytes })
	r.addresses, r.changed = addresses[:min(len(addresses), crdt.MaxAddresses)], true
}

// BeatSoon brings our next heartbeat forward, since what it says has changed.
func (r *Roster) BeatSoon() { r.changed = true }

// NoteLoad brings it forward if so many waiting checks make us busy, or free.
func (r *Roster) NoteLoad(checks uint32) {
	told := r.Self.Heartbeat.Body
	if (busyness(crdt.Heartbeat{Workers: told.Workers, Load: checks}) == 0) != (busyness(told) == 0) {
		r.BeatSoon()
	}
}

// BeatIfDue sends a heartbeat if the last is a third through its life, or is out of date.
func (r *Roster) BeatIfDue(state crdt.Heartbeat) {
	if r.env.Mesh != step.Alone && (r.Self.Heartbeat.Record == nil || r.env.Await(r.nextBeat())) {
		r.Beat(state)
		r.env.WakeAt(r.nextBeat())
	}
}

func (r *Roster) nextBeat() crdt.Time {
	last := r.Self.Heartbeat
	if r.changed {
		return last.Time.Add(heartbeatGap)
	}
	return last.Time.Add(last.Expires.Sub(last.Time) / heartbeatsMissed)
}

// Beat adds our name and addresses to a heartbeat, signs it and gossips it.
func (r *Roster) Beat(state crdt.Heartbeat) {
	state.Agent, state.Addresses, state.Since = r.env.Agent, r.addresses, r.env.Started
	at := r.env.Now
	if last := r.Self.Heartbeat.Record; last != nil {
		at = max(at, last.Time+1) // the later one must win
	}
	record := r.env.Signer.Sign(at, at.Add(heartbeatsMissed*r.drawInterval()), state)
	r.Self.Heartbeat, r.changed = crdt.Entry[crdt.Heartbeat]{Record: record, Body: state}, false
	r.env.Gossip(record)
}

// drawInterval picks the time to our next heartbeat at random, so that nodes that started together drift apart.
func (r *Roster) drawInterval() time.Duration {
	size := heartbeatBytes
	for _, address := range r.addresses {
		size += len(address)
	}
	stretched := float64(len(r.Members)*size) / heartbeatRate * (0.75 + r.env.Random.Float64()/2)
	return min(max(baseHeartbeat, time.Duration(stretched)*time.Second), crdt.MaxHeartbeatLife/heartbeatsMissed)
}
