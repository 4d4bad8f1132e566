package gossip

import (
	"bytes"
	"testing"

	"github.com/fxamacker/cbor/v2"
	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

func TestWithoutTheSecretThereIsNoConnection(t *testing.T) {
	t.Parallel()
	founder := found(t)
	genuine := founder.newInvite()
	guessed := *genuine.credential
	guessed.Secret[0]++
	selfMade := issueCredential(newKey(), genuine.mesh, now())
	selfMade.Founder = founder.key

	for _, held := range []*credential{nil, &guessed, selfMade, Found(founder.config.Key).credential} {
		stranger := start(t, configFor(newKey(), Membership{genuine.mesh, genuine.Addresses, held}))
		stranger.requireRefused(notMember)
	}
	plain, err := libp2p.New(libp2p.NoListenAddrs, libp2p.DisableMetrics())
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, plain.Close()) })
	target, err := peer.AddrInfoFromP2pAddr(founder.Addresses()[0])
	require.NoError(t, err)
	require.Error(t, plain.Connect(t.Context(), *target))

	require.Empty(t, founder.allLinks())
	require.Empty(t, founder.Members())
	require.GreaterOrEqual(t, founder.Stats().Drops[DropStranger], uint64(4))
}

func TestAHelloCannotBeReplayed(t *testing.T) {
	founderKey, memberKey, thief := newKey(), newKey(), KeyOf(newKey())
	own := Found(founderKey)
	invite := own.Extend(founderKey, nil)
	founder, member := newGate(founderKey, own.Membership(), nil), newGate(memberKey, invite.Membership(), nil)
	require.Zero(t, founder.check(member.self, member.greet(founder.self)))

	overheard := member.greet(thief)
	sent, err := cbor.Marshal(overheard)
	require.NoError(t, err)
	require.False(t, bytes.Contains(sent, invite.credential.Secret[:]) || bytes.Contains(sent, []byte(invite.mesh)))
	require.Equal(t, notMember, founder.check(thief, overheard))
	require.Equal(t, notMember, member.check(thief, overheard))
	// Nor does it help to know the mesh's id, as a removed member does.
	overheard.Tag = own.Membership().derive("hello", thief[:], founder.self[:])
	require.Equal(t, notMember, founder.check(thief, overheard))
}

func TestOpenMeshesAdmitAnyoneWhoNamesThem(t *testing.T) {
	t.Parallel()
	join := func(id string, seeds ...string) *member {
		membership, err := OpenMesh(id, seeds)
		require.NoError(t, err)
		return start(t, configFor(newKey(), membership))
	}
	seed := join("lemmas")
	address := seed.Addresses()[0].String()
	meet(seed, join("lemmas", " "+address+"\r"))
	join("others", address).requireRefused(notMember)

	_, err := seed.RevokeInvite(crdt.Key{})
	require.Equal(t, fault.No, fault.StatusOf(err))
	for _, bad := range []string{"", "example.org:4001", "/ip4/127.0.0.1/tcp/1", "/p2p/" + seed.p2p.ID().String()} {
		_, err := OpenMesh("lemmas", []string{bad})
		require.Equal(t, fault.Misuse, fault.StatusOf(err), bad)
	}
}

func TestARevokedInviteAdmitsNobodyNew(t *testing.T) {
	t.Parallel()
	founder := found(t)
	early, unused := founder.admit(), founder.newInvite()
	passedOn := early.newInvite()
	require.Equal(t, early.invite.ID(), passedOn.ID())
	require.NoError(t, early.CanInvite())

	early.gets(founder.publish(founder.RevokeInvite(passedOn.ID()))...)
	require.Error(t, early.CanInvite())
	hold(t, newKey(), passedOn).requireRefused(inviteClosed)
	meet(founder, hold(t, newKey(), unused))

	require.NoError(t, early.Close())
	await(founder, first[node.PeerDown])
	meet(founder, start(t, early.config))
}

func TestARemovedMemberStaysOut(t *testing.T) {
	t.Parallel()
	founder := found(t)
	other, unused := founder.admit(), founder.newInvite()
	removed := founder.admit()
	removed.Publish(removed.heartbeat())
	founder.Send(other.key, crdt.Message{Records: []*crdt.Record{removed.heartbeat()}})
	meet(other, removed)

	revocations := founder.publish(founder.RemoveMember(removed.key))
	await(other, func(down node.PeerDown) bool { return down.Peer == removed.key })
	eventually(t, func() bool { return len(removed.allLinks()) == 0 })
	require.Equal(t, []crdt.Key{other.key}, founder.Members())
	require.NoError(t, removed.Close())

	// It holds at a member that has restarted, with the founder away.
	require.NoError(t, founder.Close())
	require.NoError(t, other.Close())
	other = start(t, other.config, func(config *Config) { config.Stored = revocations })
	removed.invite.Addresses, unused.Addresses = other.Addresses(), other.Addresses()
	hold(t, removed.config.Key, unused).requireRefused(memberRemoved)
	hold(t, newKey(), removed.invite).requireRefused(inviteClosed)
	meet(other, hold(t, newKey(), unused))
}

func TestRemovingAMemberNeverMetRevokesEveryEarlierInvite(t *testing.T) {
	t.Parallel()
	founder := found(t)
	invite, staying := founder.newInvite(), KeyOf(newKey())
	founder.book.admitted(staying, invite.credential.ticket())
	for range 2 * crdt.MaxRevocationKeys {
		founder.book.admitted(crdt.Key(crdt.Sum(newKey()[:32])), ticket{})
	}
	for _, record := range founder.publish(founder.RemoveMember(KeyOf(newKey()))) {
		_, err := crdt.Open(record.Bytes())
		require.NoError(t, err)
	}
	require.Zero(t, founder.gate.revocationOf(staying, invite.credential.ticket()))
	require.Equal(t, inviteClosed, founder.gate.revocationOf(KeyOf(newKey()), invite.credential.ticket()))
	require.Zero(t, founder.gate.revocationOf(KeyOf(newKey()), ticket{Issued: now() + 1}))
}

func TestOnlyTheFounderRevokes(t *testing.T) {
	t.Parallel()
	founder := found(t)
	usurper, other := founder.admit(), founder.admit()
	_, err := usurper.RemoveMember(other.key)
	require.Equal(t, fault.No, fault.StatusOf(err))
	founder.gets(usurper.publish([]crdt.Revocation{{Removed: []crdt.Key{other.key}}}, nil)...)
	require.False(t, founder.gate.isRemoved(other.key))
}
