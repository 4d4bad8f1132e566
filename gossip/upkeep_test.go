package gossip

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ipfs/go-datastore"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/multiformats/go-multiaddr"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

func TestPeersAreLearnedFromHeartbeatsAndRemembered(t *testing.T) {
	t.Parallel()
	founder := found(t)
	a, b := founder.admit(), founder.admit()
	founder.Send(a.key, crdt.Message{Records: []*crdt.Record{b.heartbeat()}})
	meet(a, b)

	require.NoError(t, founder.Close())
	require.NoError(t, a.Close())
	await(b, func(down node.PeerDown) bool { return down.Peer == a.key })
	meet(start(t, a.config), b)
}

func TestACutConnectionIsDialledAgain(t *testing.T) {
	t.Parallel()
	a, b := pair(t, dialOnly)
	require.NoError(t, a.p2p.Network().ClosePeer(b.p2p.ID()))
	await(a, first[node.PeerDown])
	meet(a, b)
	a.awaitTopic(1)
	records := a.claims(1)
	a.Publish(records...)
	b.gets(records...)
}

func TestAPeerThatShedsUsIsLeftAlone(t *testing.T) {
	t.Parallel()
	crowded, guest := pair(t)
	require.NoError(t, crowded.p2p.Network().Conns()[0].CloseWithError(network.ConnGarbageCollected))
	eventually(t, func() bool { return len(guest.allLinks()) == 0 })
	require.Empty(t, guest.book.choose(0, func(crdt.Key) bool { return false }))
}

func TestMembersThatOnlyDialMeetThroughARelay(t *testing.T) {
	t.Parallel()
	blob := make([]byte, 1<<20) // more than a relay passes by default
	relay := found(t)
	a, b := relay.admit(dialOnly), relay.admit(dialOnly, serving(func() []byte { return blob }))
	await(b, func(reachable node.Reachable) bool { return len(reachable.Addresses) > 0 })
	relay.Send(a.key, crdt.Message{Records: []*crdt.Record{b.heartbeat()}})
	meet(a, b)
	a.awaitTopic(2)
	_, err := a.Fetch(t.Context(), crdt.Sum(blob), []crdt.Key{b.key})
	require.NoError(t, err)
	require.Greater(t, relay.Stats().BytesOut, uint64(len(blob)))
	require.Less(t, a.Stats().BytesIn, uint64(len(blob))*11/10, "relayed bytes count once")

	// Such a member's invite leads through the relay too.
	invite := b.newInvite()
	invite.Addresses = b.Addresses()
	meet(b, hold(t, newKey(), invite, dialOnly))
}

func TestADirectConnectionReplacesARelayedOne(t *testing.T) {
	t.Parallel()
	relay := found(t)
	a, b := relay.admit(dialOnly), relay.admit(dialOnly)
	await(b, func(reachable node.Reachable) bool { return len(reachable.Addresses) > 0 })
	relay.Send(a.key, crdt.Message{Records: []*crdt.Record{b.heartbeat()}})
	a.awaitTopic(2)
	b.awaitTopic(2)

	require.NoError(t, b.p2p.Network().Listen(multiaddr.StringCast(loopback)))
	a.book.hint(b.key, b.ownAddresses(), false)
	require.NoError(t, a.dial(network.WithForceDirectDial(t.Context(), "test"), b.key))
	await(a, first[node.PeerDown])
	await(b, first[node.PeerDown])
	require.NoError(t, relay.Close())
	eventually(t, func() bool {
		return slices.Contains(a.topic.ListPeers(), b.p2p.ID()) && slices.Contains(b.topic.ListPeers(), a.p2p.ID())
	})
	b.Send(a.key, crdt.Message{WantRoster: true})
	await(a, func(received node.Received) bool { return received.Message.WantRoster })
}

func TestLANDiscoveryStaysOffOnLoopback(t *testing.T) {
	t.Parallel()
	require.True(t, found(t).onlyOnLoopback())
}

// The tests of the book dial nothing.

func testBook(t *testing.T, membership Membership) *book {
	b, err := openBook(datastore.NewMapDatastore(), membership, KeyOf(newKey()))
	require.NoError(t, err)
	return b
}

func tell(b *book, key crdt.Key, sender scope, addresses ...string) {
	var heartbeat crdt.Heartbeat
	for _, address := range addresses {
		heartbeat.Addresses = append(heartbeat.Addresses, multiaddr.StringCast(address).Bytes())
	}
	b.hear(&crdt.Record{Author: key, Time: now(), Expires: now().Add(time.Minute)}, heartbeat, sender)
}

func numberedKey(number int) crdt.Key { return crdt.Key(crdt.Sum(fmt.Append(nil, number))) }

func TestHeartbeatsCannotPointInward(t *testing.T) {
	addresses := []string{
		"/ip6/2a00::1/tcp/1", "/ip4/10.0.0.1/tcp/1", "/ip4/127.0.0.1/tcp/1",
		"/ip4/169.254.0.1/tcp/1", "/ip4/0.0.0.0/tcp/1", "/dns4/example.org/tcp/1", "/ip4/10.0.0.1/udp/1", "/p2p-circuit",
	}
	private, open := Found(newKey()).Membership(), Membership{mesh: "open"}
	for _, test := range []struct {
		membership Membership
		sender     scope
		kept       int
	}{{open, internet, 1}, {open, localNetwork, 2}, {private, internet, 2}, {private, machine, 3}} {
		b := testBook(t, test.membership)
		tell(b, numberedKey(0), test.sender, addresses...)
		require.Equal(t, fmt.Sprint(addresses[:test.kept]), fmt.Sprint(b.addresses(numberedKey(0))))
	}
}

func TestTheBookSurvivesAFloodAndDialsTheLost(t *testing.T) {
	b, friend := testBook(t, Membership{mesh: "open"}), numberedKey(-1)
	never := func(crdt.Key) bool { return false }
	tell(b, friend, machine, loopback)
	b.admitted(friend, ticket{})
	for i := range maxContacts + 100 {
		tell(b, numberedKey(i), machine, loopback)
	}
	require.Len(t, b.contacts, maxContacts)
	require.Empty(t, b.choose(wantedPeers, never))

	b.disconnected(friend, true)
	require.Equal(t, []crdt.Key{friend}, b.choose(wantedPeers, never), "however many peers it has")
	b.dialled(friend)
	require.Len(t, b.choose(wantedPeers-3, never), 3)

	b.hint(numberedKey(-2), []multiaddr.Multiaddr{multiaddr.StringCast(loopback)}, true)
	b.nextProbe = 0
	require.Equal(t, []crdt.Key{numberedKey(-2)}, b.choose(wantedPeers, never), "a seed that nobody hears from")
}

func TestTwoHostsWithOneKeyAreHeardInTurn(t *testing.T) {
	t.Parallel()
	hub, original := pair(t, dialOnly)
	twin := hold(t, original.config.Key, original.invite, dialOnly)
	await(twin, first[node.PeerUp])
	for _, speaker := range []*member{original, twin} {
		speaker.Send(hub.key, crdt.Message{WantRoster: true})
		await(hub, first[node.Received])
	}

	hub.alternateTwins(hub.allLinks(), time.Now().Add(2*staleAfter))
	await(original, first[node.PeerDown])
	require.True(t, await(hub, first[node.PeerUp]).Resumed)
}
