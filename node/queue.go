package node

import (
	"container/heap"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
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

	measures measures
	pace     pace
	disputes map[crdt.Hash]crdt.Task // by candidate
}

func newQueue() queue {
	return queue{tickets: map[*goal]*ticket{}, measures: newMeasures(), disputes: map[crdt.Hash]crdt.Task{}}
}

// ticket is a goal's place in a line.
type ticket struct {
	backpressure.Item
	goal  *goal
	since int // the window in which it was issued
	line  *line
	index int
}

// want sets the check that a goal is waiting for. It runs in every review.
func (n *Node) want(g *goal, next check) {
	q := &n.queue
	n.pace()
	n.noticeDisputes(g)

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
	if n.join(waiting); fresh && waiting.line == &q.honest[urgent] {
		q.pace.added += waiting.Cost
	}
}

// join measures a ticket and puts it in its line.
func (n *Node) join(t *ticket) {
	q, wanted := &n.queue, t.goal.check
	t.Item, t.line = n.measure(t), &q.honest[wanted.urgency]
	if n.suspects(wanted.offer.Author) {
		t.line = &q.suspect[wanted.urgency]
	} else if wanted.urgency == urgent {
		q.debt += t.Debt()
	}
	heap.Push(t.line, t)
}

func (q *queue) leave(t *ticket) {
	heap.Remove(t.line, t.index)
	if t.line == &q.honest[urgent] {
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
		all = append(append(all, q.honest[of]...), q.suspect[of]...)
		q.honest[of], q.suspect[of] = nil, nil
	}
	q.debt = 0
	for _, t := range all {
		n.join(t)
	}
}

// nextCheck returns the goal whose check of that urgency runs next, or nil.
func (n *Node) nextCheck(of urgency) *goal {
	n.pace()
	honest, suspect := n.queue.honest[of], n.queue.suspect[of]
	// A fetch that fails wastes no time that could be counted, so suspects' fetches always wait.
	suspectsWait := of == fetches || n.queue.wastedChecks > 0
	switch {
	case len(suspect) > 0 && (len(honest) == 0 || !suspectsWait && backpressure.Compare(suspect[0].Item, honest[0].Item) < 0):
		return suspect[0].goal
	case len(honest) > 0:
		return honest[0].goal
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
	q.measures.noteCost(ended, spent) // only of sound candidates, or junk could set the price of checks
}

// line implements heap.Interface, with the next check first.
type line []*ticket

func (l *line) Len() int { return len(*l) }

func (l *line) Less(i, j int) bool { return backpressure.Compare((*l)[i].Item, (*l)[j].Item) < 0 }

func (l *line) Swap(i, j int) {
	tickets := *l
	tickets[i], tickets[j] = tickets[j], tickets[i]
	tickets[i].index, tickets[j].index = i, j
}

func (l *line) Push(item any) {
	t, _ := item.(*ticket)
	t.index = len(*l)
	*l = append(*l, t)
}

func (l *line) Pop() any {
	end := len(*l) - 1
	t := (*l)[end]
	(*l)[end], *l = nil, (*l)[:end]
	return t
}
