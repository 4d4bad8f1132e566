package node

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// goal is a Goal with all that this node has worked out about it.
type goal struct {
	Goal
	cksum            uint32
	point, filePoint shard.Point
	gone             bool // merged, filled, or replaced by a new binding

	// What the last review found.
	hold     hold
	leader   *candidate // the earliest that we accept, or nil
	check    check      // the check that it needs next
	stale    bool
	reviewAt crdt.Time

	// What peers have said of it, and what came of that.
	patience patience
	doubted  bool // a peer has failed at it, so untried goals go first
	spoiled  bool // a certificate has held whose source did not

	batch    *batch // set while we claim it
	attempt  *job   // set while we attempt it
	checking *job   // set while we check one of its candidates
	rest     rest
	lease    goalLease
	route    goalRoute
}

type candidate = crdt.Entry[crdt.Candidate]

// ledBy reports whether record is the leader of a goal, which may be nil.
func (g *goal) ledBy(record *crdt.Record) bool {
	return g != nil && g.leader != nil && g.leader.Record == record
}

type goalTable struct {
	byTask map[crdt.Task]*goal
	byFile map[string][]*goal
	merged map[crdt.Task]bool
	read   bool // every file has been read

	order       []*goal // nil when it must be sorted again
	orderShards int

	held    [holdCount]int // how many goals each hold has
	stale   []*goal
	reviews reviewHeap
}

func newGoalTable() goalTable {
	return goalTable{byTask: map[crdt.Task]*goal{}, byFile: map[string][]*goal{}, merged: map[crdt.Task]bool{}}
}

func (e FileRead) apply(n *Node) {
	n.noteFileRead(e)
	if e.Problem != "" {
		n.notify(NoticeWarning, "", e.Path+": "+e.Problem)
	}
	before := n.goals.byFile[e.Path]
	after := make([]*goal, 0, len(e.Goals))
	kept := make(map[*goal]bool, len(e.Goals))
	for _, found := range e.Goals {
		if found.Task == "" || len(found.Task) > crdt.MaxTaskBytes {
			n.notify(NoticeWarning, "", e.Path+": a goal's name is too long for a record, so it is passed over; shorten it")
			continue
		}
		g := n.learnGoal(found)
		after, kept[g] = append(after, g), true
	}
	for _, g := range before {
		if !kept[g] && g.File == e.Path {
			n.forgetGoal(g, "the hole is gone")
		}
	}
	n.goals.byFile[e.Path] = after
	if len(after) == 0 {
		delete(n.goals.byFile, e.Path)
	}
}

func (e PoolRead) apply(n *Node) { n.goals.read = !e.Stale }

func (e GoalsMerged) apply(n *Node) {
	for _, task := range e.Tasks {
		if g := n.goals.byTask[task]; g != nil {
			n.forgetGoal(g, "upstream merged a proof")
			n.notify(NoticeMerged, task, "")
		}
		n.goals.merged[task] = true
	}
}

// learnGoal adds a goal or brings it up to date. A new binding is a new goal.
func (n *Node) learnGoal(found Goal) *goal {
	g := n.goals.byTask[found.Task]
	if g != nil && g.Binding != found.Binding {
		n.forgetGoal(g, "its statement changed")
		g = nil
	}
	if g == nil {
		g = &goal{cksum: shard.Cksum(string(found.Task)), point: shard.PointOf([]byte(found.Task))}
		n.goals.byTask[found.Task] = g
		n.goals.held[g.hold]++
		delete(n.goals.merged, found.Task)
	}
	if g.Goal != found {
		g.Goal, g.filePoint = found, shard.PointOf([]byte(found.File))
		n.goals.order = nil
		n.markStale(g)
	}
	return g
}

// forgetGoal drops a goal, and fences the work on it.
func (n *Node) forgetGoal(g *goal, why string) {
	if g.gone {
		return
	}
	g.gone = true
	n.forgetSubmission(g)
	n.fence(g, why)
	n.tellLedger(g.Task)
	n.cancel(g.checking)
	n.want(g, check{})
	n.goals.held[g.hold]--
	n.goals.order = nil
	delete(n.goals.byTask, g.Task)
}

func (n *Node) shardCount() int {
	if n.config.Shards > 0 {
		return n.config.Shards
	}
	return shard.CountFor(len(n.roster.members) + 1)
}

// orderedGoals returns the goals in this agent's order: within each tier, its
// own shard first, and otherwise by rank.
func (n *Node) orderedGoals() []*goal {
	shards := n.shardCount()
	if n.goals.order != nil && n.goals.orderShards == shards {
		return n.goals.order
	}
	foreign := func(g *goal) int {
		if n.config.Policy == Rank || n.self.inShardOf(g, shards) {
			return 0
		}
		return 1
	}
	n.goals.orderShards = shards
	n.goals.order = slices.SortedFunc(maps.Values(n.goals.byTask), func(a, b *goal) int {
		if order := cmp.Or(cmp.Compare(a.Tier, b.Tier), foreign(a)-foreign(b), cmp.Compare(a.Rank, b.Rank)); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Task, b.Task))
	})
	return n.goals.order
}
