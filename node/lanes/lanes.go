// Package lanes keeps the ways in which the node looks for proofs: Lean's tactics, and
// each model. The Table knows how each is doing, and the Router which takes a goal next.
package lanes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/shard"
)

// Lane is a Config with how the lane has done in this run.
type Lane struct {
	Config
	*goals.Queue
	Running                  int // attempts
	Attempts, Proofs, Faults int
	Records                  map[route.Class]route.Record
	Mean                     time.Duration // of durations
	Outage                   Outage

	point     shard.Point
	durations route.Durations
}

// Outage is a lane's run of faults.
type Outage struct {
	Fault   route.Fault
	reason  string
	inARow  int
	until   crdt.Time // never, once the lane is back
	awaited bool      // a node that is otherwise idle waits for its end
}

// IsModel reports whether the lane calls a model, and so takes no worker.
func (l *Lane) IsModel() bool { return l.Index > 0 }

// Down reports whether the lane is out of service after a fault.
func (l *Lane) Down() bool { return l.Outage.until != step.Never }

// WhyDown explains an outage. It names a time of day, which stays true however long the node has been idle.
func (l *Lane) WhyDown(now crdt.Time) string {
	const year = 366 * 24 * time.Hour
	end := "until " + l.Outage.until.Std().UTC().Format("2 Jan 15:04:05 UTC")
	if l.Outage.until > now.Add(year) {
		end = "for the rest of this run"
	}
	return fmt.Sprintf("%s rests %s (%v): %s", l.Name, end, l.Outage.Fault, l.Outage.reason)
}

// Room is how many attempts the lane may have under way, where workers would allow so many.
func (l *Lane) Room(workers int) int {
	switch {
	case l.Down():
		return 0
	case l.Outage.inARow > 0: // one attempt finds out whether it is back
		return 1
	case l.IsModel():
		return l.Concurrency
	}
	return workers
}

// Ended notes that an attempt is over, and how long it took if it had the full budget.
func (l *Lane) Ended(attempt *jobs.Job, outcome step.AttemptOutcome, spent time.Duration) {
	l.Running--
	if !attempt.Pass && (outcome == step.Found || outcome == step.NotFound || attempt.Cancelled) {
		timedOut := outcome == step.NotFound && spent >= l.Budget
		l.durations.Add(spent, timedOut || attempt.Cancelled && outcome != step.Found)
		l.Mean = l.durations.Mean(l.Budget)
	}
}

// Table is all of a node's lanes.
type Table struct {
	env     *step.Env
	goals   *goals.Table
	All     []*Lane // the tactic lane, and then the models by tier
	results int     // that the waiting goals were routed without
}

// NewTable returns the lanes of a new run. The seed decides how lanes of one tier share goals.
func NewTable(env *step.Env, table *goals.Table, tactics Config, models []Config, seed uint64) *Table {
	t := &Table{env: env, goals: table}
	models = slices.SortedStableFunc(slices.Values(models), func(a, b Config) int { return cmp.Compare(a.Tier, b.Tier) })
	for i, config := range append([]Config{tactics}, models...) {
		t.All = append(t.All, &Lane{
			Config: config, Queue: &goals.Queue{Index: i, Waiting: make([]int, config.stages())},
			Records: map[route.Class]route.Record{}, Mean: config.Budget, point: shard.PointOf(fmt.Append(nil, seed, config.Name)),
		})
	}
	return t
}

// Tactics returns the lane that runs on the node's workers.
func (t *Table) Tactics() *Lane { return t.All[0] }

// Models returns the others.
func (t *Table) Models() []*Lane { return t.All[1:] }

// Of returns the lane of a route, or nil.
func (t *Table) Of(r goals.Route) *Lane {
	if r.Queue == nil {
		return nil
	}
	return t.All[r.Queue.Index]
}

// ClaimLimits returns each lane's, by index.
func (t *Table) ClaimLimits() (limits []time.Duration) {
	for _, l := range t.All {
		limits = append(limits, l.ClaimLimit)
	}
	return limits
}

// Score enters an attempt that ran its course in its lane's record.
func (t *Table) Score(attempt *jobs.Job, proved bool) {
	const reviewsPerResult = 256 // routing again reviews every goal, so a large project does it less often
	l := t.Of(attempt.Route)
	if !attempt.Route.Repeat { // the record is of first tries
		l.Records[attempt.Class] = l.Records[attempt.Class].After(proved)
	}
	l.Attempts++
	if proved {
		l.Proofs++
	}
	if !l.Down() {
		l.Outage = Outage{}
	}
	t.results++
	if l.IsModel() && t.results*reviewsPerResult >= len(t.goals.ByTask) {
		t.reroute()
	}
}

// Suspend takes a lane out of service after a fault. Attempts that were under way together and fail together count as one.
func (t *Table) Suspend(l *Lane, fault route.Fault, retryAfter time.Duration, reason string) {
	l.Faults++
	before := l.Outage
	if !l.Down() {
		l.Outage.inARow++
	}
	inARow := l.Outage.inARow
	length := fault.Rest(inARow, retryAfter, t.env.Random)
	if until := t.env.Now.Add(length); until > before.until {
		l.Outage = Outage{Fault: fault, reason: step.Clip(reason), inARow: inARow, until: until, awaited: fault.WorthWaiting(inARow, length)}
	}
	if l.Outage.Fault != before.Fault {
		t.goals.Notify(step.NoticeWarning, "", l.Name, l.WhyDown(t.env.Now))
	}
	if before.until == step.Never {
		t.reroute()
	}
}

// Resume puts back to work the lanes whose outage is over.
func (t *Table) Resume() {
	for _, l := range t.All {
		if l.Down() && t.env.Await(l.Outage.until) {
			l.Outage.until = step.Never
			t.reroute()
		}
	}
}

// Pending reports whether a lane that has work is about to come back.
func (t *Table) Pending() bool {
	return slices.ContainsFunc(t.All, func(l *Lane) bool { return l.Stalled > 0 && l.Outage.awaited })
}

// ResetTimers keeps outages as long as they were, after the clock was set back by so much.
func (t *Table) ResetTimers(by crdt.Time) {
	for _, l := range t.All {
		if l.Down() {
			l.Outage.until -= by
		}
	}
}

// reroute has every open goal routed again.
func (t *Table) reroute() {
	t.results = 0
	for _, g := range t.goals.Ordered() {
		if r := g.Readiness; r == goals.Ready || r == goals.AwaitsLane || r == goals.FailedHere || r == goals.PeerFailed {
			t.goals.MarkStale(g)
		}
	}
}
