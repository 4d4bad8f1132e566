// Package goals is the node's table of goals: their order, their prerequisites, how many
// stand where, and which are due for a review. A review works out again where one goal
// stands, after anything that touches it, so that a step costs only what changed.
package goals

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/shard"
)

// Offer is a signed proof, refutation or sketch, as its record's Kind says.
type Offer = crdt.Entry[crdt.Candidate]

// AsOffer returns the offer that a record is, if it is one.
func AsOffer(record *crdt.Record) (Offer, bool) {
	body, ok := record.Offer()
	return Offer{Record: record, Body: body}, ok
}

// Goal is a Spec with what the parts of the node need to know of each other's work
// on it. Each field has one writer. What only one part needs, that part keeps.
type Goal struct {
	Spec
	Gone             bool // merged, filled, or replaced by a new binding
	Point, FilePoint shard.Point
	Cksum            uint32
	Parent           *Goal       // whose sketch it is a hole of, or nil for a goal of the project
	Needs            []crdt.Task // as its File says

	// Package offers writes these.
	Leader       *Offer // the winning proof: of those that we accept, the earliest; or nil
	Refutation   *Offer // likewise
	Reduction    *Offer // with neither of those, a proof that we accept from lemmas that are still open
	Split        Split
	Rechecking   bool // it has no leader only because an edit has a proof checked again
	SawBadSource bool // a certificate was accepted whose source was not

	Strict               bool           // leases: an attempt needs an anchor's lease
	LeasedUntil          crdt.Time      // leases: the last deadline of any lease on it
	Attempting, Checking bool           // jobs
	Claimed              bool           // claims
	ClaimedAt            crdt.Time      // claims
	Hold                 crdt.ClaimRank // claims: ForLane, unless one of our agents has it or asks for it
	Route                Route          // lanes
	Tried                bool           // lanes: a full attempt of ours has ended in this run

	// Package node writes these.
	PrecedentFailed bool // the proof of an earlier binding has been tried
	Readiness       Readiness
	SolvedAfter     step.JobID   // the last job that started before it was proved
	Result          State        // certified, reduced, refuted or submitted, if it is; open if an edit has put that in doubt
	Backoff         step.Backoff // of attempts that broke down

	stale, awaitsReading bool
	arrival              int32         // counts the goals, in the order in which we learnt of them
	tail                 time.Duration // the longest chain of work that waits for it
	reviewAt             crdt.Time
	counted              row
}

// Readiness says whether this node may attempt a goal, and if not, why.
type Readiness uint8

// The kinds of readiness.
const (
	Ready          Readiness = iota
	Unreviewed               // it is new
	HasProof                 // that we accept
	HasRefutation            // likewise
	HasBlocker               // or cannot be filled at all
	Unselected               // the user has left it out
	WithAgent                // an agent has taken it, here or on a peer
	HasPullRequest           // that is open
	AwaitsParts              // it is split, and its parts are being worked on
	FailedHere               // we have tried every lane that is worth trying
	SetAside                 // our attempts keep breaking down
	BackingOff               // our last attempt broke down, or a local process has it
	PeerClaimed              // a peer is at work on it
	AwaitsCheck              // a peer's offer awaits our judge
	PeerFailed               // a peer has failed at it
	AwaitsLane               // the lane that takes it next is out of service
	AwaitsLease              // it is strict, and the anchor has not admitted us
	readinesses
)

// Wait is a reason not to attempt a goal. The zero Wait is Ready.
type Wait struct {
	Readiness Readiness
	Until     crdt.Time // or never, if only an event ends it
	On        Hearsay   // set if it rests on a peer's word
}

// Hearsay is a kind of record from a peer that we cannot verify, or have yet to.
type Hearsay uint8

// The kinds of hearsay.
const (
	PeersClaim Hearsay = iota + 1
	PeersAgent
	PeersOffer
	PeersFailure
)

// Route is where a goal waits for its next attempt.
type Route struct {
	Queue  *Queue // of the lane that takes it, or nil
	Stage  int    // the lane takes goals of a lower stage first
	Repeat bool   // a peer has failed with that lane and budget
}

// Split is how a goal is divided into parts.
type Split struct {
	Sketch     *Offer  // the earliest that we accept and that has no false part, a firm one first; or nil
	Parts      []*Goal // its holes; with no sketch, the false parts of one that was voided
	Adoptions  int     // how many sketches have counted in this run
	*SplitWork         // nil until there are parts, since few goals ever have any
}

// IsTentative reports whether a sketch, which may be nil, is a partial proof by tactics. That may well be a wrong turn, so
// it holds nobody up, gives way to any other sketch, and never goes upstream. Its parts are left to tactics.
func IsTentative(sketch *Offer) bool { return sketch != nil && sketch.Kind == crdt.KindTentativeSketch }

