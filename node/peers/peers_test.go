package peers_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/testkit/parts"
	"github.com/qedmesh/qedmesh/node/peers"
)

func TestThreeVerifiersAvoidTheAuthorAndBusyNodes(t *testing.T) {
	const nodes, offers = 9, 200
	var kits []*parts.Kit
	for i := range nodes {
		kits = append(kits, parts.New(fmt.Sprint("n", i)))
		kits[i].Roster.Beat(crdt.Heartbeat{Workers: 1, Load: map[int]uint32{1: 500}[i]})
		for _, other := range kits {
			other.Roster.Hear(kits[i].Roster.Self.Heartbeat, false)
			kits[i].Roster.Hear(other.Roster.Self.Heartbeat, false)
		}
	}
	verified := map[string]int{}
	for i := range offers {
		offer := kits[0].Signer.Sign(kits[0].Now, 0, crdt.Candidate{Epoch: crdt.Epoch(i)})
		verifiers := slices.DeleteFunc(slices.Clone(kits[1:]), func(k *parts.Kit) bool { return !k.Roster.Verifies(offer) })
		require.Len(t, verifiers, peers.Verifiers)
		for _, k := range verifiers {
			verified[k.Agent]++
		}
	}
	require.NotContains(t, verified, "n1")
	require.Greater(t, slices.Min(slices.Collect(maps.Values(verified))), offers*peers.Verifiers/(nodes-2)*2/3)
}

func TestAPeerIsABystanderUntilItHasHadAWorker(t *testing.T) {
	k, peer := parts.New("self"), parts.New("peer")
	bystander := func(heartbeats ...crdt.Heartbeat) (marks []bool) {
		k.Out.Notices = nil
		for _, heartbeat := range heartbeats {
			peer.Roster.Beat(heartbeat)
			k.Roster.Hear(peer.Roster.Self.Heartbeat, false)
		}
		for _, notice := range k.Out.Notices {
			marks = append(marks, notice.Bystander)
		}
		return marks
	}
	working, idle, leaving := crdt.Heartbeat{Workers: 1}, crdt.Heartbeat{}, crdt.Heartbeat{Leaving: true}
	require.Equal(t, []bool{false, false}, bystander(working, idle, leaving))
	require.Equal(t, []bool{true, true}, bystander(idle, leaving))
	require.Equal(t, []bool{true, false}, bystander(idle, working, leaving))
}

func TestAWrongClockIsNamedOnce(t *testing.T) {
	k, peer := parts.New("self"), parts.Signer("peer")
	then := k.Now.Add(2 * time.Hour)
	k.Links.Connect(peer.Key(), false, crdt.Heartbeat{})
	for range 2 {
		k.Links.Receive(peer.Key(), crdt.Message{Records: []*crdt.Record{peer.Sign(then, then.Add(time.Minute), crdt.Heartbeat{})}}, 0, 0)
	}
	require.Len(t, k.Out.Notices, 1)
	require.Contains(t, k.Out.Notices[0].Detail, "2h apart")
}
