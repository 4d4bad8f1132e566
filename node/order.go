package node

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

const (
	// mostMoves is how many goals are moved one by one before sorting all is cheaper.
	mostMoves = 512
	// agingInterval is how often, at most, the goal that has waited longest passes the critical ones.
	agingInterval = time.Minute
)

// ordering keeps the goals in this agent's order.
type ordering struct {
	sorted []*goal // nil when they must be sorted again
	shards int     // that they are sorted for
	moves  int     // since the order was last read

	critical  int   // how many goals have a tail
	aged      *goal // goes first in its band
	nextAging crdt.Time
}

func (n *Node) shardCount() int {
	if n.config.Shards > 0 {
		return n.config.Shards
	}
	return shard.CountFor(len(n.roster.members) + 1)
}

// orderedGoals returns the goals in this agent's order. The next change to a
// goal may rearrange the slice.
func (n *Node) orderedGoals() []*goal {
	order := &n.goals.order
	if shards := n.shardCount(); order.sorted == nil || order.shards != shards {
		order.shards = shards
		order.sorted = n.sortedFor(&n.self, shards)
	}
	order.moves = 0
	return order.sorted
}

// place is where a goal stands in an agent's order. Within each band the agent's own
// shard comes first, then the pool's rank, then the critical path. A pool that ranks
// every goal, as unsorry's does, therefore keeps its order.
type place struct {
	band, group, rank int
	tail              time.Duration
	file              string
	line              int
	goal              *goal
}

func (n *Node) placeFor(agent *member, shards int, g *goal) place {
	group := 2
	if g == n.goals.order.aged {
		group = 0
	} else if n.config.Policy == Rank || agent.inShardOf(g, shards) {
		group = 1
	}
	return place{g.Band, group, g.Rank, g.tail, g.File, g.Line, g}
}

func (p place) compare(other place) int {
	switch {
	case p.band != other.band:
		return cmp.Compare(p.band, other.band)
	case p.group != other.group:
		return p.group - other.group
	case p.rank != other.rank:
		return cmp.Compare(p.rank, other.rank)
	case p.tail != other.tail:
		return cmp.Compare(other.tail, p.tail)
	case p.file != other.file:
		return strings.Compare(p.file, other.file)
	case p.line != other.line:
		return p.line - other.line
	}
	return cmp.Compare(p.goal.Task, other.goal.Task)
}

// sortedFor sorts places and not goals, which lie too far apart in memory to compare quickly.
func (n *Node) sortedFor(agent *member, shards int) (goals []*goal) {
	places := make([]place, 0, len(n.goals.byTask))
	for _, g := range n.goals.byTask {
		places = append(places, n.placeFor(agent, shards, g))
	}
	slices.SortFunc(places, place.compare)
	for _, p := range places {
		goals = append(goals, p.goal)
	}
	return goals
}

// unlist takes a goal out of the order, before a change to what orders it.
func (n *Node) unlist(g *goal) {
	if at, ok := n.indexOf(g); ok {
		n.goals.order.sorted = slices.Delete(n.goals.order.sorted, at, at+1)
	}
}

// list puts a goal into the order.
func (n *Node) list(g *goal) {
	if at, ok := n.indexOf(g); ok {
		n.goals.order.sorted = slices.Insert(n.goals.order.sorted, at, g)
	}
}

func (n *Node) indexOf(g *goal) (at int, ok bool) {
	order := &n.goals.order
	if order.moves++; order.moves > mostMoves {
		order.sorted = nil
	}
	if order.sorted == nil {
		return 0, false
	}
	at, _ = slices.BinarySearchFunc(order.sorted, n.placeFor(&n.self, order.shards, g), func(other *goal, sought place) int {
		return n.placeFor(&n.self, order.shards, other).compare(sought)
	})
	return at, true
}

// rerank moves a goal to where its place on the critical path puts it.
func (n *Node) rerank(g *goal) {
	tail := n.goals.graph.Tail(g.Task)
	if tail == g.tail {
		return
	}
	n.unlist(g)
	n.goals.order.setTail(g, tail)
	n.list(g)
}

func (o *ordering) setTail(g *goal, tail time.Duration) {
	if g.tail > 0 {
		o.critical--
	}
	if g.tail = tail; tail > 0 {
		o.critical++
	}
}

// age keeps an endless stream of critical goals from starving the others. It
// asks for no wake, since the order matters only when a worker comes free.
func (n *Node) age() {
	order := &n.goals.order
	interval := max(agingInterval, 4*n.windowLength()) // so that most attempts still go by rank
	switch {
	case order.critical == 0 || order.nextAging == never || order.nextAging > n.now.Add(interval):
		order.nextAging = n.now.Add(interval)
	case order.nextAging <= n.now:
		order.nextAging = n.now.Add(interval)
		n.promote(n.longestPassedOver())
	}
}

// longestPassedOver returns the oldest waiting goal that a more critical one
// goes before, or nil.
func (n *Node) longestPassedOver() (oldest *goal) {
	longest := map[[2]int]time.Duration{} // by band and rank, since the critical path orders only equals
	for _, g := range n.orderedGoals() {
		if g.hold != free {
			continue
		}
		equals := [2]int{g.Band, g.Rank}
		if g.tail > longest[equals] {
			longest[equals] = g.tail
		}
		if g.tail < longest[equals] && g.available() && len(g.split.parts) == 0 && (oldest == nil || g.arrival < oldest.arrival) {
			oldest = g
		}
	}
	return oldest
}

// promote makes a goal, or none, the aged one.
func (n *Node) promote(g *goal) {
	order := &n.goals.order
	if before := order.aged; before != nil {
		n.unlist(before)
		order.aged = nil
		n.list(before)
	}
	if g != nil {
		n.unlist(g)
		order.aged = g
		n.list(g)
	}
}
