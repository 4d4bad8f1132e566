package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// batch is the goals that one worker has claimed, in the order it tries them.
type batch struct {
	goals   []*goal
	takenAt crdt.Time
	readyAt crdt.Time // when rivals have had time to speak
}

type claimTable struct {
	batches []*batch
	epoch   crdt.Epoch // the highest that this key is known to have used

	busy      bool      // our last look for work found some
	notBefore crdt.Time // when we may claim, after being idle

	grown   bool      // we hold a goal that our published claim lacks
	shrunk  bool      // our published claim lists a goal that others should take
	listed  int       // how many tasks it lists
	expires crdt.Time // of our published claim
}

// waitingOrFree counts the goals that we hold and that have no hold on them.
func (c *claimTable) waitingOrFree() int {
	count := 0
	for _, b := range c.batches {
		for _, g := range b.goals {
			if g.hold == free {
				count++
			}
		}
	}
	return count
}

// nextEpoch returns an epoch above all that this key has used. The clock keeps
// that so when the disk has been rolled back.
func (n *Node) nextEpoch() crdt.Epoch {
	n.claims.epoch = max(n.claims.epoch+1, crdt.Epoch(n.now))
	return n.claims.epoch
}

// ourTurn reports whether there is work to claim now. Idle nodes all see a goal
// come free at once, so where they far outnumber the goals each first waits a
// random time, and most then hear another's claim before making their own.
func (n *Node) ourTurn() bool {
	const nodesPerSettle = 16
	claims, available := &n.claims, n.anyAvailable()
	if available && !claims.busy {
		spread := n.config.Lane.Settle * time.Duration(len(n.roster.members)/n.goals.held[free]/nodesPerSettle)
		claims.notBefore = n.now.Add(time.Duration(n.random.Int64N(int64(spread) + 1)))
	}
	claims.busy = available
	return available && n.due(claims.notBefore)
}

// claimBatch takes more work, and reports whether there was any.
func (n *Node) claimBatch() bool {
	if n.life.joining || !n.ourTurn() {
		return false
	}
	claimed := &batch{goals: n.chooseBatch(), takenAt: n.now, readyAt: n.now}
	if len(claimed.goals) == 0 {
		return false
	}
	if len(n.links.peers) > 0 && n.config.Policy == Mesh {
		claimed.readyAt = n.now.Add(n.config.Lane.Settle)
	}
	for _, g := range claimed.goals {
		g.batch = claimed
	}
	n.claims.batches = append(n.claims.batches, claimed)
	n.claims.grown = true
	return true
}

// release stops holding a goal. Peers learn that from our next claim, if a
// candidate or a failure has not told them more.
func (n *Node) release(g *goal) {
	held := g.batch
	if held == nil {
		return
	}
	g.batch = nil
	held.goals = slices.DeleteFunc(held.goals, func(other *goal) bool { return other == g })
	if len(held.goals) == 0 {
		n.claims.batches = slices.DeleteFunc(n.claims.batches, func(other *batch) bool { return other == held })
	}
}

// abandon gives a goal up, and stops any attempt at it. A proof that the
// attempt has already found still counts.
func (n *Node) abandon(g *goal) {
	n.cancel(g.attempt)
	n.claims.shrunk = n.claims.shrunk || g.batch != nil && g.hold == free
	n.release(g)
}

func (n *Node) abandonAll() {
	for len(n.claims.batches) > 0 {
		n.abandon(n.claims.batches[0].goals[0])
	}
}

// holdIfClaimed yields to a peer's claim. When we hold the goal too, the higher
// rendezvous score keeps it, unless our own claim has lapsed, as after a sleep.
func (n *Node) holdIfClaimed(g *goal) (hold, crdt.Time) {
	if g.lease.strict {
		return free, never
	}
	contending := g.batch != nil && (n.claims.grown || n.claims.expires > n.now)
	for rival := range crdt.About[crdt.Claim](n.records.view, g.Task) {
		if rival.Author == n.self.key || contending && shard.Score(shard.PointOf(rival.Author[:]), g.point) < n.self.score(g.point) {
			continue
		}
		if until := n.waitFor(g, forClaim, rival.Author, rival.Expires); until != never {
			return peerClaimed, until
		}
	}
	return free, never
}

// publishClaim tells peers what we hold: when that has grown, when we have let
// go of something, and before the last claim lapses.
func (n *Node) publishClaim() {
	claims := &n.claims
	if n.config.Mesh == Alone || n.config.Policy != Mesh {
		return
	}
	life := n.config.Lane.ClaimLife
	outdated := claims.listed > 0 && (len(claims.batches) == 0 || claims.shrunk || n.due(claims.expires.Add(-life/2)))
	if !claims.grown && !outdated {
		return
	}
	tasks := n.claimedTasks()
	if len(tasks) > 0 || claims.listed > 0 {
		claims.expires = n.now.Add(life)
		n.publish(crdt.Claim{Epoch: n.nextEpoch(), Tasks: tasks}, claims.expires)
		n.wakeAt(claims.expires.Add(-life / 2))
	}
	claims.grown, claims.shrunk, claims.listed = false, false, len(tasks)
}

// claimedTasks lists what we hold, as far as one record may. It takes each
// batch's first goals first, since those are the ones under way.
func (n *Node) claimedTasks() []crdt.Task {
	var tasks []crdt.Task
	room := crdt.MaxClaimBytes
	for depth := range n.config.Lane.Batch {
		for _, b := range n.claims.batches {
			if depth >= len(b.goals) || n.secret(b.goals[depth]) {
				continue
			}
			task := b.goals[depth].Task
			if room -= len(task); room < 0 || len(tasks) == crdt.MaxClaimTasks {
				return tasks
			}
			tasks = append(tasks, task)
		}
	}
	return tasks
}
