package claims

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/lanes"
)

// Batch is the goals that one worker has claimed, in the order in which it tries them.
type Batch struct {
	Lane    *lanes.Lane
	Goals   []*goals.Goal
	ReadyAt crdt.Time // when rival claims have had time to arrive

	stage    int
	arrivals int           // the lane's, when it was claimed
	opened   string        // the file of its last attempt
	reach    time.Duration // the CPU time that Lean took to elaborate that file up to a hole
}

// Running reports whether the batch's first goal is being attempted.
func (b *Batch) Running() bool { return b.Goals[0].Attempting }

// firstFile returns the goals at the front of a batch that share a file.
func (b *Batch) firstFile() []*goals.Goal {
	if end := slices.IndexFunc(b.Goals, func(g *goals.Goal) bool { return g.File != b.Goals[0].File }); end >= 0 {
		return b.Goals[:end]
	}
	return b.Goals
}

// turn is when a lane may claim.
type turn struct {
	busy         bool      // its last look for work found some
	notBefore    crdt.Time // after being idle
	firstStageAt crdt.Time // when it last took goals from its first stage
}

// Claim takes another batch for a lane, and returns whether there was one.
func (t *Table) Claim(l *lanes.Lane) bool {
	if t.links.Joining || !t.awaitTurn(l) {
		return false
	}
	first, ours := t.chooseFirst(l, t.awaitStages(l))
	if first == nil {
		return false
	}
	now := t.env.Now
	b := &Batch{Lane: l, Goals: t.fill(l, first, ours), ReadyAt: now, stage: first.Route.Stage, arrivals: l.Arrivals}
	if b.stage == 0 {
		t.turns[l.Index].firstStageAt = now
	}
	// Short attempts at our own goals need not wait for rivals, once all agree who is in the mesh and have work enough.
	unrivalled := ours && l.Batch > 1 && len(t.roster.Members) >= len(t.links.Peers) && t.roster.StableAt() <= now && t.plenty(l)
	if !unrivalled && len(t.links.Peers) > 0 {
		b.ReadyAt = now.Add(l.Settle)
	}
	for _, g := range b.Goals {
		t.batchOf[g], g.Claimed, g.ClaimedAt = b, true, now
		t.goals.Tally.Recount(g)
	}
	t.Batches, t.lacks = append(t.Batches, b), true
	return true
}

// awaitTurn returns whether the lane has work to claim now. Idle nodes all see a goal
// come free at once, so where they far outnumber the goals each first waits a
// random time, and most then hear another's claim before making their own.
func (t *Table) awaitTurn(l *lanes.Lane) bool {
	const nodesPerSettle = 16
	turn, backlog := &t.turns[l.Index], l.Backlog()
	if backlog > 0 && !turn.busy {
		spread := l.Settle * time.Duration(len(t.roster.Members)/backlog/nodesPerSettle)
		turn.notBefore = t.env.Now.Add(time.Duration(t.env.Random.Int64N(int64(spread) + 1)))
	}
	turn.busy = backlog > 0
	return turn.busy && t.env.Await(turn.notBefore)
}

// awaitStages returns how many of a lane's stages it may take goals from now. While the
// project is first read more goals are coming, and a long attempt would delay the reading.
func (t *Table) awaitStages(l *lanes.Lane) int {
	if l.IsPass(0) && !t.goals.EverRead && !t.env.Await(max(t.turns[l.Index].firstStageAt, t.env.Started).Add(l.Budget)) {
		return 1
	}
	return len(l.Waiting)
}

// plenty reports whether no worker of the mesh is about to run out of goals.
func (t *Table) plenty(l *lanes.Lane) bool {
	const goalsPerWorker = 4
	return l.Backlog() >= goalsPerWorker*(t.jobs.Allowed+t.roster.Workers())
}

func waitsAt(g *goals.Goal, l *lanes.Lane, stage int) bool {
	return g.Route.Stage == stage && g.Route.Queue == l.Queue && g.Available()
}

// chooseFirst returns the goal that starts a lane's next batch, or nil, and whether it is ours
// by right. It looks in the first stage that has goals of ours. It takes a peer's goal only
// when the peer is far behind with that stage, or nothing else is left.
func (t *Table) chooseFirst(l *lanes.Lane, stages int) (first *goals.Goal, ours bool) {
	for stage, waiting := range l.Waiting[:stages] {
		if waiting == 0 || first != nil && stage > len(l.Passes) {
			continue
		}
		chosen, ours := t.chooseAt(l, stage)
		if ours {
			return chosen, true
		}
		if first == nil {
			first = chosen
		}
		if waiting > l.Batch*t.roster.Workers() {
			break
		}
	}
	return first, false
}

