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
	Lessons []Lesson // for a model: why earlier attempts failed, newest first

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

// Notice tells the user of something that happened.
type Notice struct {
	Event  NoticeKind `json:"event"`
	Goal   crdt.Task  `json:"goal,omitempty"`
	Parent crdt.Task  `json:"parent,omitempty"` // set if the goal is a part of another
	Agent  string     `json:"agent"`            // who did it: for a peer's proof, its author
	Lane   string     `json:"lane,omitempty"`
	Detail string     `json:"detail,omitempty"`
}

// NoticeKind is what a notice is about.
type NoticeKind string

// The kinds of notice. Those about pull requests are the outbox's kinds of report.
const (
	NoticeAttempt   NoticeKind = "attempt"
	NoticeProved    NoticeKind = "proved"   // by this node
	NoticeAccepted  NoticeKind = "accepted" // a peer's proof passed this node's judge
	NoticeRefuted   NoticeKind = "refuted"  // by anyone, and accepted here; its detail is the counterexample
	NoticeSplit     NoticeKind = "split"    // by anyone, and accepted here
	NoticeVoided    NoticeKind = "voided"   // a split no longer stands
	NoticeRejected  NoticeKind = "rejected"
	NoticeFailed    NoticeKind = "failed"    // and this node has no other lane to try
	NoticeEscalated NoticeKind = "escalated" // one lane found no proof, and another will try
	NoticeRouted    NoticeKind = "routed"    // which of several lanes takes a goal, and which Thompson sampling picks
	NoticeFenced    NoticeKind = "fenced"    // an attempt was stopped, or its result came too late
	NoticeMerged    NoticeKind = "merged"
	NoticeJoined    NoticeKind = "joined"
	NoticeLeft      NoticeKind = "left"
	NoticeWarning   NoticeKind = "warning"
)
