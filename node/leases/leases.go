// Package leases is the node's side of the anchor protocol. The Client takes, renews and ends
// the leases that strict goals need, and on an anchor the Feed tells the ledger of the goals.
package leases

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/claims"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/offers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/trust"
	"github.com/qedmesh/qedmesh/node/waits"
)

// Client is this node's dealings with its anchors.
type Client struct {
	env     *step.Env
	goals   *goals.Table
	anchors *trust.Anchors
	store   *records.Store
	jobs    *jobs.Table
	waits   *waits.Timer
	offers  *offers.Resolver
	claims  *claims.Table

	leases   []*lease
	refusals map[*goals.Goal]refusal
	calls    uint32
	stepped  crdt.Time
	outage   *anchor.Answer // the last answer, while no anchor decides our calls
}

// refusal is why the anchor last denied us a goal, and when to ask again.
type refusal struct {
	answer *anchor.Answer // nil once a lease is granted
	delay  time.Duration
	until  crdt.Time
}

// NewClient returns a client with no leases.
func NewClient(env *step.Env, table *goals.Table, anchors *trust.Anchors, store *records.Store, running *jobs.Table, timer *waits.Timer, resolver *offers.Resolver, claimed *claims.Table) *Client {
	return &Client{env: env, goals: table, anchors: anchors, store: store, jobs: running, waits: timer, offers: resolver, claims: claimed, refusals: map[*goals.Goal]refusal{}}
}

// Review sets whether a goal is strict. A secret one never is, since the anchor must not hear of it.
func (c *Client) Review(g *goals.Goal) {
	g.Strict = !c.goals.Secret(g) && slices.ContainsFunc(c.anchors.Strict, func(p anchor.Patterns) bool { return p.Match(g.Task) })
	if g.Strict && g.Attempting && !c.Has(g) {
		c.claims.Fence(g, "the goal has become strict, and the attempt has no lease")
	}
	g.LeasedUntil = 0
	for _, live := range c.Live(g.Task) {
		g.LeasedUntil = max(g.LeasedUntil, live.Deadline)
	}
}

// Wait returns the wait for a goal that the anchor has refused us, or whose late proof may yet be salvaged.
func (c *Client) Wait(g *goals.Goal) goals.Wait {
	atWork := func(holder anchor.Status) bool { return holder.Profile == crdt.Agent && holder.Phase.Writes() }
	switch l, refused := c.leaseOn(g), c.refusals[g]; {
	case c.anchors.Serving(), l != nil && l.phase == closing:
		return goals.Wait{Readiness: goals.AwaitsLease}
	case !g.Strict, l != nil && l.phase == holding:
		return goals.Wait{}
	case c.outage != nil:
		return goals.Wait{Readiness: goals.AwaitsLease}
	case refused.until > c.env.Now && slices.ContainsFunc(refused.answer.Holders, atWork):
		return goals.Wait{Readiness: goals.PeerClaimed, Until: refused.until}
	case refused.until > c.env.Now:
		return goals.Wait{Readiness: goals.AwaitsLease, Until: refused.until}
	}
	if late, finding := c.offers.Evidence(g); late != nil && finding != crdt.Proved {
		return c.waits.For(g, goals.PeersOffer, late.Author, math.MaxInt64)
	}
	return goals.Wait{}
}

// putOff leaves a goal alone after an answer: for two seconds, then twice as long
// each time up to half an hour, or until the anchor announces a change.
func (c *Client) putOff(g *goals.Goal, answer *anchor.Answer) {
	last := c.refusals[g]
	if answer.Refusal != "" && (last.answer == nil || last.answer.Refusal != answer.Refusal) {
		c.goals.Notify(step.NoticeWaiting, g.Task, "", answer.Reason)
	}
	delay := min(max(2*last.delay, 2*time.Second), 30*time.Minute)
	c.refusals[g] = refusal{answer, delay, c.env.Now.Add(min(delay, cmp.Or(max(answer.Retry, 0), delay)))}
	c.goals.MarkStale(g)
}

// AskAgain ends the delay of goals, since what the anchor refused may have changed.
func (c *Client) AskAgain(these ...*goals.Goal) {
	for _, g := range these {
		if refused, ok := c.refusals[g]; ok {
			c.refusals[g] = refusal{answer: refused.answer}
		}
		c.goals.MarkStale(g)
	}
}

// Forget drops what is remembered of a goal that is gone, once it has no lease.
func (c *Client) Forget(g *goals.Goal) {
	if g.Gone && !c.Has(g) {
		delete(c.refusals, g)
	}
}

// ResetTimers ends every goal's delay, after the clock was set back.
func (c *Client) ResetTimers() {
	for g, refused := range c.refusals {
		c.refusals[g] = refusal{answer: refused.answer, delay: refused.delay}
	}
}

