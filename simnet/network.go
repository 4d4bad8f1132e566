package simnet

import (
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

const (
	// dials is how many peers each machine knows and keeps dialling.
	dials = 8
	// idleTimeout is how long a dead connection goes unnoticed.
	idleTimeout = 30 * time.Second
	// redialPeriod is the longest that a lost peer waits for a dial.
	redialPeriod = 10 * time.Second
	// letterOverhead stands for a stream's framing and the packets under it.
	letterOverhead = 150
	blobBytes      = 2 << 10
)

// gossipCost is what a record was measured to cost each host in each direction,
// under package gossip's settings: copies, announcements, and seven packets with their acknowledgements.
func gossipCost(size int) int64 { return int64(size)*36/10 + 265 + 7*2*52 }

// Traffic counts bytes.
type Traffic struct{ In, Out int64 }

// link joins two machines that know each other's address.
type link struct {
	ends [2]*machine
	// session is zero while there is no connection. A message that is in
	// flight when its session ends is lost.
	session int
	// hangingUp says that one end is gone, and the other has yet to notice.
	hangingUp bool
	keys      [2]crdt.Key   // of the ends, when they connected
	nodes     [2]*node.Node // likewise
}

func (l *link) side(m *machine) int {
	if l.ends[0] == m {
		return 0
	}
	return 1
}

func (l *link) other(m *machine) *machine { return l.ends[1-l.side(m)] }

func (l *link) up() bool { return l.session != 0 && !l.hangingUp }

// network carries gossip and letters between the machines.
type network struct {
	w                          *world
	fastest, slowest           time.Duration // one hop, one way
	loss, duplication, reorder float64
	cuts                       []*cut
	// cutOrHealed holds, in turn, when the network was cut and when it was whole again.
	cutOrHealed []time.Duration
	sessions    int
	// opened holds each record that is about, so that its signature is checked
	// once and the nodes share one copy. It is nil for bytes that were refused.
	opened   map[crdt.Hash]*crdt.Record
	sweepAt  int
	arrivals []time.Duration // scratch, by machine
}

func (n *network) init(w *world) {
	n.w, n.fastest, n.slowest = w, 10*time.Millisecond, 80*time.Millisecond
	n.opened, n.arrivals = map[crdt.Hash]*crdt.Record{}, make([]time.Duration, len(w.machines))
	if w.scenario.Policy != Mesh {
		return
	}
	for _, m := range w.machines {
		// The first is its neighbour, so that the graph is always connected.
		peers := append([]int{(m.index + 1) % len(w.machines)}, w.dice.Perm(len(w.machines))...)
		for _, index := range peers[:min(len(peers), dials+1)] {
			peer := w.machines[index]
			if peer != m && !slices.ContainsFunc(m.links, func(l *link) bool { return l.other(m) == peer }) {
				l := &link{ends: [2]*machine{m, peer}}
				m.links, peer.links = append(m.links, l), append(peer.links, l)
			}
		}
	}
}

// linkTo returns the connection over which m reaches a key, or nil.
func (m *machine) linkTo(key crdt.Key) *link {
	for _, l := range m.links {
		if l.up() && l.keys[1-l.side(m)] == key {
			return l
		}
	}
	return nil
}

// dial returns the machine that has this key, connected or not, or nil.
func (m *machine) dial(key crdt.Key) *machine {
	if l := m.linkTo(key); l != nil {
		return l.other(m)
	}
	for _, other := range m.w.machines {
		if other.key == key {
			return other
		}
	}
	return nil
}

// reaches reports whether anything can get from one machine to another.
func (n *network) reaches(from, to *machine) bool {
	return from.online() && to.online() && !slices.ContainsFunc(n.cuts, func(c *cut) bool { return c.blocks(from, to) })
}

// passes draws whether one message does.
func (n *network) passes(from, to *machine) bool { return n.reaches(from, to) && !n.w.chance(n.loss) }

// delay draws the time of one hop.
func (n *network) delay() time.Duration { return n.w.between(n.fastest, n.slowest) }

// carry delivers one message after a delay: once, twice, late or never.
func (n *network) carry(delay time.Duration, deliver func()) {
	w := n.w
	if w.chance(n.loss) {
		return
	}
	if w.chance(n.reorder) {
		delay += w.between(0, 5*time.Second)
	}
	w.after(delay, deliver)
	if w.chance(n.duplication) {
		w.after(delay+w.between(0, 5*time.Second), deliver)
	}
}

// open does what the real validator does, once for all the nodes.
func (n *network) open(data []byte) *crdt.Record {
	id := crdt.Sum(data)
	record, known := n.opened[id]
	if known {
		return record
	}
	if len(n.opened) > n.sweepAt {
		maps.DeleteFunc(n.opened, func(_ crdt.Hash, old *crdt.Record) bool { return old == nil || old.Expired(genesis.Add(n.w.now)) })
		n.sweepAt = 2*len(n.opened) + 1024
	}
	record, _ = crdt.Open(data) // nil says all that a caller needs
	n.opened[id] = record
	return record
}

// publish floods a record over the connections. Loss strikes each receiver
// afresh, with no credit for the redundancy of real gossipsub.
func (n *network) publish(from *machine, data []byte) {
	record := n.open(data)
	if record == nil {
		return
	}
	heard := []node.Event{node.Heard{Records: []*crdt.Record{record}}}
	cost := gossipCost(len(data))
	from.traffic.Out += cost
	clear(n.arrivals)
	n.arrivals[from.index] = 1 // not zero, which means unreached
	for relays := []*machine{from}; len(relays) > 0; relays = relays[1:] {
		relay := relays[0]
		for _, l := range relay.links {
			to := l.other(relay)
			if n.arrivals[to.index] != 0 || !l.up() || to.rogue || !n.reaches(relay, to) {
				continue
			}
			n.arrivals[to.index] = n.arrivals[relay.index] + n.delay()
			relays = append(relays, to)
			to.traffic.In += cost
			to.traffic.Out += cost
			running := to.node
			n.carry(n.arrivals[to.index]-1, func() {
				if to.node == running && !to.asleep {
					to.step(heard...)
				}
			})
		}
	}
}

// send carries a letter over one connection.
func (n *network) send(from *machine, letter node.Letter) {
	l := from.linkTo(letter.To)
	if l == nil {
		return
	}
	to, session := l.other(from), l.session
	cost := int64(len(letter.Message.Encode()) + letterOverhead)
	from.traffic.Out += cost
	if !n.reaches(from, to) {
		return
	}
	to.traffic.In += cost
	received := node.Received{From: from.key, Message: letter.Message}
	n.carry(n.delay(), func() {
		if l.session == session && to.node == l.nodes[l.side(to)] && !to.asleep {
			to.step(received)
		}
	})
}

// redial has each of m's idle links dialled within a time.
func (n *network) redial(m *machine, within time.Duration) {
	for _, l := range m.links {
		if l.session == 0 {
			n.w.after(n.w.between(time.Millisecond, within), func() { n.connect(l) })
		}
	}
}

func (n *network) connect(l *link) {
	a, b := l.ends[0], l.ends[1]
	if l.session != 0 || !n.reaches(a, b) || !n.reaches(b, a) || a.key == b.key || a.knows(b.key) || b.knows(a.key) {
		return
	}
	n.sessions++
	l.session, l.keys, l.nodes = n.sessions, [2]crdt.Key{a.key, b.key}, [2]*node.Node{a.node, b.node}
	a.after(0, node.PeerUp{Peer: b.key})
	b.after(0, node.PeerUp{Peer: a.key})
}

// knows reports whether m's node takes itself to be connected to a key.
func (m *machine) knows(key crdt.Key) bool {
	return slices.ContainsFunc(m.links, func(l *link) bool {
		side := l.side(m)
		return l.session != 0 && l.nodes[side] == m.node && l.keys[1-side] == key
	})
}

func (n *network) disconnect(l *link) {
	l.session, l.hangingUp = 0, false
	for side, m := range l.ends {
		if m.node == l.nodes[side] {
			m.after(0, node.PeerDown{Peer: l.keys[1-side]})
		}
		n.redial(m, redialPeriod)
	}
	l.nodes = [2]*node.Node{}
}

// hangUp ends the connections of a process that has gone.
func (n *network) hangUp(m *machine, unnoticedFor time.Duration) {
	for _, l := range m.links {
		if l.up() {
			l.hangingUp = true
			n.w.after(n.w.between(n.slowest, n.slowest+unnoticedFor), func() { n.disconnect(l) })
		}
	}
}

// review follows a change in what m can reach. A connection that works one way
// stays up, which is the harder case for the node.
func (n *network) review(m *machine) {
	n.redial(m, redialPeriod)
	for _, l := range m.links {
		dead := func() bool { return l.up() && !n.reaches(l.ends[0], l.ends[1]) && !n.reaches(l.ends[1], l.ends[0]) }
		if session := l.session; dead() {
			n.w.after(idleTimeout, func() {
				if l.session == session && dead() {
					n.disconnect(l)
				}
			})
		}
	}
}
