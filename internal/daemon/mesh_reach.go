package daemon

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// reachPatience is how long a node looks for its peers before it says that it has found none.
const reachPatience = 15 * time.Second

// meshReach is which peers a run has been connected to. Only the mesh's own
// goroutine touches it, until the run is over.
type meshReach struct {
	expected bool // the node knows of other members
	peers    map[crdt.Key]bool
	warned   bool
}

func (r *meshReach) note(peer crdt.Key) {
	if r.peers == nil {
		r.peers = map[crdt.Key]bool{}
	}
	r.peers[peer] = true
}

// warnIfUnreached tells the user, once, that the node is working alone though it should not be.
func (m *meshService) warnIfUnreached() {
	r := &m.reach
	if !r.expected || r.warned || len(r.peers) > 0 {
		return
	}
	r.warned = true
	text := "no peer was reached, so this node works alone"
	if cause := m.host.Problem(); cause != nil {
		text += ": " + cause.Error()
	}
	if m.kind == node.Private && !m.isFounder() {
		text += "; if the members have moved, ask one of them for a new invite"
	}
	m.d.warn(text)
}
