package node_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func smallQuota(c *node.Config) {
	c.Workers, c.Quota = 0, node.Quota{Author: 2000, Strangers: 4000, Total: 8000}
}

// flood makes candidates from fresh keys, each newer than the last.
func (r *rig) flood(count int, goal func(i int) node.Goal) (records []*crdt.Record) {
	for i := range count {
		r.now++
		records = append(records, r.proofBy(fmt.Sprintf("key%04d", i), goal(i)))
	}
	return records
}

func eachItsOwn(i int) node.Goal { return hole(fmt.Sprintf("x%04d", i)) }

func TestFullNodesKeepTheSameRecords(t *testing.T) {
	for name, c := range map[string]struct {
		adjust func(*node.Config)
		goal   func(int) node.Goal
	}{
		"the strangers' quota": {smallQuota, eachItsOwn},
		"a crowded goal":       {func(*node.Config) {}, func(int) node.Goal { return hole("g") }},
	} {
		t.Run(name, func(t *testing.T) {
			first := newRig(t, c.adjust)
			records := first.flood(100, c.goal)
			first.step(heard(records...))
			require.Less(t, len(first.Records()), 70)
			require.Empty(t, first.step(heard(records...)).Write.Records, "what was dropped stays out")
			rapid.Check(t, func(rt *rapid.T) {
				other := newRig(t, c.adjust)
				other.step(heard(rapid.Permutation(records).Draw(rt, "order")...))
				require.Equal(rt, first.Records(), other.Records())
				require.Equal(rt, other.Records(), slices.SortedFunc(maps.Values(other.records), (*crdt.Record).Compare), "disk and memory agree")
			})
		})
	}
}

func TestAFloodSparesOnlyTheFirstProofThatWorks(t *testing.T) {
	for name, earlier := range map[string]verify.Outcome{"a backdated copy": verify.Accept, "a useless source": verify.Reject} {
		r, g := newRig(t, smallQuota, func(c *node.Config) { c.Workers = 2 }), hole("g")
		other := r.proofBy("other", g)
		r.now++
		working := r.proofBy("prover", g)
		arrivals := map[verify.Outcome][]*crdt.Record{verify.Accept: {working, other}, verify.Reject: {other, working}}
		for _, proof := range arrivals[earlier] {
			r.read([]node.Goal{g}, heard(proof))
			r.fetch()
			r.decide(node.Judge, verify.Accept)
			r.decide(node.Place, map[*crdt.Record]verify.Outcome{working: verify.Accept, other: earlier}[proof])
		}
		r.restartWith([]node.Goal{g}, heard(r.flood(100, eachItsOwn)...))
		require.Equal(t, working.ID, r.Proofs()[0].ID, name)
		require.Equal(t, node.Proved, r.state(g), name)
	}
}

func TestAPeersClaimNeverReachesTheDisk(t *testing.T) {
	r, g := newRig(t, func(c *node.Config) { c.Workers = 0 }), hole("g")
	r.read([]node.Goal{g})
	claim := r.claimBy("peer", g)
	require.True(t, r.step(heard(claim)).Write.Empty())
	require.Equal(t, node.Claimed, r.state(g))
	r.now = claim.Expires
	require.True(t, r.step(node.Tick{}).Write.Empty())

	r.records[claim.ID] = claim // as earlier versions left it
	r.restartWith([]node.Goal{g})
	require.Empty(t, r.records)
}

func TestRecordsOutlastTheirGoalByWeeks(t *testing.T) {
	const week = 7 * 24 * time.Hour
	r, g := newRig(t, func(c *node.Config) { c.Mesh = node.Alone }), hole("g")
	r.read([]node.Goal{g})
	r.finish(node.Found)
	proof := r.Records()[0]
	r.wait(10 * week)

	// On another branch the proof is no longer shared, as a newcomer would refuse it, but it is not lost.
	r.read(nil)
	r.wait(3 * week)
	require.Empty(t, r.Records())
	r.read([]node.Goal{g})
	require.Equal(t, node.Proved, r.state(g))
	require.Equal(t, []*crdt.Record{proof}, r.Records())

	r.wait(time.Hour)
	r.step(node.GoalsMerged{Tasks: []crdt.Task{g.Task}})
	r.wait(5 * week)
	r.step(heard(proof))
	require.Empty(t, r.records)
	require.Empty(t, r.Goals())
}

func TestANewcomerCatchesUpWithOnePeerAtATime(t *testing.T) {
	r, theirs := newRig(t, func(c *node.Config) { c.Joining = true }), crdt.NewSet()
	theirs.Add(r.proofBy("old", hole("x")))
	asked := func(effects node.Effects) (peers []crdt.Key) {
		for _, letter := range effects.Send {
			if !letter.Message.Sync.IsZero() && !slices.Contains(peers, letter.To) {
				peers = append(peers, letter.To)
			}
		}
		return peers
	}
	var events []node.Event
	for i := range 8 {
		peer := signerNamed(fmt.Sprint("peer", i)).Key()
		events = append(events, node.PeerUp{Peer: peer}, node.Received{From: peer, Message: theirs.Offer(r.now)})
	}
	r.read([]node.Goal{hole("g")}, events...)
	require.Len(t, asked(r.last), 1)
	require.Empty(t, r.attempting())

	r.wait(10 * time.Second)
	require.Len(t, r.attempting(), 1, "silent peers do not keep it from work")
}
