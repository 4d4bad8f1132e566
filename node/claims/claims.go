// Package claims chooses the goals that this node works on, and tells its peers. Claims are
// advice: where two nodes claim one goal, the one with the higher rendezvous score keeps it.
package claims

import (
	"math"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/jobs"
	"github.com/qedmesh/qedmesh/node/lanes"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/records"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/waits"
)

// Table is the goals that this node has claimed.
type Table struct {
	env    *step.Env
	roster *peers.Roster
	links  *peers.Links
	goals  *goals.Table
	store  *records.Store
	jobs   *jobs.Table
	waits  *waits.Timer
	lanes  *lanes.Table

	Batches []*Batch
	batchOf map[*goals.Goal]*Batch
	held    []*goals.Goal // by our agents, or asked for
	turns   []turn        // by lane
	epoch   crdt.Epoch    // the highest that this key is known to have used

	// These describe the claim that we last published.
	lacks, outdated  bool // it lacks a goal that we have claimed; it lists one that others should take
	listed           int
	listsBatch       bool
	record           *crdt.Record
	expires, renewAt crdt.Time
}

// New returns a table with no claims.
func New(env *step.Env, roster *peers.Roster, links *peers.Links, table *goals.Table, store *records.Store, running *jobs.Table, timer *waits.Timer, all *lanes.Table) *Table {
	return &Table{
		env: env, roster: roster, links: links, goals: table, store: store, jobs: running, waits: timer, lanes: all,
		batchOf: map[*goals.Goal]*Batch{}, turns: make([]turn, len(all.All)),
	}
}

// Observe keeps our epochs above those in claims under our key, which may be from
// before a restore, or from a thief who would use the epochs up.
func (t *Table) Observe(records ...*crdt.Record) {
	for _, record := range records {
		if claim, ok := record.Body.(crdt.Claim); ok && record.Author == t.env.Key && claim.Epoch < math.MaxInt64 {
			t.epoch = max(t.epoch, claim.Epoch)
		}
	}
}

// NextEpoch returns an epoch above all that this key has used. The clock keeps that so when the disk has been rolled back.
func (t *Table) NextEpoch() crdt.Epoch {
	t.epoch = max(t.epoch+1, crdt.Epoch(t.env.Now))
	return t.epoch
}

// Release ends our claim on a goal. Peers learn that from our next claim, if an offer or a failure has not told them more.
func (t *Table) Release(g *goals.Goal) {
	if b := t.batchOf[g]; b != nil {
		delete(t.batchOf, g)
		b.Goals = slices.DeleteFunc(b.Goals, func(other *goals.Goal) bool { return other == g })
		if len(b.Goals) == 0 {
			t.Batches = slices.DeleteFunc(t.Batches, func(other *Batch) bool { return other == b })
		}
	}
	g.Claimed = false
	t.goals.Tally.Recount(g)
}

// Republish has our claim published again in this step, so that peers can take what we have released.
func (t *Table) Republish() { t.outdated = true }

// abandon gives a goal up, and stops any attempt at it. A proof that the attempt has already found still counts.
func (t *Table) abandon(g *goals.Goal) {
	t.jobs.Cancel(t.jobs.AttemptAt(g))
	t.outdated = t.outdated || g.Claimed && g.Readiness == goals.Ready
	t.Release(g)
}

// AbandonAll gives up every goal.
func (t *Table) AbandonAll() {
	for len(t.Batches) > 0 {
		t.abandon(t.Batches[0].Goals[0])
	}
}

// AbandonIfPaused gives up every goal once the node has been paused for a minute.
func (t *Table) AbandonIfPaused() {
	if t.jobs.Allowed == 0 && len(t.Batches) > 0 && t.env.Await(t.jobs.PausedAt.Add(time.Minute)) {
		t.AbandonAll()
	}
}

// Fence gives a goal up, and keeps whatever its attempt still finds only as late evidence.
func (t *Table) Fence(g *goals.Goal, why string) {
	if attempt := t.jobs.AttemptAt(g); attempt != nil && !attempt.Fenced {
		attempt.Fenced = true
		if !attempt.Pass {
			t.goals.Notify(step.NoticeFenced, g.Task, "", why)
		}
	}
	t.abandon(g)
}

