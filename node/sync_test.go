package node_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestANewcomerAsksOnceForRecordsThatComeSlowly(t *testing.T) {
	r := newRig(t, func(config *node.Config) { config.Joining = true })
	tutor, other, goal := signerNamed("tutor").Key(), signerNamed("other").Key(), hole("a")
	proof, held := r.proofBy("tutor", goal), crdt.NewSet()
	held.Add(proof)
	differs := func(peer crdt.Key) node.Event {
		return node.Received{From: peer, Message: crdt.Message{Standing: &crdt.Standing{Digest: held.Digest()}}}
	}
	turns, polls := 0, 0
	step := func(events ...node.Event) {
		for _, letter := range r.step(events...).Send {
			if !letter.Message.Sync.IsZero() {
				turns++
			}
			if letter.To == tutor && letter.Message.WantStanding {
				polls++
			}
		}
		r.now = r.now.Add(100 * time.Millisecond)
	}
	r.read([]node.Goal{goal}, node.PeerUp{Peer: tutor})
	step(node.Received{From: tutor, Message: held.Offer(r.now)}, node.PeerUp{Peer: other})
	step(differs(tutor)) // which it said before it heard what we lack
	turns = 0
	for range 8 {
		step(node.Tick{})
	}
	for range 3 * 600 { // three minutes
		step(node.Receiving{From: tutor}, differs(other))
	}
	require.Zero(t, turns, "the records would be sent again")
	require.Less(t, polls, 100)
	require.Empty(t, r.attempting())

	step(node.Received{From: tutor, Message: crdt.Message{Records: []*crdt.Record{proof}}}, differs(tutor))
	r.wait(time.Minute)
	require.Empty(t, r.attempting())
	r.take(node.Fetch)
}

func TestAnEndlessMessageDoesNotKeepANewcomerIdle(t *testing.T) {
	r := newRig(t, func(config *node.Config) { config.Joining = true })
	peer := signerNamed("peer").Key()
	r.read([]node.Goal{hole("a")}, node.PeerUp{Peer: peer})
	for range 16 * 60 / 4 {
		r.step(node.Receiving{From: peer})
		r.wait(4 * time.Second)
	}
	require.NotEmpty(t, r.attempting())
}

func TestAFullNodeIsNotSentWhatItRefusedOverAndOver(t *testing.T) {
	r, peer, theirs := newRig(t, smallQuota), signerNamed("peer").Key(), crdt.NewSet()
	theirs.Add(r.proofBy("known only to the peer", hole("a")))
	flood := r.flood(100, eachItsOwn)
	r.step(heard(flood...), node.PeerUp{Peer: peer})
	for _, record := range r.Records() {
		theirs.Add(record)
	}
	sent := 0
	var deliver func(messages ...crdt.Message)
	deliver = func(messages ...crdt.Message) {
		for _, message := range messages {
			sent += len(message.Records)
			for _, letter := range r.step(node.Received{From: peer, Message: message}).Send {
				deliver(theirs.Answer(r.now, letter.Message.Sync)...)
			}
		}
	}
	for range 55 { // a little over nine minutes
		r.now = r.now.Add(10 * time.Second)
		deliver(theirs.Offer(r.now))
	}
	require.InDelta(t, 3, sent, 1)
}
