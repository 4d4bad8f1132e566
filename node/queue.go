package node

import (
	"time"

	"github.com/qedmesh/qedmesh/verify"
)

// class is how soon a check is wanted.
type class uint8

const (
	unwanted  class = iota
	fetches         // takes no worker
	urgent          // goes before attempts
	leisurely       // goes when there is nothing to attempt
	postponed       // rests after a setback, and will be wanted again
	classCount
)

// queue orders the checks that wait. A goal wants one check at a time.
type queue struct {
	lines  [classCount][]*goal // oldest first; a goal that now wants another class is passed over
	wanted [classCount]int
	// wasted is the time that bad candidates have taken from attempts. Until
	// attempts have had as much, they go first, so junk cannot stall proving.
	wasted time.Duration
}

// want sets the check that a goal is waiting for.
func (n *Node) want(g *goal, next check) {
	before := g.check.class
	g.check = next
	if before == next.class {
		return
	}
	if before != unwanted {
		n.queue.wanted[before]--
	}
	if next.class != unwanted {
		n.queue.wanted[next.class]++
	}
	if next.kind != 0 {
		n.queue.lines[next.class] = append(n.queue.lines[next.class], g)
	}
}

// nextCheck takes the goal whose check of that class runs next, or returns nil.
func (n *Node) nextCheck(of class) *goal {
	line := &n.queue.lines[of]
	for len(*line) > 0 {
		g := (*line)[0]
		if *line = (*line)[1:]; g.check.class == of {
			return g
		}
	}
	return nil
}

// fanOut is how many attempts may be under way at once.
func (n *Node) fanOut() int { return n.limits.workers }

// load counts the checks that others may be waiting for.
func (q *queue) load() int { return q.wanted[fetches] + q.wanted[urgent] }

func (q *queue) empty() bool { return q.wanted == [classCount]int{} }

func (q *queue) owesAttempts() bool { return q.wasted > 0 }

func (q *queue) attempted(spent time.Duration) { q.wasted = max(q.wasted-spent, 0) }

func (q *queue) checked(_ *job, result Checked) {
	const mostOwed = time.Minute
	if result.Verdict.Outcome != verify.Accept {
		q.wasted = min(q.wasted+result.Spent, mostOwed)
	}
}
