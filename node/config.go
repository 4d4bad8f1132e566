package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
)

// Config is what stays fixed for the life of a node.
type Config struct {
	Signer    *crdt.Signer
	Agent     string // a name, and by its cksum a shard
	Toolchain string
	Platform  string
	// FormerKeys are those that the node has, or may have, signed with before.
	FormerKeys []crdt.Key

	Shards int // zero follows the number of live nodes
	// Lane is the lane that runs on the node's workers: Lean's own tactics.
	Lane Lane
	// Models are the lanes that the user has added. They take no worker.
	Models []Lane
	// Routing picks among the lanes that may take a goal. Nil is route.CheapFirst.
	Routing route.Strategy
	// Workers is how many Lean jobs may run at once. A node with none only
	// keeps records and passes them on.
	Workers int

	Mesh MeshKind
	// Trusted are keys, such as the founder's, that count as an anchor's does: no
	// flood may evict their records, and their sketches may go upstream.
	Trusted []crdt.Key
	Quota   Quota
	// Names are what members called themselves in earlier runs.
	Names map[crdt.Key]string
	// Holds are the goals that agents had taken when the node last ran.
	Holds []Hold
	// Leasing names the anchors and the strict goals, until a Leasing event changes it.
	Leasing Leasing
	// Joining makes the node catch up with a peer before it picks work.
	Joining bool
	// Retry sets aside the failures from before this run, since the user has named the goals.
	Retry bool
	// UntilIdle makes the node finish once nothing is left that it can do.
	UntilIdle bool
	// Seed drives the node's choices of peer.
	Seed uint64
}

// DefaultQuota leaves room for several records on each of 50,000 goals.
var DefaultQuota = Quota{Author: 64 << 20, Strangers: 64 << 20, Total: 256 << 20}

// DefaultGrace is how long a proof is left to an author who cannot submit it.
const DefaultGrace = 2 * time.Minute
