package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// handBackAfter is how long a paused node keeps its claims.
const handBackAfter = time.Minute

// limits is what the donor's caps allow.
type limits struct {
	workers  int
	reasons  []string
	pausedAt crdt.Time
}

func (e Limited) apply(n *Node) {
	workers := min(e.Workers, n.config.Workers)
	if (workers == 0) != (n.limits.workers == 0) {
		n.limits.pausedAt, n.roster.changed = n.now, true
	}
	n.limits.workers, n.limits.reasons = workers, e.Reasons
}

func (n *Node) handBackWhenPaused() {
	if n.limits.workers == 0 && len(n.claims.batches) > 0 && n.due(n.limits.pausedAt.Add(handBackAfter)) {
		n.abandonAll()
	}
}