// IsFirm reports whether there is a sketch that is not tentative.
func (s Split) IsFirm() bool { return s.Sketch != nil && !IsTentative(s.Sketch) }

// IsTentative reports whether the goal is a part of a tentative sketch.
func (g *Goal) IsTentative() bool { return g.Parent != nil && IsTentative(g.Parent.Split.Sketch) }

// SplitWork is the progress of a split.
type SplitWork struct {
	Origin       step.SourceRef // the sketch that the parts come from
	WaitingSince crdt.Time      // when a split first kept us off the goal
	Assembly     Assembly       // package checks writes it
}

// Assembly is how far we are with putting a goal together from its parts.
type Assembly struct {
	Proofs     []step.SourceRef // of the parts
	ReadySince crdt.Time        // when every part had a proof
	OurTurn    bool
	Failed     bool // those proofs do not go together
	Backoff    step.Backoff
}

// Available reports whether we may claim the goal now.
func (g *Goal) Available() bool {
	return g.Readiness == Ready && !g.Claimed && !g.Attempting && !g.Gone
}

// InProgress reports whether the goal is about to be tried, here or by a peer, or an offer for it checked.
func (g *Goal) InProgress() bool {
	return g.Readiness == Ready || g.Readiness == AwaitsCheck || g.Readiness == PeerClaimed || g.Readiness == WithAgent
}

// WaitForBackoff returns the wait that follows an attempt that broke down.
func (g *Goal) WaitForBackoff(now crdt.Time) Wait {
	switch {
	case g.Backoff.Until <= now:
		return Wait{}
	case g.Backoff.Exhausted():
		return Wait{Readiness: SetAside, Until: g.Backoff.Until}
	}
	return Wait{Readiness: BackingOff, Until: g.Backoff.Until}
}

// Stalled reports whether nobody is about to prove the goal.
func (g *Goal) Stalled() bool {
	return !slices.Contains([]Readiness{Unreviewed, Ready, BackingOff, AwaitsCheck, PeerClaimed, WithAgent, AwaitsParts, HasProof}, g.Readiness)
}

// Splittable reports whether the goal may have parts. Those of a strict goal would escape the anchor's budgets.
func (g *Goal) Splittable() bool { return g.Depth < crdt.MaxDepth && !g.Strict }

// Reducible reports whether the goal may have a reduction. That of a strict goal would be taken for a proof that lacks its receipt.
func (g *Goal) Reducible() bool { return g.Parent == nil && !g.Strict }

// ReliesOn reports whether record is the leader, refutation, reduction or sketch of a goal, which may be nil.
func (g *Goal) ReliesOn(record *crdt.Record) bool {
	is := func(offer *Offer) bool { return offer != nil && offer.Record == record }
	return g != nil && (is(g.Leader) || is(g.Refutation) || is(g.Reduction) || is(g.Split.Sketch))
}

// ParentTask names the goal that g, which may be nil, is a part of, if any.
func (g *Goal) ParentTask() crdt.Task {
	if g == nil || g.Parent == nil {
		return ""
	}
	return g.Parent.Task
}

// PartTasks names the goal's parts.
func (g *Goal) PartTasks() (tasks []crdt.Task) {
	for _, part := range g.Split.Parts {
		tasks = append(tasks, part.Task)
	}
	return tasks
}

// Ancestry returns the sketches that lead to the goal, outermost first.
func (g *Goal) Ancestry() []step.SourceRef {
	if g.Parent == nil {
		return nil
	}
	return append(g.Parent.Ancestry(), g.Parent.Split.Origin)
}

// WrittenByPeer reports whether the goal is a part whose statement comes from a peer's sketch.
func (g *Goal) WrittenByPeer() bool {
	return slices.ContainsFunc(g.Ancestry(), func(sketch step.SourceRef) bool { return sketch.Engine == "" })
}

// ReviewedState is the goal's state without our own work and leases, which come and go between reviews.
func (g *Goal) ReviewedState() State {
	switch {
	case g.Result != "":
		return g.Result
	case g.Readiness == HasProof:
		return Proved
	case g.Readiness == HasBlocker || g.Readiness == AwaitsParts:
		return Blocked
	case g.Readiness == PeerClaimed || g.Readiness == WithAgent:
		return Claimed
	}
	return Open
}

// State is the goal's state as the user sees it.
func (g *Goal) State(now crdt.Time) State {
	state := g.ReviewedState()
	if state == Blocked && g.Readiness == AwaitsParts && g.Attempting {
		state = Open
	}
	if state == Open && (g.Claimed || g.LeasedUntil > now) {
		return Claimed
	}
	return state
}
