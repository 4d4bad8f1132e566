package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/verify"
)

func TestAPeerThatHasGoneKeepsItsNameAndWhenItWasHeard(t *testing.T) {
	r, goal, vera, relay := newRig(t), hole("a"), signerNamed("vera"), signerNamed("relay").Key()
	beat := func(leaving bool) node.Event {
		return heard(vera.Sign(r.now, r.now.Add(3*time.Minute), crdt.Heartbeat{Agent: "vera", Workers: 1, Leaving: leaving}))
	}
	requireVera := func(gone node.Departure, heard crdt.Time) {
		t.Helper()
		roll := r.Roll().Nodes
		require.Len(t, roll, 2)
		require.Equal(t, []any{"vera", gone, heard.Std()}, []any{roll[1].Agent, roll[1].Gone, roll[1].Heard})
	}
	proof := r.proofBy("author", goal)
	verdict := vera.Sign(r.now, 0, crdt.Verification{Task: goal.Task, Candidate: proof.ID, Finding: crdt.Proved})
	r.read([]node.Goal{goal}, node.PeerUp{Peer: vera.Key()}, node.PeerUp{Peer: relay}, beat(false), heard(proof, verdict))
	r.fetch()
	r.decide(node.Judge, verify.Accept)
	first := r.now
	r.wait(time.Second)
	r.step(node.PeerDown{Peer: vera.Key()})
	requireVera(node.OutOfTouch, first)
	require.Zero(t, r.Glance().Members)

	r.wait(time.Second)
	r.step(beat(false)) // through the other peer
	last := r.now
	requireVera("", last)
	r.wait(10 * time.Minute)
	requireVera(node.OutOfTouch, last)
	for _, event := range r.story(goal).Events {
		require.NotEmpty(t, event.Agent, event.Did)
	}
	require.Equal(t, "vera", r.Credits().Contributors[1].Agent)

	r.step(beat(true))
	requireVera(node.Left, r.now)
}
