package gossip

import (
	"bytes"
	"crypto/rand"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-msgio"
	"github.com/multiformats/go-multiaddr"
	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

func TestGossipArrivesFromTheFirstMoment(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	records := b.claims(1)
	b.Publish(records...)
	a.gets(records...)
}

func TestABurstArrivesWhole(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	a.awaitTopic(1)
	records := a.claims(2000)
	a.Publish(records...)
	b.gets(records...)
	require.Empty(t, a.Stats().Drops)
	require.Empty(t, b.Stats().Drops)
}

func TestGossipCrossesAMember(t *testing.T) {
	t.Parallel()
	hub := found(t)
	a, b := hub.admit(), hub.admit()
	eventually(t, func() bool { // the hub forwards once it has grafted b
		a.Publish(a.claims(1)...)
		return b.checked.Len() > 0
	})
	require.Equal(t, a.key, await(b, first[node.Heard]).Records[0].Author)
	require.False(t, a.isConnected(b.p2p.ID()))
}

func TestMessagesComeInOrderAtAnySize(t *testing.T) {
	t.Parallel()
	a, b := pair(t, dialOnly)
	sent := slices.Repeat(a.claims(100), 60)
	a.Send(b.key, crdt.Message{Records: sent, WantStanding: true})
	var got []*crdt.Record
	await(b, func(received node.Received) bool {
		require.Equal(t, a.key, received.From)
		got = append(got, received.Message.Records...)
		return received.Message.WantStanding
	})
	require.Equal(t, sent, got)

	a.Send(KeyOf(newKey()), crdt.Message{WantRoster: true})
	require.Equal(t, map[Drop]uint64{DropUnconnected: 1}, a.Stats().Drops)
}

func TestCloseSendsWhatIsQueued(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	records := b.claims(600)
	b.Send(a.key, crdt.Message{Records: records[:300]})
	b.Publish(records[300:]...)
	require.NoError(t, b.Close())
	a.gets(records...)
}

func forged(t *testing.T, record *crdt.Record) *crdt.Record {
	data := bytes.Clone(record.Bytes())
	data[1]++
	forgery, err := crdt.Decode(data)
	require.NoError(t, err)
	return forgery
}

func TestBadRecordsAreNotDelivered(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		send func(t *testing.T, from, to *member)
		drop Drop
	}{
		"forged gossip": {func(t *testing.T, from, _ *member) { from.Publish(forged(t, from.heartbeat())) }, DropInvalid},
		"forged message": {func(t *testing.T, from, to *member) {
			from.Send(to.key, crdt.Message{Records: []*crdt.Record{forged(t, from.heartbeat())}})
		}, DropInvalid},
		"from the future": {func(_ *testing.T, from, _ *member) {
			from.Publish(from.signer.Sign(now().Add(time.Hour), now().Add(time.Hour)+1, crdt.Claim{}))
		}, DropUntimely},
		"replayed": {func(_ *testing.T, from, _ *member) { from.Publish(from.signer.Sign(1, 2, crdt.Claim{})) }, DropUntimely},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a, b := pair(t)
			b.awaitTopic(1)
			test.send(t, b, a)
			a.awaitDrop(test.drop)

			honest := a.admit()
			honest.awaitTopic(1)
			good := honest.claims(1)
			honest.Publish(good...)
			require.Equal(t, good, await(a, first[node.Heard]).Records)
			a.logMutex.Lock()
			defer a.logMutex.Unlock()
			require.False(t, slices.ContainsFunc(a.log, func(event any) bool { _, ok := event.(node.Received); return ok }))
		})
	}
}

// unknown is a record of a kind that a later version has.
type unknown struct{ crdt.Claim }

func (unknown) Kind() crdt.Kind { return 200 }

func TestANewerPeerIsStillHeard(t *testing.T) {
	t.Parallel()
	old, newer := pair(t)
	newer.awaitTopic(1)
	future := newer.heartbeat()
	future.Bytes()[0]++
	newer.Publish(future)
	require.ErrorIs(t, await(old, first[error]), crdt.ErrNewer)

	gossiped := []*crdt.Record{newer.signer.Sign(now(), 0, unknown{}), newer.heartbeat()}
	newer.Publish(gossiped...)
	old.gets(gossiped...)

	stream, err := newer.NewStream(t.Context(), old.key, messageProtocol)
	require.NoError(t, err)
	sent := newer.claims(1)
	for _, message := range [][]byte{{2}, crdt.Message{Records: []*crdt.Record{future, sent[0]}}.Encode()} {
		require.NoError(t, msgio.NewVarintWriter(stream).WriteMsg(message))
	}
	old.gets(sent...)
	require.Equal(t, map[Drop]uint64{DropNewer: 3}, old.Stats().Drops)
}

