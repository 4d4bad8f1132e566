package goals

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/shard"
)

// order keeps the goals sorted as this agent takes them.
type order struct {
	roster *peers.Roster
	agent  uint32  // the cksum of its name
	sorted []*Goal // nil when they must be sorted again
	shards int     // that they are sorted for
	moves  int     // since the order was last read

	critical  int   // how many goals have a tail
	aged      *Goal // goes first in its band
	nextAging crdt.Time
}

// Ordered returns the goals in this agent's order. The next change to a goal may rearrange the slice.
func (t *Table) Ordered() []*Goal {
	o := &t.order
	if shards := o.roster.Shards(); o.sorted == nil || o.shards != shards {
		o.shards, o.sorted = shards, t.SortedFor(t.env.Agent, shards)
	}
	o.moves = 0
	return o.sorted
}

// SortedFor returns the goals in any agent's order.
func (t *Table) SortedFor(agent string, shards int) (goals []*Goal) {
	keys, cksum := make([]sortKey, 0, len(t.ByTask)), shard.Cksum(agent)
	for _, g := range t.ByTask {
		keys = append(keys, t.order.keyOf(g, cksum, shards))
	}
	slices.SortFunc(keys, sortKey.compare) // goals lie too far apart in memory to compare quickly
	for _, key := range keys {
		goals = append(goals, key.goal)
	}
	return goals
}

// sortKey orders goals. Within each band the agent's own shard comes first, then the
// project's rank, then the critical path. A project that ranks every goal, as unsorry
// does, therefore keeps its order.
type sortKey struct {
	band, group, rank int
	tail              time.Duration
	file              string
	line              int
	goal              *Goal
}

func (o *order) keyOf(g *Goal, agent uint32, shards int) sortKey {
	group := 2
	if g == o.aged {
		group = 0
	} else if int64(agent)%int64(shards) == int64(g.Cksum)%int64(shards) {
		group = 1
	}
	return sortKey{g.Band, group, g.Rank, g.tail, g.File, g.Line, g}
}

func (k sortKey) compare(other sortKey) int {
	switch {
	case k.band != other.band:
		return cmp.Compare(k.band, other.band)
	case k.group != other.group:
		return k.group - other.group
	case k.rank != other.rank:
		return cmp.Compare(k.rank, other.rank)
	case k.tail != other.tail:
		return cmp.Compare(other.tail, k.tail)
	case k.file != other.file:
		return strings.Compare(k.file, other.file)
	case k.line != other.line:
		return k.line - other.line
	}
	return cmp.Compare(k.goal.Task, other.goal.Task)
}

// remove takes a goal out of the order, before a change to its sortKey.
func (o *order) remove(g *Goal) {
	o.countMove()
	if o.sorted != nil {
		at := o.search(g)
		o.sorted = slices.Delete(o.sorted, at, at+1)
	}
}

func (o *order) insert(g *Goal) {
	o.countMove()
	if o.sorted != nil {
		o.sorted = slices.Insert(o.sorted, o.search(g), g)
	}
}

// countMove gives the order up when so many goals move that to sort them all is cheaper.
func (o *order) countMove() {
	const mostMoves = 512
	o.moves++
	if o.moves > mostMoves {
		o.sorted = nil
	}
}

func (o *order) search(g *Goal) int {
	at, _ := slices.BinarySearchFunc(o.sorted, o.keyOf(g, o.agent, o.shards), func(other *Goal, sought sortKey) int {
		return o.keyOf(other, o.agent, o.shards).compare(sought)
	})
	return at
}

func (o *order) forget(g *Goal) {
	o.remove(g)
	if g.tail > 0 {
		o.critical--
	}
	if o.aged == g {
		o.aged = nil
	}
}

// setTail moves a goal to where its place on the critical path puts it.
func (o *order) setTail(g *Goal, tail time.Duration) {
	if tail != g.tail {
		o.remove(g)
		o.critical += cmp.Compare(tail, 0) - cmp.Compare(g.tail, 0)
		g.tail = tail
		o.insert(g)
	}
}

// Age now and then moves the goal that has waited longest to the front, so that an endless stream
// of critical goals cannot starve it. It asks for no wake: the order matters only when a worker comes free.
func (t *Table) Age() {
	o, now := &t.order, t.env.Now
	interval := max(time.Minute, 4*t.attempt) // so that most attempts still go by rank
	switch {
	case o.critical == 0 || o.nextAging == step.Never || o.nextAging > now.Add(interval):
		o.nextAging = now.Add(interval)
	case o.nextAging <= now:
		o.nextAging = now.Add(interval)
		o.setAged(longestPassedOver(t.Ordered()))
	}
}

// longestPassedOver returns the oldest waiting goal that a more critical one goes before, or nil.
func longestPassedOver(ordered []*Goal) (oldest *Goal) {
	longest := map[[2]int]time.Duration{} // by band and rank, since the critical path orders only equals
	for _, g := range ordered {
		if g.Readiness != Ready {
			continue
		}
		equals := [2]int{g.Band, g.Rank}
		if g.tail > longest[equals] {
			longest[equals] = g.tail
		}
		if g.tail < longest[equals] && g.Available() && len(g.Split.Parts) == 0 && (oldest == nil || g.arrival < oldest.arrival) {
			oldest = g
		}
	}
	return oldest
}

func (o *order) setAged(g *Goal) {
	if before := o.aged; before != nil {
		o.remove(before)
		o.aged = nil
		o.insert(before)
	}
	if g != nil {
		o.remove(g)
		o.aged = g
		o.insert(g)
	}
}
