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
	Basis

	// For an attempt.
	Epoch   crdt.Epoch
	Lane    string // the name of Config.Lane, or of one of Config.Models
	Budget  time.Duration
	Pass    bool     // Budget is less than the lane's own, so finding no proof is no failure
	Lessons []Lesson // for a model: why earlier attempts failed, newest first
	// Precedent, unless zero, is a proof of the task as it once stood, for the tactic lane to try first.
	Precedent Piece

	// For the other kinds.
	Source, Certificate crdt.Hash
	Holders             []crdt.Key // the peers to ask for blobs, likeliest first
}

// Lesson is what an earlier attempt at a goal said of its failure.
type Lesson struct {
	Lane string
	Text string
	// Ours is set if this node wrote it. All others are untrusted text, and so is
	// our own from a lane that had read them.
	Ours bool
}
