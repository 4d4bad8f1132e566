package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// tenurePhase is how far this node has come with one lease.
type tenurePhase uint8

const (
	asking        tenurePhase = iota
	acknowledging             // work starts only afterwards, so an unacknowledged grant costs nothing
	holding
	closing // with a release or a result
)

const (
	firstCallRest = 500 * time.Millisecond
	lastCallRest  = 15 * time.Second
	// hopefulTries is how many unanswered tries an idle node sits through.
	hopefulTries = 4
	// oversleep is how late a node must be for a lease's end to count as having slept.
	oversleep = 10 * time.Second
)

// tenure is this node's dealings with the anchor over one attempt. It lasts
// until its last request is decided, however long the anchor is away, and so
// also tells when the anchor is back.
type tenure struct {
	goal  *goal
	phase tenurePhase
	epoch crdt.Epoch
	// By our clock, counted from when we sent the request: so we stop no later
	// than the anchor expects, however late its answer came.
	expires, renewAt crdt.Time
	final            bool // expires is the hard deadline
	outlasted        bool // the attempt was at work until then

	request  anchor.Request // its Op is empty between renewals
	inFlight bool
	sentAt   crdt.Time
	retryAt  crdt.Time
	failures int
	waitable bool // the last failure will pass by itself
}

func (t *tenure) hopeful() bool { return t.failures < hopefulTries || t.waitable }

func (t *tenure) wanted() bool { return !t.goal.gone && t.goal.batch != nil && t.goal.lease.strict }

// admit reports whether an attempt at a claimed goal may start now, and if a
// lease is lacking, asks for it.
func (n *Node) admit(g *goal) bool {
	if t := g.lease.tenure; t != nil || !g.lease.strict {
		return t == nil || t.phase == holding && t.expires > n.now
	}
	lane := g.batch.lane
	request := anchor.Request{
		Op: anchor.Acquire, Profile: crdt.Agent, Binding: new(g.Binding), Note: lane.Name,
		TTL: max(time.Minute, 3*lane.ClaimLife), Deadline: max(time.Minute, lane.ClaimLimit, 2*lane.Budget),
	}
	if late, found := n.evidence(g); found && n.trials.of(late).finding(g) == crdt.Proved {
		request.Op, request.Candidate = anchor.Salvage, &late.ID
	}
	g.lease.tenure = &tenure{goal: g}
	n.leases.tenures = append(n.leases.tenures, g.lease.tenure)
	n.call(g.lease.tenure, asking, request)
	return false
}

func (n *Node) attemptEpoch(g *goal) crdt.Epoch {
	if t := g.lease.tenure; t != nil {
		return t.epoch
	}
	return n.nextEpoch()
}

// endLease tells the anchor that an attempt is over, and of any proof.
func (n *Node) endLease(attempt *job, outcome AttemptOutcome, proof *crdt.Record) {
	switch t := attempt.goal.lease.tenure; {
	case t == nil:
	case proof != nil:
		n.call(t, closing, anchor.Request{Op: anchor.Submit, Candidate: &proof.ID})
	case outcome == Found:
		n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "refuted"})
	case t.outlasted:
		n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "ran out of time"})
	case attempt.cancelled: // which says nothing of the goal
		n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "stopped", Unused: true})
	case outcome == NotFound:
		n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "found no proof"})
	default:
		n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "could not run", Unused: true})
	}
}

// call makes request the tenure's next, in place of any that is unanswered.
func (n *Node) call(t *tenure, next tenurePhase, request anchor.Request) {
	n.leases.calls++
	request.ID = anchor.RequestID(n.config.Signer.Incarnation())<<32 | anchor.RequestID(n.leases.calls)
	request.Task, request.Owner, request.Epoch = t.goal.Task, n.config.Agent, t.epoch
	t.phase, t.request = next, request
	n.sendCall(t)
}

func (n *Node) sendCall(t *tenure) {
	t.inFlight, t.sentAt = true, n.now
	if t.phase == asking {
		t.request.Known, t.request.Term = n.KnownLease(t.request.Task), n.KnownTerm()
	}
	n.out.Leases.Calls = append(n.out.Leases.Calls, t.request)
}

// keepLeases renews our leases, and fences attempts that have lost theirs.
func (n *Node) keepLeases() {
	back := max(0, n.leases.stepped-n.now)
	n.leases.stepped = n.now
	for _, t := range n.leases.tenures {
		if back > 0 { // our clock was set back, by at least this much
			t.expires, t.sentAt, t.renewAt, t.retryAt = t.expires-back, t.sentAt-back, n.now, n.now
		}
		if t.phase == holding {
			n.keepHolding(t)
		}
		if t.request.Op != "" && !t.inFlight && n.due(t.retryAt) {
			n.sendCall(t)
		}
	}
	n.feedLedger()
}

