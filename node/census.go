package node

import (
	"iter"
	"maps"
)

// census counts the goals as their last reviews left them, so that to describe
// the pool takes no walk over it.
type census struct {
	counts map[censusRow]int
	// taken holds the goals that a peer claims or leases.
	taken map[*goal]bool
}

// censusRow is all that the census knows of a goal.
type censusRow struct {
	part, strict bool
	hold         hold
	result       State
}

// state leaves out our own work and leases, which come and go between reviews.
func (k censusRow) state() State {
	switch {
	case k.result != "":
		return k.result
	case k.hold == solved:
		return Proved
	case k.hold == blocked || k.hold == divided:
		return Blocked
	case k.hold == peerClaimed:
		return Claimed
	}
	return Open
}

func newCensus() census { return census{counts: map[censusRow]int{}, taken: map[*goal]bool{}} }

func (c census) enter(g *goal) {
	g.counted = censusRow{part: g.parent != nil, strict: g.lease.strict, hold: g.hold, result: g.result}
	c.counts[g.counted]++
	if g.leasedUntil != 0 || g.hold == peerClaimed {
		c.taken[g] = true
	}
}

func (c census) leave(g *goal) {
	c.counts[g.counted]--
	delete(c.taken, g)
}

// update follows a review.
func (c census) update(g *goal) {
	if !g.gone {
		c.leave(g)
		c.enter(g)
	}
}

// inHand yields the goals that someone may be at work on. Only their state can differ from the census's.
func (n *Node) inHand() iter.Seq[*goal] {
	taken, ours := n.goals.census.taken, map[*goal]bool{}
	for _, held := range n.claims.batches {
		for _, g := range held.goals {
			ours[g] = true
		}
	}
	for _, running := range n.jobs.running {
		if running.Kind == Attempt && !running.goal.gone {
			ours[running.goal] = true
		}
	}
	return func(yield func(*goal) bool) {
		for g := range taken {
			if !ours[g] && !yield(g) {
				return
			}
		}
		maps.Keys(ours)(yield)
	}
}

// countStates counts the goals of the pool, and the parts of those that are split. A state that none has is left out.
func (n *Node) countStates() (goals, parts map[State]int) {
	goals, parts = map[State]int{}, map[State]int{}
	add := func(part bool, state State, count int) {
		counts := goals
		if part {
			counts = parts
		}
		if counts[state] += count; counts[state] == 0 {
			delete(counts, state)
		}
	}
	add(false, Merged, len(n.goals.merged))
	for key, count := range n.goals.census.counts {
		add(key.part, key.state(), count)
	}
	for g := range n.inHand() {
		add(g.counted.part, g.counted.state(), -1)
		add(g.counted.part, n.stateOf(g), 1)
	}
	return goals, parts
}

// count counts the goals and parts of some kind.
func (c census) count(match func(censusRow) bool) (total int) {
	for key, count := range c.counts {
		if match(key) {
			total += count
		}
	}
	return total
}

func (n *Node) strictGoals() int {
	return n.goals.census.count(func(row censusRow) bool { return row.strict })
}
