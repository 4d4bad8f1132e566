package leases

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/step"
)

// phase is how far this node has come with one lease.
type phase uint8

const (
	asking        phase = iota
	acknowledging       // work starts only afterwards, so an unacknowledged grant costs nothing
	holding
	closing // with a release or a result
)

// lease is one that this node has, or is asking for or ending. It lasts until its last request
// is decided, however long the anchor is away, and so also tells when the anchor is back.
type lease struct {
	goal  *goals.Goal
	phase phase
	epoch crdt.Epoch
	// By our clock, counted from when we sent the request: so we stop no later
	// than the anchor expects, however late its answer came.
	expires, renewAt crdt.Time
	final            bool // expires is the hard deadline
	outlasted        bool // the attempt was at work until then
	handedOver       bool // to an agent

	request         anchor.Request // its Op is empty between renewals
	inFlight        bool
	sentAt, retryAt crdt.Time
	failures        int
	passing         bool // the last failure will pass by itself
}

func (l *lease) wanted() bool {
	return !l.goal.Gone && (l.goal.Claimed || l.goal.Hold != crdt.ForLane) && l.goal.Strict
}

func (c *Client) leaseOn(g *goals.Goal) *lease {
	if at := slices.IndexFunc(c.leases, func(l *lease) bool { return l.goal == g }); at >= 0 {
		return c.leases[at]
	}
	return nil
}

// Has reports whether we have a lease on the goal, in any phase.
func (c *Client) Has(g *goals.Goal) bool { return c.leaseOn(g) != nil }

// Holds reports whether we have a lease on the goal under which work may go on.
func (c *Client) Holds(g *goals.Goal) bool {
	l := c.leaseOn(g)
	return l != nil && l.phase == holding && l.expires > c.env.Now
}

// HandOver notes that an agent now works under the goal's lease, if it has one.
func (c *Client) HandOver(g *goals.Goal) {
	if l := c.leaseOn(g); l != nil {
		l.handedOver = true
	}
}

// Acquire returns true if an attempt at a claimed goal may start now. If a lease is lacking, it asks for one.
func (c *Client) Acquire(g *goals.Goal, lane *lanes.Config) bool {
	if l := c.leaseOn(g); l != nil || !g.Strict {
		return l == nil || c.Holds(g)
	}
	request := anchor.Request{
		Op: anchor.Acquire, Profile: crdt.Agent, Binding: new(g.Binding), Note: lane.Name,
		TTL: max(time.Minute, 3*lane.ClaimLife), Deadline: max(time.Minute, lane.ClaimLimit, 2*lane.Budget),
	}
	if late, finding := c.offers.Evidence(g); finding == crdt.Proved {
		request.Op, request.Candidate = anchor.Salvage, &late.ID
	}
	l := &lease{goal: g}
	c.leases = append(c.leases, l)
	c.call(l, asking, request)
	return false
}

// NextEpoch returns the epoch for an attempt at a goal: its lease's, or else a new one of our own.
func (c *Client) NextEpoch(g *goals.Goal) crdt.Epoch {
	if l := c.leaseOn(g); l != nil {
		return l.epoch
	}
	return c.claims.NextEpoch()
}

// End tells the anchor that an attempt is over, and of the record of what it found, if anything.
func (c *Client) End(attempt *jobs.Job, outcome step.AttemptOutcome, found *crdt.Record) {
	switch l := c.leaseOn(attempt.Target); {
	case l == nil:
	case found != nil && found.Kind == crdt.KindCandidate:
		c.call(l, closing, anchor.Request{Op: anchor.Submit, Candidate: &found.ID})
	case outcome == step.Found:
		c.release(l, "refuted", false)
	case l.outlasted:
		c.release(l, "ran out of time", false)
	case attempt.Cancelled: // which says nothing of the goal
		c.release(l, "stopped", true)
	case outcome == step.NotFound:
		c.release(l, "found no proof", false)
	default:
		c.release(l, "could not run", true)
	}
}

func (c *Client) release(l *lease, note string, unused bool) {
	c.call(l, closing, anchor.Request{Op: anchor.Release, Note: note, Unused: unused})
}

// call makes request the lease's next, in place of any that is unanswered.
func (c *Client) call(l *lease, next phase, request anchor.Request) {
	c.calls++
	request.ID = anchor.RequestID(c.env.Signer.Incarnation())<<32 | anchor.RequestID(c.calls)
	request.Task, request.Owner, request.Epoch = l.goal.Task, c.env.Agent, l.epoch
	l.phase, l.request = next, request
	c.send(l)
}

func (c *Client) send(l *lease) {
	l.inFlight, l.sentAt = true, c.env.Now
	if l.phase == asking {
		l.request.Known, l.request.Term = c.KnownEpoch(l.request.Task), c.anchors.Term
	}
	c.env.Out.Leases.Calls = append(c.env.Out.Leases.Calls, l.request)
}

// Renew renews our leases, repeats unanswered calls, and fences attempts that have lost their lease.
func (c *Client) Renew() {
	now := c.env.Now
	back := max(0, c.stepped-now)
	c.stepped = now
	for _, l := range c.leases {
		if back > 0 { // our clock was set back, by at least this much
			l.expires, l.sentAt, l.renewAt, l.retryAt = l.expires-back, l.sentAt-back, now, now
		}
		if l.phase == holding {
			c.keep(l)
		}
		if l.request.Op != "" && !l.inFlight && c.env.Await(l.retryAt) {
			c.send(l)
		}
	}
}

