package goals

import (
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Tally counts the goals by where they stand, so that no rule or view has to walk them all.
type Tally struct {
	Wholes, Parts Counts         // the goals of the project, and the parts of those that are split
	Strict        int            // goals that need a lease
	Failed        int            // goals of the project that this node or a peer has tried, and that are not reduced
	Taken         map[*Goal]bool // by a peer's claim, or by a lease
}

// Counts is how many goals have each readiness, and each ReviewedState.
type Counts struct {
	Readiness [readinesses]int
	State     map[State]int
}

// Queue counts the goals that are routed to one lane.
type Queue struct {
	Index    int   // of the lane
	Waiting  []int // those that it may claim, by stage
	Stalled  int   // those that wait for its outage to end
	Arrivals int   // all that have ever come to its first stage
}

// Backlog counts the goals that the lane may claim.
func (q *Queue) Backlog() (goals int) {
	for _, count := range q.Waiting {
		goals += count
	}
	return goals
}

// Count adds up the goals and parts that have any of these kinds of readiness.
func (t *Tally) Count(kinds ...Readiness) (total int) {
	for _, kind := range kinds {
		total += t.Wholes.Readiness[kind] + t.Parts.Readiness[kind]
	}
	return total
}

// row is what the tally last counted of a goal. It is zero if the goal is not counted.
type row struct {
	state         State
	queued        *int // the count of a Queue that includes it
	readiness     Readiness
	strict, taken bool
}

// Recount brings every count up to date with one goal. It follows each review, claim and release.
func (t *Tally) Recount(g *Goal) {
	var now row
	if !g.Gone {
		now = row{state: g.ReviewedState(), readiness: g.Readiness, strict: g.Strict, taken: g.LeasedUntil != 0 || g.Readiness == PeerClaimed}
	}
	switch queue := g.Route.Queue; {
	case g.Available():
		now.queued = &queue.Waiting[g.Route.Stage]
		if g.Route.Stage == 0 && now.queued != g.counted.queued {
			queue.Arrivals++
		}
	case g.Readiness == AwaitsLane && !g.Gone:
		now.queued = &queue.Stalled
	}
	if now != g.counted {
		t.add(g, -1)
		g.counted = now
		t.add(g, 1)
	}
}

func (t *Tally) add(g *Goal, by int) {
	row, counts := g.counted, &t.Wholes
	if row.state == "" {
		return
	}
	if g.Parent != nil {
		counts = &t.Parts
	}
	counts.Readiness[row.readiness] += by
	counts.State[row.state] += by
	if row.queued != nil {
		*row.queued += by
	}
	if g.Parent == nil && row.state != Reduced && (row.readiness == FailedHere || row.readiness == PeerFailed) {
		t.Failed += by
	}
	if row.strict {
		t.Strict += by
	}
	if row.taken && by > 0 {
		t.Taken[g] = true
	} else if row.taken {
		delete(t.Taken, g)
	}
}

// Changes collects the tasks that have changed since a view last looked, so that
// its answer costs only what changed. It is nil while no view is looking.
type Changes map[crdt.Task]bool

// Note adds tasks. It gives up when so many have piled up that nobody seems to look.
func (c *Changes) Note(tasks ...crdt.Task) {
	const most = 10_000
	if len(*c) > most {
		*c = nil
	}
	for _, task := range tasks {
		if *c != nil {
			(*c)[task] = true
		}
	}
}

// Take returns the changes in order, and starts afresh. If they are not complete, the view must be made anew.
func (c *Changes) Take() (changed []crdt.Task, complete bool) {
	changed, complete = slices.Sorted(maps.Keys(*c)), *c != nil
	*c = Changes{}
	return changed, complete
}
