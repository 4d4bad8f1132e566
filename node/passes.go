package node

import (
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// A lane takes its goals in stages: each pass, then the full budget, then
// repeats of peers' failures and goals at which a lane broke down. A pass that
// finds no proof is no failure, and the user does not hear of it.

// stages is how many stages a lane has.
func (l *Lane) stages() int { return len(l.Passes) + 2 + maxSetbacks }

// isPass reports whether a stage has less than the full budget.
func (l *Lane) isPass(stage int) bool { return stage < len(l.Passes) }

func (l *Lane) budgetAt(stage int) time.Duration {
	if l.isPass(stage) {
		return l.Passes[stage]
	}
	return l.Budget
}

func (n *Node) stageOf(g *goal) int {
	l, repeat := g.route.lane, g.route.repeat
	// A strict goal has only so many attempts in its life.
	if len(l.Passes) > 0 && !repeat && !g.lease.strict {
		tried := n.largestTry(g, l)
		if pass := slices.IndexFunc(l.Passes, func(budget time.Duration) bool { return budget > tried }); pass >= 0 {
			return pass
		}
	}
	stage := len(l.Passes) + min(int(g.route.faults), maxSetbacks)
	if repeat {
		stage++
	}
	return stage
}

// largestTry returns the largest budget with which the lane is said to have
// missed a goal. A lie here costs nothing, since a larger budget follows.
func (n *Node) largestTry(g *goal, l *lane) time.Duration {
	tried := g.route.missed
	for pass := range crdt.About[crdt.Pass](n.records.view, g.Task) {
		if pass.Body.Lane == l.Name && n.heeds(pass.Record) && slices.Contains(pass.Body.Subjects, g.Subject) {
			tried = max(tried, pass.Body.Budget)
		}
	}
	for _, failure := range n.failuresAt(g) {
		if failure.Body.Lane == l.Name {
			tried = max(tried, failure.Body.Budget)
		}
	}
	return tried
}

// presumePass takes a peer's new claim on a goal as word of its next pass. The
// record of that may be lost on the way, and idle nodes would then all repeat it.
func (g *goal) presumePass() {
	if l := g.route.lane; g.hold != peerClaimed && l != nil && l.isPass(g.route.stage) {
		g.route.missed = l.Passes[g.route.stage]
	}
}

// miss ends a pass that found no proof. The goal goes behind the rest of its
// file in the batch, and moveOn then decides for them all.
func (n *Node) miss(attempt *job) {
	g := attempt.goal
	g.route.missed = attempt.Budget
	if !n.secret(g) {
		n.lanes.misses[attempt.Budget] = append(n.lanes.misses[attempt.Budget], g.Subject)
	}
	if b := g.batch; b != nil {
		file := b.firstFile()
		copy(file, file[1:])
		file[len(file)-1] = g
	}
}

// firstFile returns the goals at the front of a batch that share a file.
func (b *batch) firstFile() []*goal {
	end := slices.IndexFunc(b.goals, func(g *goal) bool { return g.File != b.goals[0].File })
	if end < 0 {
		return b.goals
	}
	return b.goals[:end]
}

// moveOn lets go of the goals at the front of a batch that should wait: they have
// had its pass, or new goals have come that lack their first. It stays with a
// file if coming back would cost too much beside the work left in it.
func (n *Node) moveOn(b *batch) {
	const (
		workPerReach = 4
		slightReach  = 2 * time.Second // never worth a delay of others' passes
		warmFiles    = 3               // the workers keep so many open in any case
	)
	l := b.lane
	overtaken := l.isPass(0) && b.stage > 0 && b.arrivals != l.arrivals && l.waiting[0] > 0
	waits := func(g *goal) bool { return g.route.stage > b.stage || overtaken && g.lease.tenure == nil }
	for len(b.goals) > 0 && waits(b.goals[0]) {
		first, file := b.goals[0], slices.Clone(b.firstFile())
		work := l.budgetAt(first.route.stage) * time.Duration(len(file))
		if b.opened == first.File && b.reach > max(work/workPerReach, slightReach) && len(n.goals.byFile) > warmFiles {
			return
		}
		// Our next claim would tell peers soon enough, unless they are short of work.
		n.claims.shrunk = n.claims.shrunk || n.roster.workers() > 0 && !n.plenty(l)
		for _, g := range file {
			if waits(g) {
				n.release(g)
			}
		}
	}
}

// openStages is how many of a lane's stages it may take goals from. While the pool
// is first read more goals are coming, and a long attempt would hold up the reading.
func (n *Node) openStages(l *lane) int {
	if l.isPass(0) && !n.goals.everRead && !n.due(max(l.passedAt, n.started).Add(l.Budget)) {
		return 1
	}
	return len(l.waiting)
}

// reached notes what it cost to get to a hole of a file.
func (b *batch) reached(file string, took time.Duration) {
	if b.opened != file {
		b.opened, b.reach = file, 0
	}
	b.reach = max(b.reach, took)
}

// publishMisses tells peers, and our next run, of the passes since it last did.
func (n *Node) publishMisses() {
	misses := n.lanes.misses
	if len(misses) == 0 {
		return
	}
	for _, budget := range slices.Sorted(maps.Keys(misses)) {
		for subjects := range slices.Chunk(misses[budget], crdt.MaxPassSubjects) {
			n.publish(crdt.Pass{Lane: n.config.Lane.Name, Budget: budget, Subjects: subjects}, n.now.Add(failureLife))
		}
	}
	clear(misses)
}
