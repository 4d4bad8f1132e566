package node

import (
	"time"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/verify"
	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// urgency is how soon a check is wanted.
type urgency uint8

const (
	unwanted  urgency = iota
	fetches           // takes no worker
	urgent            // goes before attempts
	leisurely         // goes when there is nothing to attempt
	postponed         // rests after a setback, and will be wanted again
	urgencies
)

// queue orders the checks that wait, by risk cleared per unit of cost. A goal
// wants one check at a time. queue_inputs.go measures the checks, and
// queue_pace.go turns their debt into a bound on attempts.
type queue struct {
	// Suspects wait in lines of their own. Their risk is high, so in one line a
	// flood of junk would go before every honest proof.
	honest, suspect [urgencies]line
	tickets         map[*goal]*ticket
	issued          uint64
	wanted          [urgencies]int
	debt            float64 // of the honest, urgent line

	// The time that bad candidates have taken from attempts, and from good
	// candidates. Until each has had as much, it goes first.
	wasted, wastedChecks time.Duration

	costs checkCosts
	pace  pace
}

func newQueue() queue {
	q := queue{tickets: map[*goal]*ticket{}, costs: checkCosts{}}
	for of := range urgencies {
		q.honest[of], q.suspect[of] = newLine(), newLine()
	}
	return q
}

// line holds tickets, with the next check first. A ticket must not change while it is in one.
type line = *btree.BTreeG[*ticket]

func newLine() line { return btree.NewBTreeGOptions((*ticket).before, btree.Options{NoLocks: true}) }

// ticket is a goal's place in a line.
type ticket struct {
	backpressure.Item
	goal  *goal
	since int // the window in which it was issued
	line  line
}

func (t *ticket) before(other *ticket) bool { return backpressure.Compare(t.Item, other.Item) < 0 }

// want sets the check that a goal is waiting for. It runs in every review.
func (n *Node) want(g *goal, next check) {
	q := &n.queue
	n.pace()

	before := g.check
	g.check = next
	if before.urgency != unwanted {
		q.wanted[before.urgency]--
	}
	if next.urgency != unwanted {
		q.wanted[next.urgency]++
	}
	waiting := q.tickets[g]
	if waiting != nil {
		q.leave(waiting)
	}
	if next.kind == 0 {
		delete(q.tickets, g)
		return
	}
	fresh := waiting == nil || before != next
	if fresh {
		q.issued++
		waiting = &ticket{Item: backpressure.Item{ID: q.issued}, goal: g, since: q.pace.window}
		q.tickets[g] = waiting
	}
	if n.lineUp(waiting); fresh && waiting.line == q.honest[urgent] {
		q.pace.added += waiting.Cost
	}
}

// lineUp measures a ticket and puts it in its line.
func (n *Node) lineUp(t *ticket) {
	q, wanted := &n.queue, t.goal.check
	t.Item, t.line = n.measure(t), q.honest[wanted.urgency]
	if n.suspects(wanted.offer.Author) {
		t.line = q.suspect[wanted.urgency]
	} else if wanted.urgency == urgent {
		q.debt += t.Debt()
	}
	t.line.Load(t) // which is quick for one that goes last, as most do
}

func (q *queue) leave(t *ticket) {
	t.line.Delete(t)
	if t.line == q.honest[urgent] {
		if q.debt -= t.Debt(); q.debt < 0 || t.line.Len() == 0 {
			q.debt = 0 // rounding
		}
	}
}

// remeasure brings every ticket's age and inputs up to date.
func (n *Node) remeasure() {
	q := &n.queue
	var all []*ticket
	for of := range urgencies {
		for _, waiting := range []line{q.honest[of], q.suspect[of]} {
			all = append(all, waiting.Items()...)
			waiting.Clear()
		}
	}
	q.debt = 0
	for _, t := range all {
		n.lineUp(t)
	}
}

// nextCheck returns the goal whose check of that urgency runs next, or nil.
func (n *Node) nextCheck(of urgency) *goal {
	n.pace()
	honest, anyHonest := n.queue.honest[of].Min()
	suspect, anySuspect := n.queue.suspect[of].Min()
	// A fetch that fails wastes no time that could be counted, so suspects' fetches always wait.
	suspectsWait := of == fetches || n.queue.wastedChecks > 0
	switch {
	case anySuspect && (!anyHonest || !suspectsWait && suspect.before(honest)):
		return suspect.goal
	case anyHonest:
		return honest.goal
	}
	return nil
}

// load counts the checks that others may be waiting for.
func (q *queue) load() int { return q.wanted[fetches] + q.wanted[urgent] }

func (q *queue) empty() bool { return q.wanted == [urgencies]int{} }

func (q *queue) owesAttempts() bool { return q.wasted > 0 }

func (q *queue) attempted(spent time.Duration) { q.wasted = max(q.wasted-spent, 0) }

func (q *queue) checked(ended *job, result Checked) {
	const mostOwed = time.Minute
	spent := min(max(result.Spent, leastCost), mostOwed) // a check may have stood suspended for hours
	if result.Verdict.Outcome != verify.Accept {
		q.wasted = min(q.wasted+spent, mostOwed)
		q.wastedChecks = min(q.wastedChecks+spent, mostOwed)
		return
	}
	q.wastedChecks = max(q.wastedChecks-spent, 0)
	q.costs.note(ended, spent) // only of sound candidates, or junk could set the price of checks
}
