package node

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// This file says when a strict goal may be worked on, and why it waits.
// lease_tenure.go takes and keeps leases, lease_trust.go knows the anchors and
// their receipts, and lease_serve.go feeds the ledger of a node that is an anchor.

// Leasing is what a node is told of anchors. As an event it replaces the last.
type Leasing struct {
	// Anchors are the trusted keys, in the order in which to ask them.
	Anchors []crdt.Key
	// Strict are the repository's strict goals. An anchor's charter may add more.
	Strict anchor.Patterns
	// Presumed are strict too, by an invite's word, until the node has a charter.
	Presumed anchor.Patterns
	// Serving says that this node is an anchor: it checks proofs, and attempts none.
	Serving bool
}

// LeaseEffects is what a step asks of the anchor.
type LeaseEffects struct {
	// Calls go to [Node.Anchors]. The driver answers each with exactly one Answered.
	Calls []anchor.Request

	// Rotations are the changes of key that led to those anchors, whenever they are worked out anew.
	Rotations []Rotation

	// The rest is for this node's own ledger, if it is an anchor.
	Heard    []*crdt.Record
	Goals    []anchor.Goal
	PoolRead bool // valid if Goals is not nil
}

// Rotation is an anchor's change of key.
type Rotation struct{ Retired, Successor crdt.Key }

// Answered ends a call on the anchor. If none was reached, it is anchor.Unavailable.
type Answered struct {
	ID     anchor.RequestID
	Answer *anchor.Answer
}

// NoticeWaiting says that a strict goal has no lease, and why.
const NoticeWaiting NoticeKind = "waiting"

const (
	// A refused goal is asked for again after firstRefusalRest, then twice as
	// long each time, or at once when the anchor announces a change.
	firstRefusalRest = 2 * time.Second
	lastRefusalRest  = 30 * time.Minute
)

type leasing struct {
	trust   trust
	serving serving
	holes   innerHoles
	tenures []*tenure
	calls   uint32
	stepped crdt.Time
	// outage is the last answer while no anchor decides our calls.
	outage *anchor.Answer
}

// goalLease is a goal's standing with the anchor.
type goalLease struct {
	strict   bool
	listed   bool // the node's own ledger has heard of the goal
	indexed  bool // among the node's innerHoles
	tenure   *tenure
	refusal  *anchor.Answer // the last, until a lease is granted
	rest     time.Duration
	until    crdt.Time
	standing *standing
}

// reviewLease starts a goal's review.
func (n *Node) reviewLease(g *goal) {
	n.leases.holes.add(g)
	// An open mesh's anchor must not hear of a goal that is not upstream.
	g.lease.strict = !n.secret(g) && slices.ContainsFunc(n.leases.trust.strict, func(p anchor.Patterns) bool { return p.Match(g.Task) })
	if g.lease.strict && g.attempt != nil && g.lease.tenure == nil {
		n.fence(g, "the goal has become strict, and the attempt has no lease")
	}
	n.tellLedger(g.Task)
}

// holdIfUnleased keeps us off a strict goal that the anchor has refused us. Such
// a goal ignores claims: the anchor knows how many may work on it at once.
func (n *Node) holdIfUnleased(g *goal) (hold, crdt.Time) {
	lease := &g.lease
	switch {
	case n.config.Leasing.Serving:
		return unleased, never
	case lease.tenure != nil && lease.tenure.phase == closing:
		return unleased, never
	case !lease.strict || lease.tenure != nil && lease.tenure.phase == holding:
		return free, never
	case n.leases.outage != nil:
		return unleased, never
	case lease.until > n.now && slices.ContainsFunc(lease.refusal.Holders, atWork):
		return peerClaimed, lease.until
	case lease.until > n.now:
		return unleased, lease.until
	}
	if late, found := n.evidence(g); found && n.trials.of(late).finding(g) != crdt.Proved {
		if until := n.waitFor(g, forCandidate, late.Author, math.MaxInt64); until != never {
			return offered, until
		}
	}
	return free, never
}

func atWork(holder anchor.Status) bool { return holder.Profile == crdt.Agent && holder.Phase.Writes() }

// putOff leaves a goal alone for a while, for the reason in answer.
func (n *Node) putOff(g *goal, answer *anchor.Answer) {
	lease := &g.lease
	if answer.Refusal != "" && (lease.refusal == nil || lease.refusal.Refusal != answer.Refusal) {
		n.notify(NoticeWaiting, g.Task, answer.Reason)
	}
	lease.refusal, lease.rest = answer, min(max(2*lease.rest, firstRefusalRest), lastRefusalRest)
	lease.until = n.now.Add(min(lease.rest, cmp.Or(max(answer.Retry, 0), lease.rest)))
	n.markStale(g)
}

// askAgain ends a goal's rest, since what the anchor refused may have changed.
func (n *Node) askAgain(g *goal) {
	if g != nil {
		g.lease.until, g.lease.rest = never, 0
		n.markStale(g)
	}
}

// awaitsLeases keeps an idle node running while the anchor is about to answer.
// It does not wait for a person, nor for an anchor that is down.
func (n *Node) awaitsLeases() bool {
	if slices.ContainsFunc(n.leases.tenures, (*tenure).hopeful) {
		return true
	}
	if n.goals.held[unleased] == 0 {
		return false
	}
	return slices.ContainsFunc(n.orderedGoals(), func(g *goal) bool {
		return g.hold == unleased && n.leases.outage == nil && g.lease.refusal != nil && g.lease.refusal.Refusal == ""
	})
}

// leaseReason says why a goal waits for a lease, or who has it.
func (n *Node) leaseReason(g *goal) string {
	switch {
	case !g.lease.strict || g.hold == solved:
		return ""
	case g.hold == unleased && n.leases.outage != nil:
		return n.leases.outage.Reason
	case g.lease.until > n.now:
		return g.lease.refusal.Reason
	}
	if lease, found := n.leaseOn(g); found {
		return fmt.Sprintf("leased to %q (%s, key %s)", lease.Name, lease.Profile, lease.Owner.Short())
	}
	return ""
}

func (n *Node) leaseReasons() []string {
	if n.goals.held[unleased]+n.goals.held[peerClaimed] == 0 || n.config.Leasing.Serving || len(n.leases.trust.strict) == 0 {
		return nil
	}
	if outage := n.leases.outage; outage != nil {
		return []string{fmt.Sprintf("strict goals wait (%d): %s", n.goals.held[unleased], outage.Reason)}
	}
	const listed = 3
	var reasons []string
	for _, g := range n.orderedGoals() {
		if g.lease.until > n.now && (g.hold == unleased || g.hold == peerClaimed) {
			reasons = append(reasons, "a strict goal waits: "+g.lease.refusal.Reason)
		}
	}
	if more := len(reasons) - listed; more > 0 {
		return append(reasons[:listed], fmt.Sprintf("%d more strict goals wait; `qedmesh goals` says why", more))
	}
	return reasons
}
