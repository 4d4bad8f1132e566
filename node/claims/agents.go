package claims

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/shard"
)

// SetHold claims a goal for one of our agents, or with ForLane ends that claim. The goal's review then stops our own lanes.
func (t *Table) SetHold(g *goals.Goal, rank crdt.ClaimRank) {
	if g.Hold == rank {
		return
	}
	t.held = slices.DeleteFunc(t.held, func(other *goals.Goal) bool { return other == g })
	if rank == crdt.ForLane {
		t.outdated = true
	} else {
		t.held, t.lacks = append(t.held, g), true
	}
	g.Hold = rank
	t.goals.MarkStale(g)
}

// WaitForAgent returns the wait for an agent that has taken the goal, here or on a peer.
func (t *Table) WaitForAgent(g *goals.Goal) goals.Wait {
	if g.Hold != crdt.ForLane {
		return goals.Wait{Readiness: goals.WithAgent}
	}
	return t.rival(g, crdt.AskedByAgent)
}

// Rival returns the wait for a peer's claim that keeps our agents off a goal. Until an agent has
// asked for the goal, any claim does. After that it must have a higher rank, or the same and a higher score.
func (t *Table) Rival(g *goals.Goal) goals.Wait { return t.rival(g, g.Hold) }

func (t *Table) rival(g *goals.Goal, least crdt.ClaimRank) goals.Wait {
	for rival := range crdt.About[crdt.Claim](t.store.View, g.Task) {
		rank := rival.Body.Rank(g.Task)
		if g.Strict || rival.Author == t.env.Key || rank < least || rank == g.Hold && rank != crdt.ForLane && t.outscores(rival.Author, g) {
			continue
		}
		on := goals.PeersAgent
		if rank == crdt.ForLane {
			on = goals.PeersClaim
		}
		if wait := t.waits.For(g, on, rival.Author, rival.Expires); wait.Readiness != goals.Ready {
			return wait
		}
	}
	return goals.Wait{}
}

// outscores reports whether we have a better right to a goal than a peer.
func (t *Table) outscores(peer crdt.Key, g *goals.Goal) bool {
	return shard.Score(shard.PointOf(peer[:]), g.Point) < t.roster.Self.Score(g.Point)
}

// Current returns the claim that we last published, unless there is none that the mesh may still hear of.
func (t *Table) Current() []*crdt.Record {
	if t.record == nil || t.store.Shared.Get(t.record.ID) == nil {
		return nil
	}
	return []*crdt.Record{t.record}
}
