package node

import "github.com/qedmesh/qedmesh/shard"

// available reports whether we may claim the goal now.
func (g *goal) available() bool {
	return g.hold == free && g.batch == nil && g.attempt == nil && !g.gone
}

// anyAvailable reports whether a search for a goal to claim is worth its cost.
func (n *Node) anyAvailable() bool { return n.goals.held[free] > n.claims.waitingOrFree() }

// chooseBatch returns the goals that a worker takes next: one chosen goal, and
// more of its file, since reaching a hole costs more than trying it. Near the
// end of the pool batches shrink, so that every worker has some.
func (n *Node) chooseBatch() []*goal {
	first := n.choose(false)
	if first == nil {
		first = n.choose(true)
	}
	if first == nil {
		return nil
	}
	workers := n.limits.workers + n.roster.workers()
	size := min(n.config.Lane.Batch, (n.goals.held[free]+workers-1)/workers)
	chosen := []*goal{first}
	for _, g := range n.goals.byFile[first.File] {
		if len(chosen) < size && g != first && g.available() && g.doubted == first.doubted {
			chosen = append(chosen, g)
		}
	}
	return chosen
}

// choose returns the first available goal that falls to us among the working
// nodes. If none near the front does, it takes the one for which we score
// highest, so that nodes that fall through together still pick differently.
// It looks among the goals that a peer has failed at, or among the others.
func (n *Node) choose(doubted bool) *goal {
	var fallback *goal
	window := 4*len(n.roster.members) + 8
	for _, g := range n.orderedGoals() {
		if !g.available() || g.doubted != doubted {
			continue
		}
		if fallback != nil && (window == 0 || g.Tier != fallback.Tier) {
			break
		}
		if n.config.Policy != Mesh || n.fallsToUs(g) {
			return g
		}
		if fallback == nil || n.self.score(g.point) > n.self.score(fallback.point) {
			fallback = g
		}
		window--
	}
	return fallback
}

// fallsToUs reports whether no working peer has a better right to the goal.
// Nodes of its shard come first, then the rendezvous score. Where a lane takes
// a file's goals together they span every shard, so the file decides.
func (n *Node) fallsToUs(g *goal) bool {
	shards, work := n.shardCount(), g.point
	if n.config.Lane.Batch > 1 && len(n.goals.byFile[g.File]) > 1 {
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
