// Package outbox decides how proofs become pull requests. It is a pure state
// machine that asks for one call at a time, and is the only owner of retries.
//
// It never trusts its memory of the forge: every decision compares what it
// wants with the latest view, and a pull request is opened or closed only on a
// view that has just arrived.
package outbox

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Config is what stays fixed for the life of an outbox.
type Config struct {
	Caps Caps
	// GroupSize is the most proofs in one pull request.
	GroupSize int
	// RepairsSize is the same for Repairs, if it differs.
	RepairsSize int
	// Poll is how often the forge is looked at. Other waits are multiples of it.
	Poll time.Duration
	// BranchesOnly says that the remote has no pull requests, CI or reviews.
	BranchesOnly bool
}

// Caps limit the open pull requests and the running CI jobs. A negative one is off.
type Caps struct {
	Open   int // pull requests that prove goals, by anybody
	Runs   int // CI's queued and running jobs
	Own    int // our own open pull requests and queued branches
	Frozen bool
}

// Situation is what the node knows at one step.
type Situation struct {
	// Gone reports whether upstream's main no longer has the proof's goal open.
	Gone func(Proof) bool
	// Settled reports whether no more of a file's proofs are on their way.
	Settled func(file string) bool
}

// Effects is what a step asks of the driver. Save must be on disk before Call is made.
type Effects struct {
	Save    *State
	Call    *Call
	Reports []Report
}

// Report tells the user of something that happened to some goals, or to the outbox.
type Report struct {
	Kind   ReportKind
	Proofs []Proof
	Number int // of the pull request
	Detail string
}

// ReportKind is what a report is about.
type ReportKind string

// The kinds of report.
const (
	Submitted ReportKind = "submitted"
	Rebased   ReportKind = "rebased"
	Withdrawn ReportKind = "withdrawn"
	Warning   ReportKind = "warning"
)

// Outbox holds a node's pull requests and the proofs that wait for one.
type Outbox struct {
	config  Config
	jitter  *rand.Rand
	entries []*Entry
	limited crdt.Time

	offers   map[crdt.Task]*offer
	misfits  map[crdt.Task]misfit
	retries  map[topic]retry
	inspects map[string]retry // by branch

	view     *index    // nil until the first look, and after a failed call
	lastView *index    // for those who ask, even when it is too old to act on
	lookedAt crdt.Time // when the look began
	fresh    bool      // the view arrived in this step

	call     *Call
	calledAt crdt.Time
	wroteAt  crdt.Time
	heldAt   crdt.Time // when a cap or an outage last held every proof back
	denied   bool

	now     crdt.Time
	wake    crdt.Time
	busy    bool
	changed bool
	hurried bool
	unsaved bool
	reports []Report
}

type offer struct {
	Proof
	at       crdt.Time
	yield    time.Duration
	withheld string    // why it must not go into a new pull request
	heldAt   crdt.Time // when something last stood in its way
}

// misfit notes a proof that did not build on one upstream commit.
type misfit struct {
	candidate    crdt.Hash
	head, reason string
}

// New returns an outbox that carries on from saved, which may be zero.
func New(config Config, saved State, seed uint64) *Outbox {
	o := &Outbox{
		config:   config,
		jitter:   rand.New(rand.NewPCG(seed, 0)),
		limited:  saved.Limited,
		offers:   map[crdt.Task]*offer{},
		misfits:  map[crdt.Task]misfit{},
		retries:  map[topic]retry{},
		inspects: map[string]retry{},
		lastView: newIndex(View{}),
		changed:  true,
	}
	for _, entry := range saved.Entries {
		o.entries = append(o.entries, &entry)
	}
	return o
}

// Offer asks for a proof to be submitted, in place of any other for its goal.
// Its way must first have been clear for yield, so that a node with a better
// right goes first even when an outage or a cap has held both back.
func (o *Outbox) Offer(now crdt.Time, proof Proof, yield time.Duration) {
	current := o.offers[proof.Goal.Task]
	if current == nil || current.Proof != proof {
		current = &offer{Proof: proof, at: now, heldAt: now}
		o.offers[proof.Goal.Task] = current
	}
	current.yield, o.changed = yield, true
}

