package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Effects is what a step asks of its driver. Write must be on disk before
// anything else here is done or shown.
type Effects struct {
	Write   crdt.Write
	Publish []*crdt.Record // by gossip
	Send    []Letter
	// Start lists new jobs. The driver answers each with exactly one event,
	// even after it was cancelled.
	Start   []Job
	Cancel  []JobID
	Notices []Notice
	Forge   ForgeEffects
	Leases  LeaseEffects
	// Wake is when the node next needs a Tick. It replaces any earlier request.
	Wake crdt.Time
	// Done says that the node has finished, and takes no more steps.
	Done bool
}

// Letter is a message for one peer. It may be lost.
type Letter struct {
	To      crdt.Key
	Message crdt.Message
}

// JobID names a job within one run.
type JobID uint64

// JobKind is the work that a job does.
type JobKind uint8

// The kinds of job. All but Fetch take a worker.
const (
	Attempt  JobKind = iota + 1 // prove the goal; answered by Attempted
	Fetch                       // store the candidate's two blobs; answered by Fetched
	Judge                       // replay its certificate; answered by Checked
	Place                       // elaborate its source in the hole; answered by Checked
	Assemble                    // put the proofs of a sketch's parts into it; answered by Assembled
)

// Job is slow work that the driver does for the node.
type Job struct {
	ID   JobID
	Kind JobKind
	Goal crdt.Subject
	// Ancestry lists the sketches that lead from a goal of the project to this one,
	// outermost first. The blobs of these, and of all that a job names, are on disk.
	Ancestry []SourceRef

	// For an attempt.
	Epoch   crdt.Epoch
	Lane    string // the name of Config.Lane, or of one of Config.Models
	Budget  time.Duration
	Pass    bool     // Budget is less than the lane's own, so finding no proof is no failure
	Lessons []Lesson // for a model: why earlier attempts failed, newest first
	// Precedent, unless zero, is a proof of the task as it once stood, for the tactic lane to try first.
	Precedent SourceRef
	MaySplit  bool // it may answer with a sketch

	// For the other kinds.
	Source, Certificate crdt.Hash
	Holders             []crdt.Key // the peers to ask for blobs, likeliest first
	Of                  crdt.Kind  // the kind of record that a Judge or a Place job checks
	// Uses are the lemmas that a check or an assembly takes as given. Our judge has
	// accepted each, but for those with no binding, which must have been filled since.
	Uses []crdt.Subject
	// Parts are the proofs that an Assemble job puts into the holes of its sketch, in order.
	Parts []SourceRef
}

// SourceRef names the source of a proof or a sketch that this node has accepted.
type SourceRef struct {
	Goal   crdt.Subject
	Source crdt.Hash
	Engine string // what wrote it; empty for a peer's sketch
}

// Lesson is what an earlier attempt at a goal said of its failure.
type Lesson struct {
	Lane string
	Text string
	// Ours is set if this node wrote it. All others are untrusted text, and so is
	// our own from a lane that had read them.
	Ours bool
}
