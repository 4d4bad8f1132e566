package gossip

import "github.com/qedmesh/qedmesh/crdt"

// Event is one of the types in this file.
type Event interface{ event() }

// PeerUp says that a member is now connected. It comes before that peer's messages.
type PeerUp struct{ Peer crdt.Key }

// PeerDown says that a connection to a peer has closed, and what was on its way
// may be lost. If another connection remains, PeerUp follows at once.
type PeerDown struct{ Peer crdt.Key }

// Heard delivers gossip.
type Heard struct{ Records []*crdt.Record }

// Received delivers a peer's message.
type Received struct {
	From    crdt.Key
	Message crdt.Message
}

// Reachable gives the multiaddrs for this node's heartbeats, best first.
type Reachable struct{ Addresses [][]byte }

// Warning is something for the user to read. The host goes on.
type Warning struct{ Err error }

func (PeerUp) event()    {}
func (PeerDown) event()  {}
func (Heard) event()     {}
func (Received) event()  {}
func (Reachable) event() {}
func (Warning) event()   {}

// Events is never closed. While it goes unread, peers' messages wait, and
// gossip beyond a few thousand records is dropped.
func (h *Host) Events() <-chan Event { return h.events }

func (h *Host) emit(event Event) {
	select {
	case h.events <- event:
	case <-h.running.Done():
	}
}