// Withhold keeps the offer for a goal out of new pull requests, for a reason. An empty one lets it in again.
func (o *Outbox) Withhold(task crdt.Task, reason string) {
	if current := o.offers[task]; current != nil && current.withheld != reason {
		current.withheld, o.changed = reason, true
	}
}

// Retract takes back an offer. A pull request that is already open stays so.
func (o *Outbox) Retract(task crdt.Task) {
	if _, offered := o.offers[task]; offered {
		delete(o.offers, task)
		delete(o.misfits, task)
		o.changed = true
	}
}

// Hurry has the outbox look at the forge now, and try again whatever has failed.
// A rate limit still holds.
func (o *Outbox) Hurry() {
	for about, retry := range o.retries {
		retry.count, retry.at = 0, 0
		o.retries[about] = retry
	}
	o.hurried, o.changed = true, true
}

// Reconsider says that the Situation may have changed.
func (o *Outbox) Reconsider() { o.changed = true }

// Step decides what to do next. It is cheap when nothing has changed.
func (o *Outbox) Step(now crdt.Time, situation Situation) Effects {
	var effects Effects
	if o.call == nil && (o.changed || now >= o.wake) {
		o.fresh = o.fresh && now == o.now
		o.now, o.wake, o.busy, o.changed = now, 0, false, false
		o.call, o.calledAt = o.plan(situation), now
		o.fresh = false
		effects.Call = o.call
	}
	if o.unsaved {
		effects.Save = &State{Version: stateVersion, Entries: o.snapshot(), Limited: o.limited}
	}
	effects.Reports, o.reports, o.unsaved = o.reports, nil, false
	return effects
}

// Wake returns when Step is next needed, or zero while a call is out.
func (o *Outbox) Wake() crdt.Time {
	if o.call != nil {
		return 0
	}
	return o.wake
}

// Busy reports whether there is work that the outbox can do now or very soon.
// Waiting for a maintainer, for room under a cap or for an outage to end is not.
func (o *Outbox) Busy() bool { return o.call != nil || o.busy || o.changed }

// Denied reports whether the forge is refusing our credentials.
func (o *Outbox) Denied() bool { return o.denied }

// Covering returns the open pull request, ours or another's, that proves task.
func (o *Outbox) Covering(task crdt.Task) (Pull, bool) {
	pull, ok := o.lastView.first[task]
	return pull, ok
}

// Covered returns the tasks that open pull requests prove.
func (o *Outbox) Covered() []crdt.Task { return o.lastView.covered }

// snapshot copies the entries. Their slices are replaced, never changed in place.
func (o *Outbox) snapshot() []Entry {
	entries := make([]Entry, len(o.entries))
	for i, entry := range o.entries {
		entries[i] = *entry
	}
	return entries
}

func (o *Outbox) find(branch string) *Entry {
	if i := slices.IndexFunc(o.entries, func(e *Entry) bool { return e.Branch == branch }); i >= 0 {
		return o.entries[i]
	}
	return nil
}

func (o *Outbox) setPhase(e *Entry, phase Phase) {
	if e.Phase != phase {
		e.Phase, o.unsaved = phase, true
	}
}

func (o *Outbox) report(kind ReportKind, e *Entry, detail string) {
	o.reports = append(o.reports, Report{kind, e.Proofs, e.Number, detail})
}

func (o *Outbox) warn(detail string) {
	o.reports = append(o.reports, Report{Kind: Warning, Detail: detail})
}

// flag records a problem with an entry, and reports it once.
func (o *Outbox) flag(e *Entry, problem string) {
	if e.Problem != problem {
		e.Problem, o.unsaved = problem, true
		o.warn(e.name() + " " + problem)
	}
}
