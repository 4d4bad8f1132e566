package gossip

import "github.com/qedmesh/qedmesh/node"

// Events delivers PeerUp, PeerDown, Heard, Receiving, Received and Reachable, and is
// never closed. PeerUp comes before that peer's messages. PeerDown comes whenever a
// connection closes, and PeerUp follows at once if another remains. While it goes
// unread, peers' messages wait, and gossip beyond a few thousand records is dropped.
func (h *Host) Events() <-chan node.Event { return h.events }

// Warnings delivers warnings for the user. The host never waits for them to be read.
func (h *Host) Warnings() <-chan error { return h.warnings }

func (h *Host) emit(event node.Event) {
	select {
	case h.events <- event:
	case <-h.running.Done():
	}
}

func (h *Host) warn(err error) { trySend(h.warnings, err) }