// Review gives up whatever claim or attempt the goal's new readiness rules out.
func (t *Table) Review(g *goals.Goal) {
	switch g.Readiness {
	case goals.Ready:
		if g.Claimed && t.batchOf[g].Lane.Queue != g.Route.Queue {
			t.abandon(g)
		}
	case goals.HasProof, goals.HasRefutation, goals.HasBlocker, goals.Unselected, goals.WithAgent, goals.PeerClaimed, goals.PeerFailed, goals.AwaitsLease:
		t.abandon(g)
	default: // too slight to stop an attempt that is under way
		if !g.Attempting {
			t.outdated = t.outdated || g.Claimed && g.Readiness == goals.AwaitsLane
			t.Release(g)
		}
	}
}

// Wait returns the wait for a peer's claim on a goal. If we have claimed it too, only a higher score counts,
// unless our claim has lapsed, as after a sleep. A strict goal ignores claims: its anchor decides.
func (t *Table) Wait(g *goals.Goal) goals.Wait {
	contending := g.Claimed && (t.lacks || t.expires > t.env.Now)
	for rival := range crdt.About[crdt.Claim](t.store.View, g.Task) {
		if g.Strict || rival.Author == t.env.Key || contending && t.outscores(rival.Author, g) {
			continue
		}
		if wait := t.waits.For(g, goals.PeersClaim, rival.Author, rival.Expires); wait.Readiness != goals.Ready {
			return wait
		}
	}
	return goals.Wait{}
}

// Publish tells peers what we have claimed: when that has grown, when we have let go of something,
// and before the last claim lapses. Passes that found nothing go first, before peers see their goals come free.
func (t *Table) Publish(router *lanes.Router) {
	due := t.listed > 0 && (t.listsBatch && len(t.Batches) == 0 || t.outdated || t.env.Await(t.renewAt)) || t.lacks
	if due || len(t.Batches) == 0 {
		router.PublishMisses()
	}
	if !due {
		return
	}
	claim := t.claim()
	if len(claim.Tasks) > 0 || t.listed > 0 {
		life := t.life()
		t.expires, t.renewAt = t.env.Now.Add(life), t.env.Now.Add(life/2)
		claim.Epoch = t.NextEpoch()
		t.record = t.store.Publish(claim, t.expires)
		t.env.WakeAt(t.renewAt)
	}
	t.lacks, t.outdated, t.listed, t.listsBatch = false, false, len(claim.Tasks), len(t.Batches) > 0
}

// life is how long our next claim lasts: as long as any lane with a batch wants, since to lose a
// model's claim costs more than to wait out one of tactics. It must outlast the claim that it replaces.
func (t *Table) life() time.Duration {
	life := max(t.lanes.Tactics().ClaimLife, max(t.expires, t.env.Now).Sub(t.env.Now))
	for _, b := range t.Batches {
		life = max(life, b.Lane.ClaimLife)
	}
	if len(t.held) > 0 {
		life = max(life, lanes.AgentLane.ClaimLife)
	}
	return min(life, crdt.MaxClaimLife)
}

// claim lists what our claim may tell, as far as one record has room. It takes the agents'
// goals first, and then each batch's first goals, since those are the ones under way.
func (t *Table) claim() (claim crdt.Claim) {
	room := crdt.MaxClaimBytes
	list := func(g *goals.Goal) {
		if t.env.Mesh == step.Alone || t.goals.Secret(g) {
			return
		}
		room -= len(g.Task)
		if room >= 0 && len(claim.Tasks) < crdt.MaxClaimTasks {
			claim.Tasks = append(claim.Tasks, g.Task)
		}
	}
	listHeld := func(rank crdt.ClaimRank) (count uint16) {
		before := len(claim.Tasks)
		for _, g := range t.held {
			if g.Hold == rank {
				list(g)
			}
		}
		return uint16(len(claim.Tasks) - before)
	}
	claim.Held = listHeld(crdt.HeldByAgent)
	claim.Asked = listHeld(crdt.AskedByAgent)
	for depth := range t.lanes.Tactics().Batch {
		for _, b := range t.Batches {
			if depth < len(b.Goals) {
				list(b.Goals[depth])
			}
		}
	}
	return claim
}

// ResetTimers ends every delay and has our claim published again, after the clock was set back.
func (t *Table) ResetTimers() {
	now := t.env.Now
	for _, b := range t.Batches {
		b.ReadyAt = now
	}
	for i := range t.turns {
		t.turns[i].notBefore, t.turns[i].firstStageAt = now, now
	}
	t.lacks, t.expires = len(t.Batches)+len(t.held) > 0, now
}
