package checks

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/verify/backpressure"
)

// Urgency is how soon a check is wanted.
type Urgency uint8

// The urgencies.
const (
	Fetches   Urgency = iota // takes no worker
	Urgent                   // goes before attempts
	Leisurely                // goes when there is nothing to attempt
	Postponed                // will be wanted again later
	urgencies
)

// placeRisk is the risk of a source beside that of a certificate: behind a bad source there is still a proof.
const placeRisk = 0.5

// queue orders the checks that wait, by risk cleared per unit of cost.
type queue struct {
	// Suspects wait in lines of their own. Their risk is high, so in one line a
	// flood of junk would go before every honest proof.
	honest, suspect [urgencies]line
	tickets         map[*goals.Goal]*ticket
	waiting         [urgencies]int
	issued          uint64
	debt            float64 // of the honest, urgent line

	// The time that bad offers have taken from attempts, and from good offers. Until each has had as much, it goes first.
	owedAttempts, owedChecks time.Duration
	// costs are running means that the node has timed for itself. Nothing that an offer says of itself counts.
	costs map[costKey]time.Duration
}

// costKey names the checks of one kind in one file, or with no file, in all.
type costKey struct {
	kind step.JobKind
	file string
}

// line holds tickets, with the next check first. A ticket must not change while it is in one.
type line = *btree.BTreeG[*ticket]

// ticket is the check that a goal waits for.
type ticket struct {
	Check
	backpressure.Item
	goal  *goals.Goal
	since int  // the window in which it was issued
	line  line // nil if it is postponed
}

func (t *ticket) before(other *ticket) bool { return backpressure.Compare(t.Item, other.Item) < 0 }

func newQueue() queue {
	q, options := queue{tickets: map[*goals.Goal]*ticket{}, costs: map[costKey]time.Duration{}}, btree.Options{NoLocks: true}
	for of := range urgencies {
		q.honest[of], q.suspect[of] = btree.NewBTreeGOptions((*ticket).before, options), btree.NewBTreeGOptions((*ticket).before, options)
	}
	return q
}

func (q *queue) remove(t *ticket) {
	delete(q.tickets, t.goal)
	q.waiting[t.urgency]--
	if t.line != nil {
		t.line.Delete(t)
	}
	if t.line == q.honest[Urgent] {
		q.debt = max(q.debt-t.Debt(), 0)
		if t.line.Len() == 0 {
			q.debt = 0 // whatever rounding has left
		}
	}
}

// first returns the ticket of that urgency whose check runs next, or nil.
func (q *queue) first(of Urgency) *ticket {
	honest, _ := q.honest[of].Min()
	suspect, _ := q.suspect[of].Min()
	// A fetch that fails wastes no time that could be counted, so suspects' fetches always wait.
	suspectsWait := of == Fetches || q.owedChecks > 0
	if suspect != nil && (honest == nil || !suspectsWait && suspect.before(honest)) {
		return suspect
	}
	return honest
}

// noteCheck counts the time that a check took: as its cost if the offer was sound, and
// otherwise as waste, so that junk cannot set the price of checks.
func (q *queue) noteCheck(ended *jobs.Job, sound bool, spent time.Duration) {
	const mostOwed, smoothing = time.Minute, 4
	spent = min(max(spent, time.Millisecond), mostOwed) // a check may have stood suspended for hours
	if !sound {
		q.owedAttempts, q.owedChecks = min(q.owedAttempts+spent, mostOwed), min(q.owedChecks+spent, mostOwed)
		return
	}
	q.owedChecks = max(q.owedChecks-spent, 0)
	for _, key := range []costKey{{ended.Kind, ended.Target.File}, {kind: ended.Kind}} {
		mean := cmp.Or(q.costs[key], spent)
		q.costs[key] = mean + (spent-mean)/smoothing
	}
}

// Want sets the check that a goal waits for. While a check of the goal runs, it waits for none.
func (c *Checker) Want(g *goals.Goal, next Check) {
	c.advanceWindow()
	q := &c.queue
	t := q.tickets[g]
	if t != nil {
		q.remove(t)
	}
	if next.offer == nil || g.Checking {
		return
	}
	fresh := t == nil || t.Check != next
	if fresh {
		q.issued++
		t = &ticket{Check: next, Item: backpressure.Item{ID: q.issued}, goal: g, since: c.Pace.window}
	}
	q.tickets[g] = t
	q.waiting[t.urgency]++
	if t.urgency != Postponed {
		c.lineUp(t)
	}
	if fresh && t.line == q.honest[Urgent] {
		c.Pace.added += t.Cost
	}
}

// Idle reports whether the goal has no check, waiting or running.
func (c *Checker) Idle(g *goals.Goal) bool { return !g.Checking && c.queue.tickets[g] == nil }

// Waiting counts the checks of these urgencies.
func (c *Checker) Waiting(of ...Urgency) (count int) {
	for _, urgency := range of {
		count += c.queue.waiting[urgency]
	}
	return count
}

// Pending reports whether any check waits.
func (c *Checker) Pending() bool { return len(c.queue.tickets) > 0 }

// Load counts the checks that others may be waiting for.
func (c *Checker) Load() int { return c.Waiting(Fetches, Urgent) }

// lineUp measures a ticket and puts it in its line.
func (c *Checker) lineUp(t *ticket) {
	const leastRisk = 0.05 // no record, however good, makes a check pointless
	q := &c.queue
	t.Age, t.Risk = c.Pace.window-t.since, max(c.store.Authors.FailureRate(t.offer.Author), leastRisk)
	if t.kind == step.Place {
		t.Risk *= placeRisk
	}
	t.Uncertainty, t.Diversity = c.weighFindings(t.goal, t.offer)
	t.Impact = math.Log2(1 + float64(c.goals.Graph.Dependents(t.goal.Task)))
	t.Cost = cmp.Or(q.costs[costKey{t.kind, t.goal.File}], q.costs[costKey{kind: t.kind}], t.kind.TypicalCost()).Seconds()
	t.line = q.honest[t.urgency]
	if c.store.Authors.Suspect(t.offer.Author) {
		t.line = q.suspect[t.urgency]
	} else if t.urgency == Urgent {
		q.debt += t.Debt()
	}
	t.line.Load(t) // which is quick for one that goes last, as most do
}

