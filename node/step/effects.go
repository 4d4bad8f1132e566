package step

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// Effects is what a step asks of its driver. Write must be on disk before
// anything else here is done or shown.
type Effects struct {
	Write   crdt.Write
	Publish []*crdt.Record // by gossip
	Send    []Letter
	// Start lists new jobs. The driver answers each with exactly one event,
	// even after it was cancelled.
	Start  []Job
	Cancel []JobID
	// Suspend lists deep attempts that must rest while other jobs have their workers, until they are in Resume or Cancel.
	Suspend, Resume []JobID

	Notices []Notice
	Forge   ForgeEffects
	Leases  LeaseEffects
	Agents  AgentEffects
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

// ForgeEffects is what a step asks of the forge. Save must be on disk before
// Call is made, and the driver answers Call with one ForgeAnswered.
type ForgeEffects struct {
	Save *outbox.State
	Call *outbox.Call
}

// LeaseEffects is what a step asks of the anchor.
type LeaseEffects struct {
	// Calls go to the node's anchors. The driver answers each with exactly one Answered.
	Calls []anchor.Request

	// Rotations are the changes of key that led to those anchors, whenever they are worked out anew.
	Rotations []Rotation

	// The rest is for this node's own ledger, if it is an anchor.
	Heard       []*crdt.Record
	Goals       []anchor.Goal
	ProjectRead bool // valid if Goals is not nil
}

// Rotation is an anchor's change of key.
type Rotation struct{ Retired, Successor crdt.Key }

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

// TypicalCost is the time that a check of this kind is assumed to take before any has been timed.
func (k JobKind) TypicalCost() time.Duration {
	return [...]time.Duration{Fetch: time.Millisecond, Judge: 20 * time.Millisecond, Place: time.Second, Assemble: time.Second}[k]
}

// Job is slow work that the driver does for the node.
type Job struct {
	ID   JobID
	Kind JobKind
	Goal crdt.Subject
	// Ancestry lists the sketches that lead from a goal of the project to this one,
	// outermost first. The blobs of these, and of all that a job names, are on disk.
	Ancestry []SourceRef
	// These are the goal's, when the job started.
	Context, Header, Lemmas crdt.Hash

	// For an attempt.
	Epoch   crdt.Epoch
	Lane    string // the name of Config.Lane, or of one of Config.Models
	Budget  time.Duration
	Pass    bool     // Budget is less than the lane's own, so finding no proof is no failure
	Lessons []Lesson // for a model: why earlier attempts failed, newest first
	// Precedent, unless zero, is a proof of the task as it once stood, for the tactic lane to try first.
	Precedent SourceRef
	MaySplit  bool        // it may answer with a sketch
	Hints     []crdt.Hint // for the tactic lane
	Seed      crdt.Seed   // set only in a deep attempt, which has no claim, and runs only on a worker that is spare

	// For the other kinds.
	Source, Certificate crdt.Hash
	Holders             []crdt.Key // the peers to ask for blobs, likeliest first
	Of                  crdt.Kind  // the kind of record that a Judge or a Place job checks
	// Uses are the lemmas that a check or an assembly takes as given. Those with no binding
	// must have been filled since. Our judge has accepted the others, unless the job checks a reduction.
	Uses []crdt.Subject
	// Parts are the proofs that an Assemble job puts into the holes of its sketch, in order.
	Parts []SourceRef
}

// IsDeep reports whether the job is a deep attempt.
func (j Job) IsDeep() bool { return j.Seed != 0 }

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

// Notice tells the user of something that happened.
type Notice struct {
	Event  NoticeKind `json:"event"`
	Goal   crdt.Task  `json:"goal,omitempty"`
	Parent crdt.Task  `json:"parent,omitempty"` // set if the goal is a part of another
	Agent  string     `json:"agent"`            // who did it: for a peer's proof, its author
	Lane   string     `json:"lane,omitempty"`
	Detail string     `json:"detail,omitempty"`
	// Bystander is set if a peer that joins or leaves has had no worker, as when it only runs a lease command.
	Bystander bool `json:"-"`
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
	NoticeReduced   NoticeKind = "reduced"  // by anyone, and accepted here; its detail names the open lemmas
	NoticeVoided    NoticeKind = "voided"   // a split or a reduction no longer stands
	NoticeRejected  NoticeKind = "rejected"
	NoticeDisputed  NoticeKind = "disputed"  // one node accepts an offer and another rejects it: one lies or is broken, or Lean is
	NoticeFailed    NoticeKind = "failed"    // and this node has no other lane to try
	NoticeEscalated NoticeKind = "escalated" // one lane found no proof, and another will try
	NoticeRouted    NoticeKind = "routed"    // which of several lanes takes a goal, and which Thompson sampling picks
	NoticeFenced    NoticeKind = "fenced"    // an attempt was stopped, or its result came too late
	NoticeWaiting   NoticeKind = "waiting"   // a strict goal has no lease, and why
	NoticeTaken     NoticeKind = "taken"     // by an agent on this node
	NoticeDropped   NoticeKind = "dropped"   // by that agent, or because it went quiet
	NoticeMerged    NoticeKind = "merged"
	NoticeJoined    NoticeKind = "joined"
	NoticeLeft      NoticeKind = "left"
	NoticeWarning   NoticeKind = "warning"
)
