package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/verify"
)

// Event is something that happened to a node. Each event's rule is its apply
// method, which stands in the file that owns the subject.
type Event interface {
	apply(n *Node)
}

// Tick says that the time asked for in Effects.Wake has come.
type Tick struct{}

// FileRead replaces the goals of one file.
type FileRead File

// PoolRead says that every file has been read at least once, or, when Stale,
// that the pool is being read again after a change.
type PoolRead struct{ Stale bool }

// GoalsMerged says that upstream's main now proves these tasks.
type GoalsMerged struct{ Tasks []crdt.Task }

// PeerUp says that a member of the mesh is now connected.
type PeerUp struct {
	Peer crdt.Key
	// Resumed says that we have moved to another connection, of which the peer may know nothing.
	Resumed bool
}

// PeerDown says that the last connection to a peer has closed.
type PeerDown struct{ Peer crdt.Key }

// Heard delivers gossip. Every record's signature has been checked.
type Heard struct{ Records []*crdt.Record }

// Receiving says that a long message from a peer is still arriving. It is repeated while bytes come.
type Receiving struct{ From crdt.Key }

// Received delivers a peer's message. Every record's signature has been checked.
type Received struct {
	From    crdt.Key
	Message crdt.Message
}

// Reachable gives the multiaddrs at which peers can dial this node, best first.
type Reachable struct{ Addresses [][]byte }

// Announce has the node sign and publish a record that the user asked for.
type Announce struct {
	Body    crdt.Body
	Expires crdt.Time
}

// Attempted ends an Attempt job. Any proof's blobs are already on disk.
type Attempted struct {
	Job     JobID
	Outcome AttemptOutcome
	// Result's Lesson also says what broke, after an Outage.
	Result
	SourceHash, CertificateHash crdt.Hash
	// Fault, with an Outage, says that the lane is at fault, which then rests for
	// at least RetryAfter. Without one it is the goal that rests.
	Fault      route.Fault
	RetryAfter time.Duration
}

// AttemptOutcome is how an attempt ended.
type AttemptOutcome uint8

// The outcomes of an attempt.
const (
	// Outage is a fault of the machine, or a cancelled job. It never counts against the goal.
	Outage   AttemptOutcome = iota
	Found                   // a proof, elaborated in place and judged
	NotFound                // the lane ran its course
	Locked                  // another process on this machine holds the goal, or a pause ended the attempt
	Unsuited                // this lane cannot take this goal, as when it is too long for the model
)

// Fetched ends a Fetch job. If OK, both blobs are on disk.
type Fetched struct {
	Job   JobID
	OK    bool
	Bytes int // of the two together
}

// Checked ends a Judge or a Place job.
type Checked struct {
	Job     JobID
	Verdict verify.Verdict
	Spent   time.Duration
	// These are read from an accepted refutation and an accepted sketch.
	Counterexample string
	Parts          []crdt.Part
}

// Limited sets how many jobs the donor's caps now allow, and says why not more.
// With no workers the node is paused: running jobs are suspended by the driver,
// and after a while the node hands its claims back.
type Limited struct {
	Workers int
	Reasons []string
}

// ToolchainChosen names the Lean that the node checks with from now on, when
// that is upstream's and not the working tree's.
type ToolchainChosen struct{ Version string }

func (e ToolchainChosen) apply(n *Node) { n.config.Toolchain = e.Version }

// Stop asks the node to release its claims, hand off its proofs and finish.
type Stop struct{}
