package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// excuse is a peer's unproven reason for us to leave a goal alone.
type excuse uint8

const (
	forClaim excuse = iota
	forCandidate
	forFailure
)

// Any excuse may be a lie, and keys are free. So on one goal each author gets
// one wait, only so many authors get one, and a wait is forgotten only after
// longer than all of them together. Whatever peers say, the goal comes free.
const (
	waitsForStrangers = 4
	waitsForAnyone    = 8
	waitsRemembered   = waitsForAnyone + 2
)

// patience is the waits that a goal has granted for one kind of excuse.
type patience []wait

type wait struct {
	author crdt.Key
	since  crdt.Time // by our clock
}

// waitFor returns until when the record's author may keep us off the goal.
func (n *Node) waitFor(g *goal, why excuse, record *crdt.Record, limit time.Duration) crdt.Time {
	if n.config.Policy != Mesh && record.Author != n.self.key {
		return never
	}
	waits := slices.DeleteFunc(g.patience[why], func(w wait) bool { return w.since.Add(waitsRemembered*limit) <= n.now })
	g.patience[why] = waits
	if at := slices.IndexFunc(waits, func(w wait) bool { return w.author == record.Author }); at >= 0 {
		return waits[at].since.Add(limit)
	}
	if len(waits) >= waitsForAnyone || len(waits) >= waitsForStrangers && !n.quota.known(record.Author) {
		return never
	}
	g.patience[why] = append(g.patience[why], wait{record.Author, n.now})
	return n.now.Add(limit)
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
