package node

import (
	"container/heap"
	"math"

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
	for len(n.goals.reviews) > 0 && n.goals.reviews[0].at <= n.now {
		if next, _ := heap.Pop(&n.goals.reviews).(review); next.at == next.goal.reviewAt {
			next.goal.reviewAt = never
			n.markStale(next.goal)
		}
	}
	for i := 0; i < len(n.goals.stale); i++ { // a review may mark more
		g := n.goals.stale[i]
		g.stale = false
		if !g.gone {
			n.review(g)
		}
	}
	n.goals.stale = nil
	if len(n.goals.reviews) > 0 {
		n.wakeAt(n.goals.reviews[0].at)
	}
}

func (n *Node) review(g *goal) {
	n.shareWithheld(g)
	n.reviewLease(g)
	n.reviewCandidates(g)
	n.reviewSubmission(g)
	n.noteResult(g)

	g.patience.endWait(n.now)
	n.goals.held[g.hold]--
	g.hold = n.holdOn(g)
	n.goals.held[g.hold]++
	n.goals.census.update(g)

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
	g.recount()
	n.markStale(g.parent)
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
		g.reviewAt = at
		heap.Push(&n.goals.reviews, review{at, g})
	}
}

type review struct {
	at   crdt.Time
	goal *goal
}

// reviewHeap implements heap.Interface, soonest first.
type reviewHeap []review

func (h *reviewHeap) Len() int           { return len(*h) }
func (h *reviewHeap) Less(i, j int) bool { return (*h)[i].at < (*h)[j].at }
func (h *reviewHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

func (h *reviewHeap) Push(item any) {
	added, _ := item.(review)
	*h = append(*h, added)
}

func (h *reviewHeap) Pop() any {
	end := len(*h) - 1
	popped := (*h)[end]
	*h = (*h)[:end]
	return popped
}
