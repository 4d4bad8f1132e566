package node

import (
	"fmt"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// pace divides time into windows, and bounds the attempts that start in each.
type pace struct {
	pacer   backpressure.Pacer
	window  int // counts them
	ends    crdt.Time
	fanOut  int
	started int     // attempts, in this window
	added   float64 // the cost of the checks that came in it

	unreviewed int       // pull requests
	reviewedAt crdt.Time // when that number last fell, or was zero
}

// Backlog is the checking that a node owes.
type Backlog struct {
	Debt     float64     `json:"debt"`              // in seconds of checking, weighted by risk
	FanOut   int         `json:"fan_out,omitempty"` // attempts a window, while debt limits them
	Disputed []crdt.Task `json:"disputed"`          // goals on whose proof verifiers disagree
}

// windowLength is the time of the lane's longest attempt.
func (n *Node) windowLength() time.Duration { return max(n.config.Lane.Budget, time.Second) }

// capacity is the seconds of checking that one window has room for.
func (n *Node) capacity() float64 {
	return float64(max(n.limits.workers, 1)) * n.windowLength().Seconds()
}

// pace starts a new window if the last is over. It asks for no wake: an idle
// node has nothing to pace.
func (n *Node) pace() {
	p := &n.queue.pace
	if n.now < p.ends {
		return
	}
	p.window++
	p.ends = n.now.Add(n.windowLength())
	unreviewed := n.Unreviewed()
	if unreviewed < p.unreviewed || p.unreviewed == 0 {
		p.reviewedAt = n.now
	}
	p.unreviewed = unreviewed
	n.remeasure()
	n.announceLoad()
	n.forgetDisputes()

	// Every input is finite and in range by construction, so Next cannot refuse it.
	p.fanOut, _ = p.pacer.Next(backpressure.Window{Capacity: n.capacity(), Attempts: p.started, Added: p.added, Debt: n.debt()})
	p.started, p.added = 0, 0
}

// debt counts honest authors' urgent checks, and our unreviewed pull requests.
// Junk adds none, or a flood of it would stop attempts.
func (n *Node) debt() float64 {
	// A review costs what it is seen to: a whole window for each day that reviewers have been silent.
	p := &n.queue.pace
	days := max(n.now.Sub(p.reviewedAt).Hours(), 0) / 24
	review := backpressure.Item{Risk: kindOfCheck[Place].risk, Uncertainty: 1, Cost: days * n.capacity()}
	return n.queue.debt + float64(p.unreviewed)*review.Debt()
}

// indebted reports whether fan-out applies. Below the low watermark only the workers limit attempts.
func (n *Node) indebted() bool { return n.debt() > backpressure.Default.Low*n.capacity() }

// fanOut is how many attempts may be under way at once.
func (n *Node) fanOut() int {
	if n.indebted() {
		return min(n.limits.workers, n.queue.pace.fanOut)
	}
	return n.limits.workers
}

// mayAttempt reports whether this window has room for another attempt.
func (n *Node) mayAttempt() bool {
	n.pace()
	if n.throttled() {
		n.wakeAt(n.queue.pace.ends)
	}
	return !n.throttled()
}

func (n *Node) throttled() bool {
	return n.queue.pace.started >= n.queue.pace.fanOut && n.goals.held[free] > 0 && n.indebted()
}

func (n *Node) backlog() Backlog {
	backlog := Backlog{Debt: n.debt(), Disputed: n.disputedGoals()}
	if n.indebted() {
		backlog.FanOut = n.queue.pace.fanOut
	}
	return backlog
}

func (n *Node) queueReasons() (reasons []string) {
	if p := &n.queue.pace; n.throttled() {
		reasons = append(reasons, fmt.Sprintf("attempts are limited to %d in %v until checking catches up (%d checks and %d unreviewed pull requests wait)",
			p.fanOut, n.windowLength(), n.queue.load(), p.unreviewed))
	}
	for _, task := range n.disputedGoals() {
		reasons = append(reasons, fmt.Sprintf("VERIFIERS DISAGREE about a proof of %s; see `qedmesh show`", task))
	}
	return reasons
}