// chooseAt returns the first goal of a stage that is ours by right. If none near the front is, it
// takes the one for which we score highest, so that nodes in that position still pick differently.
func (t *Table) chooseAt(l *lanes.Lane, stage int) (chosen *goals.Goal, ours bool) {
	window, self := min(t.window(l, stage), l.Waiting[stage]), &t.roster.Self
	for _, g := range t.goals.Ordered() {
		if !waitsAt(g, l, stage) {
			continue
		}
		if chosen != nil && g.Band != chosen.Band && !l.IsPass(stage) {
			break
		}
		if t.isOurs(g, l) {
			return g, true
		}
		if chosen == nil || self.Score(g.Point) > self.Score(chosen.Point) {
			chosen = g
		}
		window--
		if window == 0 {
			break
		}
	}
	return chosen, false
}

// window is how far from the front of a stage we look for goals of our own.
func (t *Table) window(l *lanes.Lane, stage int) int {
	window := 4*len(t.roster.Members) + 8
	if l.IsPass(stage) {
		return window * l.Batch
	}
	return window
}

// isOurs reports whether no working peer has a better right to the goal. Where
// a lane takes a file's goals together they span every shard, so the file decides.
func (t *Table) isOurs(g *goals.Goal, l *lanes.Lane) bool {
	if l.Batch > 1 && len(t.goals.ByFile[g.File]) > 1 {
		return t.roster.Owns(g.FilePoint, g.Cksum, 1)
	}
	return t.roster.Owns(g.Point, g.Cksum, t.roster.Shards())
}

// fill adds more of the first goal's file to a batch, since reaching a hole costs more
// than trying it. A pass costs less than a claim, so it takes further files too.
// As the goals run out batches shrink, so that all workers finish together.
func (t *Table) fill(l *lanes.Lane, first *goals.Goal, ours bool) (chosen []*goals.Goal) {
	stage, shares := first.Route.Stage, t.jobs.Allowed+t.roster.Workers()
	if stage > 0 || !l.IsPass(stage) { // only a first pass is too short to leave others idle
		shares = 2*shares - 1
	}
	size := min(l.Batch, (l.Backlog()+shares-1)/shares)
	wanted := func(g *goals.Goal) bool { return waitsAt(g, l, stage) && !slices.Contains(chosen, g) }
	addFile := func(lead *goals.Goal) {
		chosen = append(chosen, lead)
		file := slices.All(t.goals.ByFile[lead.File])
		if !ours { // away from the end at which its owner works
			file = slices.Backward(t.goals.ByFile[lead.File])
		}
		for _, g := range file {
			if len(chosen) == size {
				break
			}
			if wanted(g) {
				chosen = append(chosen, g)
			}
		}
	}
	addFile(first)
	if !l.IsPass(stage) {
		return chosen
	}
	order, window := t.goals.Ordered(), t.window(l, stage)
	for _, g := range order[slices.Index(order, first):] {
		if len(chosen) == size || window == 0 {
			break
		}
		if wanted(g) {
			window--
			if !ours || t.isOurs(g, l) {
				addFile(g)
			}
		}
	}
	return chosen
}

// NoteReach notes the CPU time that Lean took to elaborate a claimed goal's file up to its hole.
func (t *Table) NoteReach(g *goals.Goal, took time.Duration) {
	if b := t.batchOf[g]; b != nil && b.opened == g.File {
		b.reach = max(b.reach, took)
	} else if b != nil {
		b.opened, b.reach = g.File, took
	}
}

// Requeue puts a goal behind the rest of its file in its batch, after a pass. Trim then decides for them all.
func (t *Table) Requeue(g *goals.Goal) {
	if b := t.batchOf[g]; b != nil {
		file := b.firstFile()
		copy(file, file[1:])
		file[len(file)-1] = g
	}
}

// Trim releases the goals at the front of an idle batch that should wait. A goal waits if it has had the
// pass that the batch was claimed for. It also waits, unless it is leased, if new goals have arrived
// that have not had their first pass. Trim keeps a file if opening it again would cost too much
// beside the work left in it.
func (t *Table) Trim(b *Batch, leased func(*goals.Goal) bool) {
	const (
		workPerReach = 4
		slightReach  = 2 * time.Second // never worth a delay of others' passes
		warmFiles    = 3               // the workers keep so many open in any case
	)
	l := b.Lane
	overtaken := l.IsPass(0) && b.stage > 0 && b.arrivals != l.Arrivals && l.Waiting[0] > 0
	shouldWait := func(g *goals.Goal) bool { return g.Route.Stage > b.stage || overtaken && !leased(g) }
	for len(b.Goals) > 0 && shouldWait(b.Goals[0]) {
		first, file := b.Goals[0], slices.Clone(b.firstFile())
		work := l.BudgetAt(first.Route.Stage) * time.Duration(len(file))
		if b.opened == first.File && b.reach > max(work/workPerReach, slightReach) && len(t.goals.ByFile) > warmFiles {
			return
		}
		// Our next claim would tell peers soon enough, unless they are short of work.
		t.outdated = t.outdated || t.roster.Workers() > 0 && !t.plenty(l)
		for _, g := range file {
			if shouldWait(g) {
				t.Release(g)
			}
		}
	}
}