func TestAFloodIsCutToItsRate(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	b.awaitTopic(1)
	require.True(t, a.link(b.p2p.ID()).gossip.AllowN(time.Now(), queueSlots))
	a.link(b.p2p.ID()).gossip.SetLimit(1)
	b.Publish(b.claims(200)...)
	a.awaitDrop(DropFlood)
}

func serving(blob func() []byte) func(*Config) {
	return func(config *Config) { config.Blob = func(crdt.Hash) ([]byte, error) { return blob(), nil } }
}

func TestFetchPassesOverBadHolders(t *testing.T) {
	t.Parallel()
	blob := make([]byte, crdt.MaxBlobBytes)
	_, _ = rand.Read(blob)
	asker, lacking := pair(t)
	lying := asker.admit(serving(func() []byte { return blob[:100] }))
	silent := asker.admit(serving(func() []byte { <-t.Context().Done(); return nil }))
	honest := asker.admit(serving(func() []byte { return blob }))

	got, err := asker.Fetch(t.Context(), crdt.Sum(blob), []crdt.Key{KeyOf(newKey()), lacking.key, lying.key, silent.key, honest.key})
	require.NoError(t, err)
	require.True(t, bytes.Equal(blob, got))
	require.EqualValues(t, 1, asker.Stats().Drops[DropCorruptBlob])

	oversized := append(blob, 0)
	_, err = asker.Fetch(t.Context(), crdt.Sum(oversized), []crdt.Key{asker.admit(serving(func() []byte { return oversized })).key})
	require.ErrorIs(t, err, errCorruptBlob)
	_, err = asker.Fetch(t.Context(), crdt.Sum(blob), nil)
	require.ErrorContains(t, err, "no holder")
}

func TestBytesAreCountedAndCapped(t *testing.T) {
	t.Parallel()
	const size, limit = 200_000, 400_000
	blob := make([]byte, size)
	provider := found(t, serving(func() []byte { return blob }))
	asker := provider.admit()
	before, started := provider.Stats().BytesOut, time.Now()
	provider.SetRateLimit(limit)
	_, err := asker.Fetch(t.Context(), crdt.Sum(blob), []crdt.Key{provider.key})
	require.NoError(t, err)
	sent := provider.Stats().BytesOut - before
	require.InEpsilon(t, size, sent, 0.05)
	require.InEpsilon(t, size, asker.Stats().BytesIn, 0.05)
	// A slow machine only makes this more true.
	require.LessOrEqual(t, float64(sent), limit*time.Since(started).Seconds()+2*meteredBytes)
}

func TestAnOfflineHostNeitherDialsNorAnswers(t *testing.T) {
	t.Parallel()
	a, b := pair(t)
	b.SetOffline(true)
	await(a, first[node.PeerDown])
	sent := b.Stats().BytesOut
	require.ErrorIs(t, b.dial(t.Context(), a.key), errOffline)
	a.book.hint(b.key, b.ownAddresses(), false)
	require.Error(t, a.dial(t.Context(), b.key))
	require.Equal(t, sent, b.Stats().BytesOut)
	b.SetOffline(false)
	meet(a, b)
}

func TestOtherProtocols(t *testing.T) {
	t.Parallel()
	a := found(t)
	a.Handle("/test/1", func(from crdt.Key, stream network.Stream) {
		_, _ = stream.Write(from[:])
		_ = stream.Close()
	})
	b := hold(t, newKey(), a.newInvite())
	stream, err := b.NewStream(t.Context(), a.key, "/test/1")
	require.NoError(t, err)
	got, err := io.ReadAll(stream)
	require.NoError(t, err)
	require.Equal(t, b.key[:], got)
}

func TestBadListenAddresses(t *testing.T) {
	t.Parallel()
	a := found(t)
	taken, _ := multiaddr.SplitLast(a.Addresses()[0])
	for _, address := range []string{"4001", "127.0.0.1:4001", "/ip4/127.0.0.1", "/ip4/127.0.0.1/udp/0/quic-v1", taken.String()} {
		config := configFor(newKey(), a.newInvite().Membership())
		config.Listen = []string{address}
		_, err := Start(config)
		require.ErrorContains(t, err, "cannot listen on")
		require.Equal(t, fault.Misuse, fault.StatusOf(err))
	}
}
