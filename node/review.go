package node

import (
	"cmp"
	"math"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/crdt"
)

// hold is what keeps this node from attempting a goal.
type hold uint8

const (
	unreviewed  hold = iota
	free             // nothing
	blocked          // another hole, or it cannot be filled
	unselected       // the user has left it out
	solved           // we accept a candidate
	refuted          // we accept a refutation
	divided          // its parts are being worked on
	proposed         // a pull request is open for it
	failedHere       // we have tried every lane that is worth trying
	setAside         // our attempts keep breaking down
	resting          // our last attempt broke down, or a local process has it
	offered          // a peer's candidate awaits our judge
	peerClaimed      // a peer is at work on it
	deferred         // a peer has failed at it
	unserved         // the lane that takes it next is resting
	unleased         // it is strict, and the anchor has not admitted us
	holdCount
)

// holdRules each name a hold that applies to a goal, and until when. They
// return free if theirs does not. The first that applies counts.
var holdRules = []func(*Node, *goal) (hold, crdt.Time){
	(*Node).holdIfSettled,
	(*Node).holdIfDivided,
	(*Node).holdIfExhausted,
	(*Node).holdIfResting,
	(*Node).holdIfClaimed,
	(*Node).holdIfOffered,
	(*Node).holdIfUnserved,
	(*Node).holdIfUnleased,
}

// never is the end of a hold that only an event can lift.
const never crdt.Time = 0

// markStale has the goal reviewed before this step ends.
func (n *Node) markStale(g *goal) {
	if g != nil && !g.stale {
		g.stale = true
		n.goals.stale = append(n.goals.stale, g)
	}
}

// reviewGoals reviews each goal that an event touched or whose wait is over.
// All other rules read what the review found, so a step costs only what changed.
func (n *Node) reviewGoals() {
	reviews := n.goals.reviews
	for g, ok := reviews.Min(); ok && g.reviewAt <= n.now; g, ok = reviews.Min() {
		n.unschedule(g)
		n.markStale(g)
	}
	for i := 0; i < len(n.goals.stale); i++ { // a review may mark more
		g := n.goals.stale[i]
		g.stale = false
		if !g.gone {
			n.review(g)
		}
	}
	n.goals.stale = nil
	if next, ok := reviews.Min(); ok {
		n.wakeAt(next.reviewAt)
	}
}

// review works out what has been found of a goal, and then whether we may attempt it.
func (n *Node) review(g *goal) {
	n.shareWithheld(g)
	n.reviewLease(g)
	n.reviewOffers(g)
	n.noticeDisputes(g)
	n.reviewSubmission(g)
	n.noteResult(g)

	g.patience.endWait(n.now)
	n.goals.held[g.hold]--
	g.hold = n.holdOn(g)
	n.goals.held[g.hold]++
	n.goals.census.update(g)

	n.obeyHold(g)
	g.recount()
	n.markStale(g.parent)
}

// obeyHold gives up whatever claim or attempt the goal's hold rules out.
func (n *Node) obeyHold(g *goal) {
	switch g.hold {
	case free:
		if g.batch != nil && g.batch.lane != g.route.lane {
			n.abandon(g)
		}
	case blocked, unselected, solved, refuted, peerClaimed, deferred, unleased:
		n.abandon(g)
	case unserved:
		if g.attempt == nil { // one that is under way may yet get its answer
			n.claims.shrunk = n.claims.shrunk || g.batch != nil
			n.release(g)
		}
	default: // too slight to stop an attempt that is under way
		if g.attempt == nil {
			n.release(g)
		}
	}
}

func (n *Node) holdOn(g *goal) hold {
	for _, rule := range holdRules {
		if found, until := rule(n, g); found != free {
			n.reviewAt(g, until)
			return found
		}
	}
	return free
}

func (n *Node) holdIfSettled(g *goal) (hold, crdt.Time) {
	switch {
	case g.leader != nil:
		return solved, never
	case g.refutation != nil:
		return refuted, never
	case n.blocked(g):
		return blocked, never
	case g.Unselected:
		return unselected, never
	case n.proposed(g.Task):
		return proposed, never
	}
	return free, never
}

func (n *Node) holdIfResting(g *goal) (hold, crdt.Time) {
	switch {
	case g.rest.until <= n.now:
		return free, never
	case g.rest.exhausted():
		return setAside, g.rest.until
	}
	return resting, g.rest.until
}

func (n *Node) holdIfOffered(g *goal) (hold, crdt.Time) {
	for offer := range n.undecided(g) {
		trial := n.trials.of(offer)
		if trial.finding(g).Rejected() || trial.rest.exhausted() {
			continue
		}
		if until := n.waitFor(g, forCandidate, offer.Author, math.MaxInt64); until != never {
			return offered, until
		}
	}
	return free, never
}

// reviewAt has the goal reviewed again no later than at.
func (n *Node) reviewAt(g *goal, at crdt.Time) {
	if at != never && (g.reviewAt == never || at < g.reviewAt) {
		n.unschedule(g)
		g.reviewAt = at
		n.goals.reviews.Set(g)
	}
}

func (n *Node) unschedule(g *goal) {
	if g.reviewAt != never {
		n.goals.reviews.Delete(g)
		g.reviewAt = never
	}
}

// newSchedule orders goals by their next review.
func newSchedule() *btree.BTreeG[*goal] {
	sooner := func(a, b *goal) bool {
		return cmp.Or(cmp.Compare(a.reviewAt, b.reviewAt), cmp.Compare(a.arrival, b.arrival)) < 0
	}
	return btree.NewBTreeGOptions(sooner, btree.Options{NoLocks: true})
}
