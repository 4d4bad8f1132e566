package gossip

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	"golang.org/x/time/rate"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

const (
	outboxSlots = 512
	// A peer's requests each cost up to one pass over our records.
	requestsPerSecond, requestBurst = 50, 200
	gossipPerSecond                 = 500
	// A peer that dials again while a connection this old stands has lost that one.
	staleAfter = 15 * time.Second
)

// link is a connected peer.
type link struct {
	id     peer.ID
	key    crdt.Key
	scope  scope // of the address that it came from
	since  time.Time
	outbox chan crdt.Message

	requests, gossip *rate.Limiter

	idleStreams chan network.Stream       // that downloads have finished with
	progressAt  atomic.Pointer[time.Time] // when a download or a long message last moved

	up      chan struct{} // closed once PeerUp is out
	changed chan struct{} // a connection has closed

	gossiped  atomic.Bool // gossipsub has opened a stream to it
	punched   atomic.Bool // a direct connection replaced a relayed one
	shed      atomic.Bool // it closed a connection for having too many
	reserving atomic.Bool

	// Under the host's mutex: where it relays for us, and when to ask it again.
	relayed multiaddr.Multiaddr
	renewal time.Time
}

// linkTo returns the link to a connection's peer, which it starts if need be.
// It returns nil once the host is closing.
func (h *Host) linkTo(conn network.Conn) *link {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	id := conn.RemotePeer()
	if h.links[id] == nil && h.running.Err() == nil {
		l := &link{
			id: id, key: memberKey(id), scope: scopeOf(conn.RemoteMultiaddr()), since: time.Now(),
			outbox:      make(chan crdt.Message, outboxSlots),
			requests:    rate.NewLimiter(requestsPerSecond, requestBurst),
			gossip:      rate.NewLimiter(gossipPerSecond, queueSlots),
			idleStreams: make(chan network.Stream),
			up:          make(chan struct{}),
			changed:     make(chan struct{}, 1),
		}
		l.progressed()
		h.links[id] = l
		h.workers.Go(func() { h.runLink(l) })
	}
	return h.links[id]
}

func (h *Host) link(id peer.ID) *link {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.links[id]
}

func (h *Host) allLinks() []*link {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return slices.Collect(maps.Values(h.links))
}

// connected closes the connections that a new one makes useless: those through
// a relay, and those that the peer must have lost.
func (h *Host) connected(swarm network.Network, conn network.Conn) {
	l := h.linkTo(conn)
	if l == nil {
		return
	}
	for _, old := range swarm.ConnsToPeer(l.id) {
		wasRelayed, nowRelayed := isRelayed(old.RemoteMultiaddr()), isRelayed(conn.RemoteMultiaddr())
		punched := wasRelayed && !nowRelayed
		if punched {
			l.punched.Store(true)
		}
		if punched || wasRelayed == nowRelayed && time.Since(old.Stat().Opened) > staleAfter {
			go old.Close()
		}
	}
	// A revocation may have come since the gate let it in.
	if h.gate.revocationOf(l.key, h.book.ticketOf(l.key)) != 0 {
		go conn.Close()
	}
	h.nudge()
}

// alternateTwins closes the older connection of a key that speaks on two, as when a restored backup
// runs beside its original. We write on one only, so the other host would never hear from us.
func (h *Host) alternateTwins(links []*link, now time.Time) {
	carriesMessages := func(s network.Stream) bool {
		return s.Protocol() == messageProtocol && s.Stat().Direction == network.DirInbound
	}
	for _, l := range links {
		speaking := slices.DeleteFunc(h.p2p.Network().ConnsToPeer(l.id), func(conn network.Conn) bool {
			return !slices.ContainsFunc(conn.GetStreams(), carriesMessages)
		})
		if len(speaking) < 2 {
			continue
		}
		oldest := slices.MinFunc(speaking, func(a, b network.Conn) int { return a.Stat().Opened.Compare(b.Stat().Opened) })
		if now.Sub(oldest.Stat().Opened) > staleAfter {
			go oldest.Close()
		}
	}
}

func (h *Host) disconnected(_ network.Network, conn network.Conn) {
	l := h.link(conn.RemotePeer())
	if l == nil {
		return
	}
	// A closed connection says why only when it is used.
	_, err := conn.NewStream(h.alive)
	if closed, ok := errors.AsType[*network.ConnError](err); ok && closed.ErrorCode == network.ConnGarbageCollected {
		l.shed.Store(true)
	}
	signal(l.changed)
}

// runLink reports the peer's comings and goings in order, and writes its messages.
func (h *Host) runLink(l *link) {
	h.emit(node.PeerUp{Peer: l.key})
	close(l.up)
	for h.isConnected(l.id) || len(l.changed) > 0 {
		writing, stopWriting := context.WithCancel(h.alive)
		written := make(chan struct{})
		go func() {
			defer close(written)
			h.writeMessages(writing, l)
		}()
		select {
		case <-l.changed:
		case <-written: // the host is closing
		}
		stopWriting()
		<-written
		if h.running.Err() != nil {
			return
		}
		if h.isConnected(l.id) {
			h.emit(node.PeerDown{Peer: l.key})
			h.emit(node.PeerUp{Peer: l.key, Resumed: true})
		}
	}
	h.emit(node.PeerDown{Peer: l.key})
	h.book.disconnected(l.key, !l.shed.Load())
	h.mutex.Lock()
	delete(h.links, l.id)
	h.mutex.Unlock()
	h.meter.drop(DropUnconnected, len(l.outbox))
	// It may have come back while this link still stood in the way of a new one.
	for _, conn := range h.p2p.Network().ConnsToPeer(l.id) {
		if !conn.IsClosed() {
			h.linkTo(conn)
		}
	}
	h.nudge()
}

func (h *Host) isConnected(id peer.ID) bool {
	return h.p2p.Network().Connectedness(id) == network.Connected
}
