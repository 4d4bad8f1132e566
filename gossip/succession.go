package gossip

import "github.com/qedmesh/qedmesh/crdt"

// Inherit has the host look for a successor where it knew a retired key to be.
// A node that has changed its key refuses dials that expect the old one, so its
// new heartbeat could not otherwise reach members that depend on it.
func (h *Host) Inherit(retired, successor crdt.Key) {
	h.book.hint(successor, h.book.addresses(retired), true)
}