// Observe takes note of a record that is about to be added to the store, if it is an anchor's.
func (c *Client) Observe(record *crdt.Record) {
	if !c.anchors.Has(record.Author) {
		return
	}
	c.anchors.Observe(record)
	switch body := record.Body.(type) {
	case crdt.Grant:
		for _, granted := range body.Leases { // a lease covers every hole of its declaration
			declaration := granted.Subject.Task.Declaration()
			covered := append([]*goals.Goal{c.goals.ByTask[declaration]}, c.goals.Inner[declaration]...)
			c.goals.MarkStale(covered...)
			if granted.State != crdt.LeaseActive {
				c.AskAgain(covered...)
			}
		}
	case crdt.Receipt:
		g, proof := c.goals.ByTask[body.Task], c.store.Get(body.Candidate)
		if g == nil || proof == nil || proof.Author != c.env.Key || c.offers.HasReceipt(g, proof.ID) {
			return
		}
		if found, _ := proof.Body.(crdt.Candidate); found.Subject == g.Subject && c.store.Finding(g, proof.ID) == crdt.Proved {
			c.goals.Notify(step.NoticeProved, g.Task, "", "")
		}
	}
}

// OwnReceipt returns our record of body, if that is a receipt that we have signed before.
func (c *Client) OwnReceipt(body crdt.Body) *crdt.Record {
	receipt, isReceipt := body.(crdt.Receipt)
	for known := range crdt.About[crdt.Receipt](c.store.View, receipt.Task) {
		if isReceipt && known.Author == c.env.Key && known.Body == receipt {
			return known.Record
		}
	}
	return nil
}

// Live returns the leases on a task's declaration that, as far as the mesh has heard,
// occupy a slot, each as it was last announced.
func (c *Client) Live(task crdt.Task) (live []crdt.Lease) {
	if len(c.anchors.Keys) == 0 {
		return nil
	}
	var heard []crdt.Lease
	for _, declaration := range append([]crdt.Task{task.Declaration()}, task.Enclosing()...) {
		for grant := range crdt.About[crdt.Grant](c.store.View, declaration) {
			for _, granted := range grant.Body.Leases {
				if granted.Subject.Task.Declaration() == declaration && c.anchors.Has(grant.Author) {
					heard = append(heard, granted)
				}
			}
		}
	}
	for _, one := range heard {
		ends := func(other crdt.Lease) bool {
			succeeds := other.Subject.Task == one.Subject.Task && other.Slot == one.Slot && other.Epoch > one.Epoch
			return succeeds || other.Epoch == one.Epoch && other.State == crdt.LeaseEnded
		}
		if one.Deadline <= c.env.Now || slices.ContainsFunc(heard, ends) {
			continue
		}
		if at := slices.IndexFunc(live, func(other crdt.Lease) bool { return other.Epoch == one.Epoch }); at >= 0 {
			live[at] = one
		} else {
			live = append(live, one)
		}
	}
	return live
}

// KnownEpoch returns the highest epoch among the Live leases, or zero. A lease on the very
// goal goes first, since an older anchor grants each hole apart.
func (c *Client) KnownEpoch(task crdt.Task) crdt.Epoch {
	var onGoal, onDeclaration crdt.Epoch
	for _, live := range c.Live(task) {
		onDeclaration = max(onDeclaration, live.Epoch)
		if live.Subject.Task == task {
			onGoal = max(onGoal, live.Epoch)
		}
	}
	return cmp.Or(onGoal, onDeclaration)
}

// Pending reports whether the anchor is about to answer, or to send a receipt.
// It does not count a wait for a person, nor for an anchor that is down.
func (c *Client) Pending() bool {
	const tries = 4 // unanswered ones that an idle node sits through
	if slices.ContainsFunc(c.leases, func(l *lease) bool { return l.failures < tries || l.passing }) {
		return true
	}
	for g, refused := range c.refusals {
		if !g.Gone && g.Readiness == goals.AwaitsLease && c.outage == nil && refused.answer != nil && refused.answer.Refusal == "" {
			return true
		}
	}
	return false
}

// Closing reports whether we still occupy a slot that an anchor could free for others.
func (c *Client) Closing() bool { return len(c.leases) > 0 && c.outage == nil }

// Reason says why a goal waits for a lease, or who has it.
func (c *Client) Reason(g *goals.Goal) string {
	switch {
	case !g.Strict || g.Readiness == goals.HasProof:
		return ""
	case g.Readiness == goals.AwaitsLease && c.outage != nil:
		return c.outage.Reason
	case c.refusals[g].until > c.env.Now:
		return c.refusals[g].answer.Reason
	}
	if live := c.Live(g.Task); len(live) > 0 {
		return fmt.Sprintf("leased to %q (%s, key %s)", live[0].Name, live[0].Profile, live[0].Owner.Short())
	}
	return ""
}

// Reasons says why strict goals wait, for the first few of them.
func (c *Client) Reasons() (reasons []string) {
	const listed = 3
	switch tally := &c.goals.Tally; {
	case tally.Count(goals.AwaitsLease, goals.PeerClaimed) == 0 || c.anchors.Serving() || len(c.anchors.Strict) == 0:
		return nil
	case c.outage != nil:
		return []string{fmt.Sprintf("strict goals wait (%d): %s", tally.Count(goals.AwaitsLease), c.outage.Reason)}
	}
	for _, g := range c.goals.Ordered() {
		if (g.Readiness == goals.AwaitsLease || g.Readiness == goals.PeerClaimed) && c.refusals[g].until > c.env.Now {
			reasons = append(reasons, "a strict goal waits: "+c.refusals[g].answer.Reason)
		}
	}
	if more := len(reasons) - listed; more > 0 {
		return append(reasons[:listed], fmt.Sprintf("%d more strict goals wait; `qedmesh goals` says why", more))
	}
	return reasons
}
