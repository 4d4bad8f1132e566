package node

import (
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// excuse is a peer's unproven reason for us to leave a goal alone.
type excuse uint8

const (
	forClaim excuse = iota
	forCandidate
	forFailure
	excuseCount
)

// patience is how long excuses have kept us off a goal. Any of them may be a
// lie, and keys are free, so the time is summed over all authors, and is given
// back only when our own attempt has run its course. Whatever peers say, the
// goal comes free.
type patience struct {
	spent [excuseCount]time.Duration
	// The wait under way, which is not yet in spent.
	why          excuse
	since, until crdt.Time
}

// longestDeferral is how long known authors' failures keep us off a goal, in all.
const longestDeferral = 24 * time.Hour

// allowance is the most patience that a goal may have spent for an author's
// excuse still to count. Known authors go on counting after a flood of
// strangers has had its time.
func (n *Node) allowance(g *goal, why excuse, author crdt.Key) time.Duration {
	limit := n.lanes.claimLimit
	if why != forFailure && g.route.lane != nil {
		limit = g.route.lane.ClaimLimit
	}
	switch {
	case n.config.Policy != Mesh && author != n.self.key:
		return 0
	case !n.quota.known(author):
		return limit
	case why == forFailure:
		return max(longestDeferral, 2*limit)
	}
	return 2 * limit
}

// patientUntil returns how long we would wait for an excuse that stands until
// lapses. It returns never if our patience has run out.
func (n *Node) patientUntil(g *goal, why excuse, author crdt.Key, lapses crdt.Time) crdt.Time {
	left := n.allowance(g, why, author)
	if g.patience != nil {
		left -= g.patience.spent[why]
	}
	if until := min(lapses, n.now.Add(left)); until > n.now {
		return until
	}
	return never
}

// waitFor begins that wait, and returns when it ends.
func (n *Node) waitFor(g *goal, why excuse, author crdt.Key, lapses crdt.Time) crdt.Time {
	until := n.patientUntil(g, why, author, lapses)
	if until == never {
		return never
	}
	if g.patience == nil {
		g.patience = new(patience)
	}
	p := g.patience
	p.why, p.since, p.until = why, n.now, until
	if g.batch != nil { // the work that we give up counts too, or brief excuses could stop every attempt
		p.since = g.batch.takenAt
	}
	return until
}

// endWait adds the wait under way to what has been spent.
func (p *patience) endWait(now crdt.Time) {
	if p == nil {
		return
	}
	p.spent[p.why] += max(0, min(now, p.until).Sub(p.since))
	p.since, p.until = never, never
}

// rest is the backoff of work that ended without an answer.
type rest struct {
	setbacks int
	until    crdt.Time
}

const (
	firstRest   = time.Second
	longestRest = time.Hour
	maxSetbacks = 4 // after these, nothing waits for the work any more
)

// after returns the rest that follows one more setback.
func (r rest) after(now crdt.Time) rest {
	r.setbacks++
	if r.exhausted() {
		r.until = now.Add(min(time.Minute<<min(r.setbacks-maxSetbacks, 10), longestRest))
	} else {
		r.until = now.Add(firstRest << (r.setbacks - 1))
	}
	return r
}

func (r rest) exhausted() bool { return r.setbacks >= maxSetbacks }
