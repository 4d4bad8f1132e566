package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/shard"
)

// available reports whether we may claim the goal now.
func (g *goal) available() bool {
	return g.hold == free && g.batch == nil && g.attempt == nil && !g.gone
}

func (g *goal) waitsAt(l *lane, stage int) bool {
	return g.route.stage == stage && g.route.lane == l && g.available()
}

// chooseBatch returns the goals that a lane takes next, and whether they fall
// to us. It takes from the first stage that has goals of ours. It takes a peer's
// pass only when the peer is far behind with it, or nothing else is left.
func (n *Node) chooseBatch(l *lane) (chosen []*goal, ours bool) {
	var fallback *goal
	for stage, waiting := range l.waiting[:n.openStages(l)] {
		if waiting == 0 || fallback != nil && stage > len(l.Passes) {
			continue
		}
		first, ours := n.choose(l, stage)
		if ours {
			return n.fillBatch(first, true), true
		}
		if fallback == nil {
			fallback = first
		}
		if waiting > l.Batch*n.roster.workers() {
			break
		}
	}
	if fallback == nil {
		return nil, false
	}
	return n.fillBatch(fallback, false), false
}

// fillBatch adds more of a chosen goal's file, since reaching a hole costs more
// than trying it. A pass costs less than a claim, so it takes further files too.
// Near the end of the pool batches shrink, so that all workers finish together.
func (n *Node) fillBatch(first *goal, ours bool) []*goal {
	l, stage := first.route.lane, first.route.stage
	shares := n.limits.workers + n.roster.workers()
	if stage > 0 || !l.isPass(stage) { // only a first pass is too short to leave others idle
		shares = 2*shares - 1
	}
	size := min(l.Batch, (l.backlog()+shares-1)/shares)
	var chosen []*goal
	addFile := func(lead *goal) {
		chosen = append(chosen, lead)
		file := slices.All(n.goals.byFile[lead.File])
		if !ours { // away from the end at which its owner works
			file = slices.Backward(n.goals.byFile[lead.File])
		}
		for _, g := range file {
			if len(chosen) == size {
				break
			}
			if g != lead && g.waitsAt(l, stage) && !slices.Contains(chosen, g) {
				chosen = append(chosen, g)
			}
		}
	}
	addFile(first)
	if !l.isPass(stage) {
		return chosen
	}
	order, window := n.orderedGoals(), n.window(l, stage)
	for _, g := range order[slices.Index(order, first):] {
		if len(chosen) == size || window == 0 {
			break
		}
		if g.waitsAt(l, stage) && !slices.Contains(chosen, g) {
			if window--; !ours || n.fallsToUs(g) {
				addFile(g)
			}
		}
	}
	return chosen
}

// window is how far from the front of a stage we look for goals of our own.
func (n *Node) window(l *lane, stage int) int {
	window := 4*len(n.roster.members) + 8
	if l.isPass(stage) {
		return window * l.Batch
	}
	return window
}

// choose returns the first goal of a stage that falls to us among the working
// nodes. If none near the front does, it takes the one for which we score
// highest, so that nodes that fall through together still pick differently.
func (n *Node) choose(l *lane, stage int) (chosen *goal, ours bool) {
	window := min(n.window(l, stage), l.waiting[stage])
	for _, g := range n.orderedGoals() {
		if !g.waitsAt(l, stage) {
			continue
		}
		if chosen != nil && g.Band != chosen.Band && !l.isPass(stage) {
			break
		}
		if n.fallsToUs(g) {
			return g, true
		}
		if chosen == nil || n.self.score(g.point) > n.self.score(chosen.point) {
			chosen = g
		}
		if window--; window == 0 {
			break
		}
	}
	return chosen, false
}

// fallsToUs reports whether no working peer has a better right to the goal.
// Nodes of its shard come first, then the rendezvous score. Where a lane takes
// a file's goals together they span every shard, so the file decides.
func (n *Node) fallsToUs(g *goal) bool {
	if n.config.Policy != Mesh {
		return true
	}
	shards, work := n.shardCount(), g.point
	if g.route.lane.Batch > 1 && len(n.goals.byFile[g.File]) > 1 {
		shards, work = 1, g.filePoint
	}
	ours, score := n.self.inShardOf(g, shards), n.self.score(work)
	for _, peer := range n.roster.members {
		if !peer.working() {
			continue
		}
		if theirs := peer.inShardOf(g, shards); theirs && !ours || theirs == ours && peer.score(work) > score {
			return false
		}
	}
	return true
}

func (m *member) inShardOf(g *goal, shards int) bool {
	return int64(m.cksum)%int64(shards) == int64(g.cksum)%int64(shards)
}

func (m *member) score(work shard.Point) uint64 { return shard.Score(m.point, work) }
