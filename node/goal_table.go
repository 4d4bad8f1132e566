package node

import (
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/graph"
	"github.com/qedmesh/qedmesh/shard"
)

// goal is a Goal with all that this node has worked out about it.
type goal struct {
	Goal
	point, filePoint shard.Point
	cksum            uint32
	arrival          int32 // counts the goals, in the order in which we learnt of them

	// The small fields stand together, since an anchor holds 100,000 goals.
	hold            hold // as the last review found
	stale           bool
	gone            bool // merged, filled, or replaced by a new binding
	awaitsPool      bool
	rechecking      bool // it has no leader only because an edit has a proof checked again
	spoiled         bool // a certificate has held whose source did not
	tried           bool // a full attempt of ours has ended in this run
	precedentFailed bool // the proof of an earlier binding has been tried

	// Its place among other goals.
	parent      *goal       // whose sketch it is a hole of, or nil for a goal of the pool
	needs       []crdt.Task // as the pool says
	tail        time.Duration
	solvedAfter JobID // the last job that started before it was proved

	// What the last review found.
	result      State        // certified, refuted or submitted, if it is
	leasedUntil crdt.Time    // the last deadline of its leases, if it had any
	leader      *signedOffer // the earliest that we accept, or nil
	refutation  *signedOffer // likewise
	split       division
	check       check // the check that it needs next
	reviewAt    crdt.Time
	counted     censusRow

	patience *patience // with what peers have said of it; nil until one has kept us off it
	batch    *batch    // set while we claim it
	attempt  *job      // set while we attempt it
	checking *job      // set while we check one of its candidates
	rest     rest
	lease    goalLease
	route    goalRoute
}

type goalTable struct {
	byTask map[crdt.Task]*goal
	byFile map[string][]*goal
	merged map[crdt.Task]bool
	graph  *graph.Graph
	order  ordering
	census census
	groups groupIndex
	learnt int

	sources sourceTable

	read     bool    // every file has been read since the last change
	everRead bool    // or at all
	awaiting []*goal // that wait for a reading to end

	held    [holdCount]int // how many goals each hold has
	stale   []*goal
	reviews *btree.BTreeG[*goal] // those with a reviewAt, soonest first
}

func newGoalTable(config Config) goalTable {
	byTask := map[crdt.Task]*goal{}
	return goalTable{
		byTask: byTask, byFile: map[string][]*goal{}, merged: map[crdt.Task]bool{},
		census: newCensus(), graph: newGraph(byTask, config.Lane.Budget), reviews: newSchedule(),
	}
}

func (e FileRead) apply(n *Node) {
	n.noteFileRead(e)
	if e.Problem != "" {
		n.notify(NoticeWarning, "", e.Path+": "+e.Problem)
	}
	before := n.goals.byFile[e.Path]
	after := make([]*goal, 0, len(e.Goals))
	dropped := make(map[*goal]bool, len(before))
	for _, g := range before {
		dropped[g] = true
	}
	for _, found := range e.Goals {
		if found.Task == "" || len(found.Task) > crdt.MaxTaskBytes {
			n.notify(NoticeWarning, "", e.Path+": a goal's name is too long for a record, so it is passed over; shorten it")
			continue
		}
		g := n.learnGoal(nil, found)
		if needs := e.Needs[g.Task]; !slices.Equal(needs, g.needs) {
			g.needs = needs
			n.markStale(g)
		}
		after = append(after, g)
		delete(dropped, g)
	}
	for _, g := range before {
		if dropped[g] && g.File == e.Path {
			n.forgetGoal(g, "the hole is gone")
		}
	}
	n.goals.byFile[e.Path] = after
	if len(after) == 0 {
		delete(n.goals.byFile, e.Path)
	}
}

func (e PoolRead) apply(n *Node) {
	if n.goals.read = !e.Stale; e.Stale {
		return
	}
	for _, g := range n.goals.awaiting {
		g.awaitsPool = false
		n.markStale(g)
	}
	n.goals.everRead, n.goals.awaiting = true, nil
	n.screenRecords()
}

func (e GoalsMerged) apply(n *Node) {
	for _, task := range e.Tasks {
		if g := n.goals.byTask[task]; g != nil {
			n.forgetGoal(g, "upstream merged a proof")
			n.notify(NoticeMerged, task, "")
		}
		n.goals.merged[task] = true
	}
}

// learnGoal adds a goal of the pool, or a part of parent, or brings it up to
// date. A new binding is a new goal.
func (n *Node) learnGoal(parent *goal, found Goal) *goal {
	g := n.goals.byTask[found.Task]
	switch {
	case g == nil:
	case g.parent != parent:
		n.forgetGoal(g, "upstream now has a goal of that name")
	case g.Binding != found.Binding:
		n.forgetGoal(g, "its statement changed")
	case g.Goal == found:
		return g
	default:
		n.unlist(g)
	}
	if g == nil || g.gone {
		n.goals.learnt++
		g = &goal{cksum: shard.Cksum(string(found.Task)), point: shard.PointOf([]byte(found.Task)), parent: parent, arrival: int32(n.goals.learnt)}
		n.goals.byTask[found.Task] = g
		n.goals.held[g.hold]++
		n.goals.census.enter(g)
		delete(n.goals.merged, found.Task)
	}
	g.Goal, g.filePoint = found, shard.PointOf([]byte(found.File))
	if parent != nil { // parts are for different nodes, though they share a file
		g.filePoint = g.point
	}
	n.list(g)
	n.markStale(g)
	return g
}

// forgetGoal drops a goal and its parts, and fences the work on them.
func (n *Node) forgetGoal(g *goal, why string) {
	if g.gone {
		return
	}
	g.gone = true
	for _, part := range g.split.parts {
		n.forgetGoal(part, why)
	}
	n.forgetSubmission(g)
	n.fence(g, why)
	n.tellLedger(g.Task)
	n.cancel(g.checking)
	n.want(g, check{})
	n.unschedule(g)
	n.goals.held[g.hold]--
	n.goals.census.leave(g)
	n.unlist(g)
	n.goals.order.setTail(g, 0)
	if n.goals.order.aged == g {
		n.goals.order.aged = nil
	}
	delete(n.goals.byTask, g.Task)
	n.link(g)
	n.markStale(g.parent)
}

// inPool reports whether the task is a goal of ours, or could be a part of one.
// Unlike the parts that we have, that is the same on every node.
func (n *Node) inPool(task crdt.Task) bool { return n.poolGoal(task) != nil }

// poolGoal returns the task's goal, or else one that it could be a part of, or nil.
func (n *Node) poolGoal(task crdt.Task) *goal {
	for range crdt.MaxDepth {
		whole, isPart := task.Whole()
		if !isPart || n.goals.byTask[task] != nil {
			break
		}
		task = whole
	}
	return n.goals.byTask[task]
}
