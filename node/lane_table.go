package node

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/route"
	"github.com/qedmesh/qedmesh/shard"
)

// lane is a Lane with how it is doing.
type lane struct {
	Lane
	index int
	point shard.Point

	waiting  []int // the goals that it may claim, by stage
	unserved int   // and those that wait for its rest to end
	running  int   // attempts

	arrivals int       // counts the goals that have come to its first stage
	passedAt crdt.Time // when it last took some from there

	busy      bool      // its last look for work found some
	notBefore crdt.Time // when it may claim, after being idle

	attempts, proofs, faults int // of this run
	records                  map[route.Class]route.Record
	durations                route.Durations
	mean                     time.Duration // of durations
	outage                   outage
}

// outage is a lane's run of faults.
type outage struct {
	fault   route.Fault
	reason  string
	inARow  int
	until   crdt.Time // never, once the rest is over
	awaited bool      // a node that is otherwise idle waits for its end
}

func (l *lane) isModel() bool { return l.index > 0 }

func (l *lane) resting() bool { return l.outage.until != never }

func (l *lane) pace() time.Duration { return l.mean / time.Duration(max(l.Concurrency, 1)) }

// backlog counts the goals that the lane may claim.
func (l *lane) backlog() (goals int) {
	for _, count := range l.waiting {
		goals += count
	}
	return goals
}

type laneTable struct {
	all        []*lane // the workers' lane, and then the models by tier
	policy     route.Policy
	claimLimit time.Duration                    // the longest of any
	news       int                              // the results that waiting goals were routed without
	misses     map[time.Duration][]crdt.Subject // by budget; not yet published
}

func newLaneTable(config Config) laneTable {
	t := laneTable{policy: config.Routing, misses: map[time.Duration][]crdt.Subject{}}
	if t.policy == nil {
		t.policy = route.CheapFirst
	}
	models := slices.SortedStableFunc(slices.Values(config.Models), func(a, b Lane) int { return cmp.Compare(a.Tier, b.Tier) })
	for i, given := range append([]Lane{config.Lane}, models...) {
		t.all = append(t.all, &lane{
			Lane: given, index: i, point: shard.PointOf(fmt.Append(nil, config.Seed, given.Name)),
			waiting: make([]int, given.stages()), records: map[route.Class]route.Record{}, mean: given.Budget,
		})
		t.claimLimit = max(t.claimLimit, given.ClaimLimit)
	}
	return t
}

func (t *laneTable) workers() *lane  { return t.all[0] }
func (t *laneTable) models() []*lane { return t.all[1:] }

// room is how many attempts a lane may have under way. After a fault one
// attempt finds out whether it is back.
func (n *Node) room(l *lane) int {
	switch {
	case n.limits.workers == 0 || l.resting():
		return 0
	case l.outage.inARow > 0:
		return 1
	case l.isModel():
		return l.Concurrency
	}
	return n.fanOut()
}

// timeAttempt notes how long an attempt with the full budget took.
func (l *lane) timeAttempt(attempt *job, ended Attempted) {
	answered := ended.Outcome == Found || ended.Outcome == NotFound
	if attempt.Pass || !answered && !attempt.cancelled {
		return
	}
	timedOut := ended.Outcome == NotFound && ended.Spent >= l.Budget
	l.durations.Add(ended.Spent, timedOut || attempt.cancelled && ended.Outcome != Found)
	l.mean = l.durations.Mean(l.Budget)
}

// score enters an attempt that ran its course in its lane's record.
func (n *Node) score(attempt *job, proved bool) {
	// Routing again reviews every goal, so a large pool does it less often.
	const reviewsPerResult = 256
	l := attempt.lane
	if !attempt.repeat { // the record is of first tries
		l.records[attempt.class] = l.records[attempt.class].After(proved)
	}
	if l.attempts++; proved {
		l.proofs++
	}
	if !l.resting() {
		l.outage = outage{}
	}
	if n.lanes.news++; l.isModel() && n.lanes.news*reviewsPerResult >= len(n.goals.byTask) {
		n.reroute()
	}
}

// restLane takes a lane out of service after a fault. Attempts that were under
// way together and fail together count as one.
func (n *Node) restLane(l *lane, ended Attempted) {
	l.faults++
	before := l.outage
	if !l.resting() {
		l.outage.inARow++
	}
	rest := ended.Fault.Rest(l.outage.inARow, ended.RetryAfter, n.random)
	if until := n.now.Add(rest); until > before.until {
		l.outage = outage{
			fault: ended.Fault, reason: clip(ended.Lesson), inARow: l.outage.inARow,
			until: until, awaited: ended.Fault.WorthWaiting(l.outage.inARow, rest),
		}
	}
	if l.outage.fault != before.fault {
		n.notifyFrom(l.Name, NoticeWarning, "", n.whyResting(l))
	}
	if before.until == never {
		n.reroute()
	}
}

// wakeLanes puts back to work the lanes whose rest is over.
func (n *Node) wakeLanes() {
	for _, l := range n.lanes.all {
		if l.resting() && n.due(l.outage.until) {
			l.outage.until = never
			n.reroute()
		}
	}
}

// awaitsLanes keeps an idle node running while a lane that has work is about to come back.
func (n *Node) awaitsLanes() bool {
	return slices.ContainsFunc(n.lanes.all, func(l *lane) bool { return l.unserved > 0 && l.outage.awaited })
}
