package node_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func TestFreshKeysCannotHoldAGoalWithAnyMixOfLies(t *testing.T) {
	r, g := newRig(t), hole("g")
	lies := func() node.Event {
		liar := fmt.Sprint("liar", r.now)
		return heard(r.claimBy(liar, g), r.failureBy(liar, g), r.proofBy(liar, g))
	}
	r.read([]node.Goal{g}, lies())
	for began := r.now; len(r.attempting()) == 0; r.step(lies()) {
		require.LessOrEqual(t, r.now.Sub(began), 3*patientLane.ClaimLimit)
		r.wait(5 * time.Minute)
	}
	r.step(lies())
	require.Equal(t, []crdt.Task{"g"}, r.attempting(), "and they cannot stop the attempt")
}

func TestBriefClaimsCannotStopEveryAttempt(t *testing.T) {
	r, g := newRig(t), hole("g")
	r.read([]node.Goal{g})
	for round := 0; ; round++ {
		require.Less(t, round, 10)
		r.wait(20 * time.Minute)
		var claims []*crdt.Record
		for i := range 50 { // one of them outscores us
			claims = append(claims, signerNamed(fmt.Sprint("liar", i)).Sign(r.now, r.now+1, crdt.Claim{Epoch: 1, Tasks: []crdt.Task{g.Task}}))
		}
		if r.step(heard(claims...)); len(r.attempting()) == 1 {
			require.Positive(t, round, "at first it does yield")
			return
		}
		r.finish(node.Outage)
	}
}

func TestAPeersFailureIsRetriedLast(t *testing.T) {
	r, goals := newRig(t), []node.Goal{hole("a"), hole("b"), hole("c")}
	r.read(goals, heard(r.failureBy("peer", goals[0])))
	r.wait(2 * patientLane.ClaimLimit)
	for _, want := range []crdt.Task{"b", "c", "a"} {
		require.Equal(t, []crdt.Task{want}, r.attempting())
		r.finish(node.NotFound)
	}
}

func TestAFailureStopsOnlyAnAttemptThatRepeatsIt(t *testing.T) {
	r, g := newRig(t), hole("g")
	missed := r.failureBy("early", g)
	r.now++
	r.read([]node.Goal{g})
	r.now++
	r.step(heard(r.failureBy("rival", g)))
	require.Len(t, r.attempting(), 1)
	r.step(heard(missed))
	require.Empty(t, r.attempting())
}

func TestUselessSourcesSettleAGoalOnlyOnce(t *testing.T) {
	r, g := newRig(t, func(c *node.Config) { c.Workers = 2 }), hole("g")
	r.read([]node.Goal{g}, heard(r.proofBy("liar", g)))
	r.fetch()
	r.decide(node.Judge, verify.Accept)
	require.Equal(t, node.Certified, r.state(g))
	r.decide(node.Place, verify.Reject)
	require.Len(t, r.attempting(), 1)

	r.now++
	r.step(heard(r.proofBy("liar", g)))
	r.fetch()
	r.decide(node.Judge, verify.Accept)
	require.Len(t, r.attempting(), 1)
	require.Empty(t, r.Proofs())
	r.decide(node.Place, verify.Accept) // but one that works counts
	require.Equal(t, node.Proved, r.state(g))
}
