package node

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/shard"
)

// batch is the goals that one worker has claimed, in the order it tries them.
type batch struct {
	lane     *lane
	stage    int
	arrivals int // the lane's, when it was taken
	goals    []*goal
	takenAt  crdt.Time
	readyAt  crdt.Time // when rivals have had time to speak

	opened string        // the file of its last attempt
	reach  time.Duration // what getting to that file's holes has cost
}

type claimTable struct {
	batches []*batch
	epoch   crdt.Epoch // the highest that this key is known to have used

	grown            bool      // we hold a goal that our published claim lacks
	shrunk           bool      // our published claim lists a goal that others should take
	listed           int       // how many tasks it lists
	expires, renewAt crdt.Time // of our published claim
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
func (n *Node) ourTurn(l *lane) bool {
	const nodesPerSettle = 16
	backlog := l.backlog()
	if backlog > 0 && !l.busy {
		spread := l.Settle * time.Duration(len(n.roster.members)/backlog/nodesPerSettle)
		l.notBefore = n.now.Add(time.Duration(n.random.Int64N(int64(spread) + 1)))
	}
	l.busy = backlog > 0
	return l.busy && n.due(l.notBefore)
}

// claimBatch takes more work for a lane, and reports whether there was any.
func (n *Node) claimBatch(l *lane) bool {
	if n.life.joining || !n.ourTurn(l) {
		return false
	}
	goals, ours := n.chooseBatch(l)
	if len(goals) == 0 {
		return false
	}
	claimed := &batch{lane: l, stage: goals[0].route.stage, arrivals: l.arrivals, goals: goals, takenAt: n.now, readyAt: n.now}
	if claimed.stage == 0 {
		l.passedAt = n.now
	}
	if contested := !ours || !n.unrivalled(l); contested && len(n.links.peers) > 0 && n.config.Policy == Mesh {
		claimed.readyAt = n.now.Add(l.Settle)
	}
	for _, g := range goals {
		g.batch = claimed
		g.recount()
	}
	n.claims.batches = append(n.claims.batches, claimed)
	n.claims.grown = true
	return true
}

// unrivalled reports whether goals that fall to us can do without a claim's
// settling: the lane's attempts are short, the mesh has had time to agree on who
// is in it, and there is work enough for all.
func (n *Node) unrivalled(l *lane) bool {
	acquainted := len(n.roster.members) >= len(n.links.peers) && n.roster.grewAt.Add(2*heartbeatGap) <= n.now
	return l.Batch > 1 && acquainted && n.plenty(l)
}

// plenty reports whether no worker of the mesh is about to run out of goals.
func (n *Node) plenty(l *lane) bool {
	const goalsPerWorker = 4
	return l.backlog() >= goalsPerWorker*(n.limits.workers+n.roster.workers())
}

// release stops holding a goal. Peers learn that from our next claim, if a
// candidate or a failure has not told them more.
func (n *Node) release(g *goal) {
	held := g.batch
	g.batch = nil
	if g.recount(); held == nil {
		return
	}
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
			g.presumePass()
			return peerClaimed, until
		}
	}
	return free, never
}

// publishClaim tells peers what we hold: when that has grown, when we have let
// go of something, and before the last claim lapses.
func (n *Node) publishClaim() {
	claims := &n.claims
	outdated := claims.listed > 0 && (len(claims.batches) == 0 || claims.shrunk || n.due(claims.renewAt))
	if claims.grown || outdated || len(claims.batches) == 0 {
		n.publishMisses() // before peers see those goals come free
	}
	if !claims.grown && !outdated {
		return
	}
	var tasks []crdt.Task
	if n.config.Mesh != Alone && n.config.Policy == Mesh {
		tasks = n.claimedTasks()
	}
	if len(tasks) > 0 || claims.listed > 0 {
		life := n.claimLife()
		claims.expires, claims.renewAt = n.now.Add(life), n.now.Add(life/2)
		n.publish(crdt.Claim{Epoch: n.nextEpoch(), Tasks: tasks}, claims.expires)
		n.wakeAt(claims.renewAt)
	}
	claims.grown, claims.shrunk, claims.listed = false, false, len(tasks)
}

// claimLife is the longest of the lanes that hold goals: to lose a model's claim
// costs more than to wait out one of tactics. A release must outlast what it replaces.
func (n *Node) claimLife() time.Duration {
	life := max(n.config.Lane.ClaimLife, max(n.claims.expires, n.now).Sub(n.now))
	for _, b := range n.claims.batches {
		life = max(life, b.lane.ClaimLife)
	}
	return min(life, crdt.MaxClaimLife)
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