// weighFindings weighs the published findings on an offer. Its author's and suspects' count for nothing, since keys are free.
func (c *Checker) weighFindings(g *goals.Goal, offer *crdt.Record) (uncertainty, diversity float64) {
	var verifiers []crdt.Key
	var runtimes [][2]string
	for result := range crdt.About[crdt.Verification](c.store.View, g.Task) {
		switch {
		case result.Body.Candidate != offer.ID || result.Author == offer.Author || c.store.Authors.Suspect(result.Author):
		case result.Body.Finding.Rejected():
			return 1, 0
		case !slices.Contains(verifiers, result.Author) && len(verifiers) < peers.Verifiers:
			verifiers = append(verifiers, result.Author)
			if runtime := [2]string{result.Body.Toolchain, result.Body.Platform}; !slices.Contains(runtimes, runtime) {
				runtimes = append(runtimes, runtime)
			}
		}
	}
	return 1 / float64(1+len(verifiers)), float64(len(runtimes)) / peers.Verifiers
}

// Pace divides time into windows, and bounds the attempts that start in each.
type Pace struct {
	Window     time.Duration
	FanOut     int // attempts in this window, if the node is indebted
	Unreviewed int // pull requests

	pacer      backpressure.Pacer
	window     int // counts them
	ends       crdt.Time
	started    int       // attempts, in this window
	added      float64   // the cost of the checks that came in it
	reviewedAt crdt.Time // when Unreviewed last fell, or was zero
}

// advanceWindow starts a new window if the last is over. It asks for no wake: an idle node has nothing to pace.
func (c *Checker) advanceWindow() {
	p, q := &c.Pace, &c.queue
	if c.env.Now < p.ends {
		return
	}
	p.window, p.ends = p.window+1, c.env.Now.Add(p.Window)
	unreviewed := c.submit.Unreviewed()
	if unreviewed < p.Unreviewed || p.Unreviewed == 0 {
		p.reviewedAt = c.env.Now
	}
	p.Unreviewed, q.debt = unreviewed, 0
	var all []*ticket
	for of := range urgencies {
		for _, waiting := range []line{q.honest[of], q.suspect[of]} {
			all = append(all, waiting.Items()...)
			waiting.Clear()
		}
	}
	for _, t := range all {
		c.lineUp(t)
	}
	c.roster.NoteLoad(uint32(c.Load()))
	maps.DeleteFunc(c.disputes, func(id crdt.Hash, task crdt.Task) bool {
		return c.store.Progress(id) == nil || c.goals.ByTask[task] == nil
	})
	// Every input is finite and in range by construction, so Next cannot refuse it.
	p.FanOut, _ = p.pacer.Next(backpressure.Window{Capacity: c.capacity(), Attempts: p.started, Added: p.added, Debt: c.Debt()})
	p.started, p.added = 0, 0
}

// ResetTimers ends the window, after the clock was set back.
func (c *Checker) ResetTimers() { c.Pace.ends = c.env.Now }

// capacity is the seconds of checking that one window has room for.
func (c *Checker) capacity() float64 {
	return float64(max(c.jobs.Allowed, 1)) * c.Pace.Window.Seconds()
}

// Debt is the checking that the node owes, in seconds weighted by risk: honest authors' urgent checks,
// and our unreviewed pull requests. Junk adds none, or a flood of it would stop attempts.
func (c *Checker) Debt() float64 {
	// A review counts as a whole window for each day that reviewers have been silent.
	days := max(c.env.Now.Sub(c.Pace.reviewedAt).Hours(), 0) / 24
	review := backpressure.Item{Risk: placeRisk, Uncertainty: 1, Cost: days * c.capacity()}
	return c.queue.debt + float64(c.Pace.Unreviewed)*review.Debt()
}

// Indebted reports whether Pace.FanOut applies. Below the low watermark only the workers limit attempts.
func (c *Checker) Indebted() bool { return c.Debt() > backpressure.Default.Low*c.capacity() }

// AttemptsAtOnce is how many workers may make attempts.
func (c *Checker) AttemptsAtOnce() int {
	if c.Indebted() {
		return min(c.jobs.Allowed, c.Pace.FanOut)
	}
	return c.jobs.Allowed
}

// Throttled reports whether goals are ready and this window has no room for another attempt.
func (c *Checker) Throttled() bool {
	return c.Pace.started >= c.Pace.FanOut && c.goals.Tally.Count(goals.Ready) > 0 && c.Indebted()
}

// AwaitRoom returns true if another attempt may start, and otherwise asks for a step when the window ends.
func (c *Checker) AwaitRoom() bool {
	c.advanceWindow()
	return !c.Throttled() || c.env.Await(c.Pace.ends)
}

// AttemptStarted counts an attempt against the window.
func (c *Checker) AttemptStarted() { c.Pace.started++ }

// AttemptEnded counts a worker's time on an attempt against what bad offers took from attempts.
func (c *Checker) AttemptEnded(spent time.Duration) {
	c.queue.owedAttempts = max(c.queue.owedAttempts-spent, 0)
}

// OwesAttempts reports whether attempts go before urgent checks, to make up for bad offers.
func (c *Checker) OwesAttempts() bool { return c.queue.owedAttempts > 0 }