func (c *Client) keep(l *lease) {
	const oversleep = 10 * time.Second // a node that is later than this for a lease's end has slept
	g, now := l.goal, c.env.Now
	attempt, lapsed, running := c.jobs.AttemptAt(g), l.expires <= now, c.jobs.Allowed > 0
	switch {
	case l.handedOver && (lapsed || !l.wanted()):
		c.release(l, "its agent stopped", false)
		c.goals.MarkStale(g)
		c.env.WakeAt(now)
	case attempt == nil && (lapsed || !l.wanted()):
		c.release(l, "never started", true)
		c.claims.Release(g)
		c.goals.MarkStale(g)
		c.env.WakeAt(now)
	case lapsed && l.final && !attempt.Cancelled && running && now.Sub(l.expires) < oversleep:
		l.outlasted = true
		c.claims.Fence(g, "its hard deadline passed")
	case lapsed:
		c.claims.Fence(g, "its lease could not be renewed in time")
	case l.request.Op == "" && c.env.Await(l.renewAt):
		renewal := anchor.Request{Op: anchor.Renew}
		if attempt != nil && running || l.handedOver {
			renewal.Note = "running within its budget"
		}
		c.call(l, holding, renewal)
		fallthrough
	default:
		c.env.WakeAt(l.expires)
	}
}

// Answer takes the anchor's answer to a call.
func (c *Client) Answer(id anchor.RequestID, answer *anchor.Answer) {
	const firstRetry, lastRetry = 500 * time.Millisecond, 15 * time.Second
	at := slices.IndexFunc(c.leases, func(l *lease) bool { return l.inFlight && l.request.ID == id })
	if at < 0 {
		return
	}
	l, now := c.leases[at], c.env.Now
	l.inFlight = false
	if answer.Refusal.TryAnother() {
		l.retryAt = now.Add(min(firstRetry<<min(l.failures, 8), lastRetry))
		l.failures, l.passing = l.failures+1, answer.Refusal == anchor.NotReady
		c.setOutage(answer)
		return
	}
	op, g := l.request.Op, l.goal
	l.request, l.failures = anchor.Request{}, 0
	c.setOutage(nil)
	c.goals.MarkStale(g)
	switch granted := answer.Refusal == "" && answer.Lease != nil; {
	case op == anchor.Renew && granted:
		left := answer.Lease.Remaining
		l.final = answer.Lease.Expires == answer.Lease.Deadline
		l.phase, l.expires, l.renewAt = holding, l.sentAt.Add(left), now.Add(max(left/3, time.Second))
	case op == anchor.Renew:
		c.claims.Fence(g, answer.Reason)
		l.phase, l.expires = holding, now // keep or End closes it
	case op == anchor.Acquire && granted:
		l.epoch, c.refusals[g] = answer.Lease.Epoch, refusal{delay: c.refusals[g].delay}
		if l.wanted() {
			c.call(l, acknowledging, anchor.Request{Op: anchor.Renew})
		} else {
			c.release(l, "never started", true)
		}
	case l.phase == asking && c.closeLeftover(l, answer):
	default:
		c.remove(l, op, answer)
	}
}

// closeLeftover ends an attempt that an earlier process with our key left in the way, and returns whether
// there was one. One that is still active is left to lapse first: a copy of this node may be running it.
func (c *Client) closeLeftover(l *lease, answer *anchor.Answer) bool {
	for _, holder := range answer.Holders {
		if answer.Refusal != anchor.Held || holder.Owner != c.env.Key || holder.Name != c.env.Agent || holder.Profile != crdt.Agent {
			continue
		}
		if slices.ContainsFunc(c.leases, func(other *lease) bool { return other != l && other.epoch == holder.Epoch }) {
			continue // this process has it, for another hole of the declaration
		}
		l.epoch = holder.Epoch
		for offer := range crdt.About[crdt.Candidate](c.store.View, holder.Task) {
			if offer.Author == c.env.Key && offer.Body.Epoch == holder.Epoch {
				c.call(l, closing, anchor.Request{Op: anchor.Submit, Candidate: &offer.ID})
				return true
			}
		}
		if holder.Phase == anchor.Revoked {
			c.release(l, "its process ended", false)
			return true
		}
	}
	return false
}

// remove drops a lease whose last request has been answered.
func (c *Client) remove(l *lease, last anchor.Op, answer *anchor.Answer) {
	g := l.goal
	c.leases = slices.DeleteFunc(c.leases, func(other *lease) bool { return other == l })
	switch {
	case last == anchor.Release:
	case answer.Refusal == "": // if the receipt does not come, asking again has it announced again
		c.putOff(g, &anchor.Answer{Reason: "the receipt for " + string(g.Task) + " is on its way"})
	case last == anchor.Submit:
		c.goals.Notify(step.NoticeFenced, g.Task, "", answer.Reason)
	default:
		c.putOff(g, answer)
	}
	c.Forget(g)
}

// setOutage notes that no anchor decides calls, or with nil that one does.
func (c *Client) setOutage(answer *anchor.Answer) {
	changed := (answer == nil) != (c.outage == nil)
	c.outage = answer
	if !changed {
		return
	}
	if answer != nil {
		c.goals.Notify(step.NoticeWaiting, "", "", "strict goals wait: "+answer.Reason)
	}
	for _, g := range c.goals.Ordered() {
		if g.Strict {
			c.goals.MarkStale(g)
		}
	}
}