func (n *Node) keepHolding(t *tenure) {
	g := t.goal
	lapsed := t.expires <= n.now
	switch {
	case g.attempt == nil && (lapsed || !t.wanted()):
		n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "never started", Unused: true})
		n.release(g)
		n.markStale(g)
		n.wakeAt(n.now)
	case lapsed && t.final && !g.attempt.cancelled && n.limits.workers > 0 && n.now.Sub(t.expires) < oversleep:
		t.outlasted = true
		n.fence(g, "its hard deadline passed")
	case lapsed:
		n.fence(g, "its lease could not be renewed in time")
	case t.request.Op == "" && n.due(t.renewAt):
		renewal := anchor.Request{Op: anchor.Renew}
		if g.attempt != nil && n.limits.workers > 0 {
			renewal.Note = "running within its budget"
		}
		n.call(t, holding, renewal)
		fallthrough
	default:
		n.wakeAt(t.expires)
	}
}

func (e Answered) apply(n *Node) {
	i := slices.IndexFunc(n.leases.tenures, func(t *tenure) bool { return t.inFlight && t.request.ID == e.ID })
	if i < 0 {
		return
	}
	t, answer := n.leases.tenures[i], e.Answer
	t.inFlight = false
	if answer.Refusal.TryAnother() {
		t.retryAt = n.now.Add(min(firstCallRest<<min(t.failures, 8), lastCallRest))
		t.failures, t.waitable = t.failures+1, answer.Refusal == anchor.NotReady
		n.setOutage(answer)
		return
	}
	request := t.request
	t.request, t.failures = anchor.Request{}, 0
	n.setOutage(nil)
	n.markStale(t.goal)
	switch granted := answer.Refusal == "" && answer.Lease != nil; {
	case request.Op == anchor.Renew:
		n.renewed(t, answer, granted)
	case request.Op == anchor.Acquire && granted:
		t.epoch, t.goal.lease.refusal, t.goal.lease.until = answer.Lease.Epoch, nil, never
		if t.wanted() {
			n.call(t, acknowledging, anchor.Request{Op: anchor.Renew})
		} else {
			n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "never started", Unused: true})
		}
	case t.phase == asking && n.closeLeftover(t, answer):
	default:
		n.endTenure(t, request.Op, answer)
	}
}

func (n *Node) renewed(t *tenure, answer *anchor.Answer, granted bool) {
	if !granted {
		n.fence(t.goal, answer.Reason)
		t.phase, t.expires = holding, n.now // keepHolding or endLease closes it
		return
	}
	left := answer.Lease.Remaining
	t.final = answer.Lease.Expires == answer.Lease.Deadline
	t.phase, t.expires, t.renewAt = holding, t.sentAt.Add(left), n.now.Add(max(left/3, time.Second))
}

// closeLeftover ends an attempt that an earlier process with our key left in the
// way. One that is still active is left to lapse first: a copy of this node may be running it.
func (n *Node) closeLeftover(t *tenure, answer *anchor.Answer) bool {
	for _, holder := range answer.Holders {
		if answer.Refusal != anchor.Held || holder.Owner != n.self.key || holder.Name != n.config.Agent || holder.Profile != crdt.Agent {
			continue
		}
		if slices.ContainsFunc(n.leases.tenures, func(other *tenure) bool { return other != t && other.epoch == holder.Epoch }) {
			continue // this process has it, for another hole of the declaration
		}
		t.epoch = holder.Epoch
		for offer := range crdt.About[crdt.Candidate](n.records.view, holder.Task) {
			if offer.Author == n.self.key && offer.Body.Epoch == holder.Epoch {
				n.call(t, closing, anchor.Request{Op: anchor.Submit, Candidate: &offer.ID})
				return true
			}
		}
		if holder.Phase == anchor.Revoked {
			n.call(t, closing, anchor.Request{Op: anchor.Release, Note: "its process ended"})
			return true
		}
	}
	return false
}

func (n *Node) endTenure(t *tenure, last anchor.Op, answer *anchor.Answer) {
	g := t.goal
	g.lease.tenure = nil
	n.leases.tenures = slices.DeleteFunc(n.leases.tenures, func(other *tenure) bool { return other == t })
	switch {
	case last == anchor.Release:
	case answer.Refusal == "":
		// If the receipt does not come, asking again has it announced again.
		n.putOff(g, &anchor.Answer{Reason: "the receipt for " + string(g.Task) + " is on its way"})
	case last == anchor.Submit:
		n.notify(NoticeFenced, g.Task, answer.Reason)
	default:
		n.putOff(g, answer)
	}
}

// setOutage notes that no anchor decides calls, or with nil that one does.
func (n *Node) setOutage(answer *anchor.Answer) {
	changed := (answer == nil) != (n.leases.outage == nil)
	if n.leases.outage = answer; !changed {
		return
	}
	if answer != nil {
		n.notify(NoticeWaiting, "", "strict goals wait: "+answer.Reason)
	}
	for _, g := range n.orderedGoals() {
		if g.lease.strict {
			n.markStale(g)
		}
	}
}

// closingLeases keeps a node that is leaving until its slots are free for others.
func (n *Node) closingLeases() bool { return len(n.leases.tenures) > 0 && n.leases.outage == nil }
