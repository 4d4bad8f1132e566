package node

import "github.com/qedmesh/qedmesh/crdt"

// Skip is why a node has left an open goal untried in this run.
type Skip string

// The reasons for skipping a goal.
const (
	NotSkipped    Skip = ""
	FailedEarlier Skip = "failed-earlier" // here, with this budget or more, and nothing that bears on it has changed
	PeerFailed    Skip = "peer-failed"    // likewise, on a peer
	NoLease       Skip = "no-lease"       // it is strict, and no anchor has admitted this node
)

// Skipped says why a goal has had no full attempt in this run, and will get none.
func (n *Node) Skipped(task crdt.Task) Skip {
	switch g := n.goals.byTask[task]; {
	case g == nil || g.tried:
		return NotSkipped
	case g.hold == failedHere:
		return FailedEarlier
	case g.hold == deferred:
		return PeerFailed
	case g.hold == unleased:
		return NoLease
	}
	return NotSkipped
}
