package gossip

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// shelf is some blobs, by their hashes.
type shelf map[crdt.Hash][]byte

func (s shelf) add(size int) crdt.Hash {
	blob := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte(crdt.Sum(fmt.Append(nil, len(s))))).Read(blob)
	s[crdt.Sum(blob)] = blob
	return crdt.Sum(blob)
}

func shelfOf(size int) (shelf, crdt.Hash) {
	s := shelf{}
	return s, s.add(size)
}

func (s shelf) served(config *Config) {
	config.Blob = func(hash crdt.Hash) ([]byte, error) {
		if blob, ok := s[hash]; ok {
			return blob, nil
		}
		return nil, errors.New("no such blob")
	}
}

func (m *member) requireFetch(hash crdt.Hash, providers ...crdt.Key) {
	m.t.Helper()
	blob, err := m.Fetch(m.t.Context(), hash, providers)
	require.NoError(m.t, err)
	require.Equal(m.t, hash, crdt.Sum(blob))
}

// sendsOnlyTheStart makes a provider answer the first request on each stream with these bytes, and then fail.
func (m *member) sendsOnlyTheStart(blob []byte) {
	m.p2p.SetStreamHandler(chunkProtocol, func(stream network.Stream) {
		defer stream.Close()
		var request chunkRequest
		if binary.Read(stream, binary.BigEndian, &request) == nil && request.Offset == 0 {
			_ = send(stream, append(binary.BigEndian.AppendUint32(nil, uint32(len(blob))), blob[:request.Length]...))
		}
	})
}

func TestFetchesShareASlowLinkWithoutWaste(t *testing.T) {
	t.Parallel()
	const small, smallSize, largeSize = 15, 10_000, 250_000
	blobs := shelf{}
	large := blobs.add(largeSize)
	for range small {
		blobs.add(smallSize)
	}
	asker := found(t)
	var providers []crdt.Key
	for range providersAtOnce {
		providers = append(providers, asker.admit(blobs.served).key)
	}
	before := asker.Stats().BytesIn
	asker.SetRateLimit(64_000)

	var fetches errgroup.Group
	var done atomic.Int32
	for hash := range blobs {
		fetches.Go(func() error {
			_, err := asker.Fetch(t.Context(), hash, providers)
			if done.Add(1) <= small && hash == large {
				return errors.New("a small blob waited for the large one")
			}
			return err
		})
	}
	require.NoError(t, fetches.Wait())
	require.Less(t, float64(asker.Stats().BytesIn-before), 1.3*(small*smallSize+largeSize))
	require.Zero(t, asker.window.used)
}

func TestAFetchGoesOnWhereAnEarlierOneEnded(t *testing.T) {
	t.Parallel()
	blobs, hash := shelfOf(3 * minChunk)
	asker, failing := pair(t)
	failing.sendsOnlyTheStart(blobs[hash])
	_, err := asker.Fetch(t.Context(), hash, []crdt.Key{failing.key})
	require.Error(t, err)

	// This provider's copy is right only from where the first one stopped.
	rest := append(make([]byte, minChunk), blobs[hash][minChunk:]...)
	asker.requireFetch(hash, asker.admit(shelf{hash: rest}.served).key)
}

func TestAFalseStartDoesNotCountAgainstAnHonestHolder(t *testing.T) {
	t.Parallel()
	for _, size := range []int{100, 3 * minChunk} {
		blobs, hash := shelfOf(size)
		asker, lying := pair(t)
		lying.sendsOnlyTheStart(make([]byte, 3*minChunk))
		asker.requireFetch(hash, lying.key, asker.admit(blobs.served).key)
		require.Zero(t, asker.Stats().Drops[DropCorruptBlob])
	}
}

func TestASlowHolderYieldsToTheNext(t *testing.T) {
	t.Parallel()
	blobs, hash := shelfOf(3 * minChunk)
	asker := found(t)
	slow, other := asker.admit(blobs.served).key, KeyOf(newKey())
	f := fetch{providers: []crdt.Key{slow, other}}
	d := f.next(asker.Host, hash, nil)
	d.switchAt = time.Now()
	d.err = d.run(t.Context())
	f.learn(d)
	require.Equal(t, []crdt.Key{other, slow}, f.providers)
	require.Equal(t, blobs[hash][:minChunk], f.partial)
}

func TestASoleHolderCannotDragOutAFetch(t *testing.T) {
	t.Parallel()
	blobs, hash := shelfOf(3 * minChunk)
	asker, slow := pair(t)
	slow.p2p.SetStreamHandler(chunkProtocol, func(stream network.Stream) { _, _ = io.Copy(io.Discard, stream) })
	asker.partials.Add(hash, blobs[hash][:minChunk])
	asker.fetchTimeout = time.Millisecond
	_, err := asker.Fetch(t.Context(), hash, []crdt.Key{slow.key})
	require.ErrorIs(t, err, context.DeadlineExceeded)
	kept, _ := asker.partials.Get(hash)
	require.Equal(t, blobs[hash][:minChunk], kept)
}

func TestAHolderCannotKeepAChunkWaitingBySendingOtherBytes(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		stalled := make(chan struct{}, 1)
		d := download{host: &Host{window: newWindow()}, link: &link{}, stalled: stalled}
		d.link.progressAt.Store(new(time.Now().Add(time.Hour)))
		p, err := d.host.window.reserve(t.Context(), 1, unknownLength)
		require.NoError(t, err)

		ctx, cancel := context.WithCancelCause(t.Context())
		d.watch(ctx, p, cancel)
		require.Negative(t, d.link.silence(), "the link has not fallen silent")
		require.Equal(t, errSilentProvider, context.Cause(ctx))
		require.Len(t, stalled, 1)
		require.Zero(t, d.host.window.used)
	})
}

func TestBlobsOfEverySizePassWithAPeerThatKnowsNoPieces(t *testing.T) {
	t.Parallel()
	blobs := shelf{}
	for _, size := range []int{0, 1, minChunk - 1, minChunk, minChunk + 1, 1 << 20} {
		blobs.add(size)
	}
	asker := found(t)
	recent, earlier := asker.admit(blobs.served), hold(t, newKey(), asker.newInvite(), blobs.served, func(c *Config) { c.Offline = true })
	earlier.p2p.RemoveStreamHandler(chunkProtocol)
	earlier.SetOffline(false)
	meet(asker, earlier)
	for hash, blob := range blobs {
		asker.requireFetch(hash, recent.key)
		asker.requireFetch(hash, earlier.key)

		stream, err := asker.NewStream(t.Context(), recent.key, wholeProtocol)
		require.NoError(t, err)
		require.NoError(t, send(stream, hash[:]))
		whole, err := io.ReadAll(stream)
		require.NoError(t, errors.Join(err, stream.Close()))
		require.True(t, bytes.Equal(blob, whole))
	}
}

func TestALongMessageOnASlowLinkIsReportedBeforeItArrives(t *testing.T) {
	t.Parallel()
	sender, receiver := pair(t)
	receiver.SetRateLimit(20_000)
	records := sender.claims(500)
	sender.Send(receiver.key, crdt.Message{Records: records})
	require.Equal(t, sender.key, await(receiver, first[node.Receiving]).From)
	receiver.SetRateLimit(0)
	receiver.gets(records...)
}

func TestTheWindowSettlesNearASecondOfTheLink(t *testing.T) {
	w := newWindow()
	for _, rate := range []int{4_000, 2_000_000, 32_000, 100_000_000, 4_000} {
		const roundTrip = 50 * time.Millisecond
		for range 12 { // rounds, in each of which two large blobs fill the window
			var pieces []*chunk
			for range 2 {
				p, err := w.reserve(t.Context(), w.nextTurn(), crdt.MaxBlobBytes)
				require.NoError(t, err)
				pieces = append(pieces, p)
			}
			took := roundTrip + time.Duration(w.used)*time.Second/time.Duration(rate)
			for _, p := range pieces {
				w.arrived(p, p.length, took)
				w.release(p)
			}
		}
		require.GreaterOrEqual(t, w.size, min(rate/2, maxWindow))
		require.LessOrEqual(t, w.size, max(2*rate, minWindow))
	}
}

func TestACancelledWaitLeavesNoRoomTaken(t *testing.T) {
	w := newWindow()
	ctx, cancel := context.WithCancel(t.Context())
	var waits sync.WaitGroup
	for range 20 {
		waits.Go(func() {
			if p, err := w.reserve(ctx, w.nextTurn(), crdt.MaxBlobBytes); err == nil {
				<-ctx.Done()
				w.release(p)
			}
		})
	}
	cancel()
	waits.Wait()
	require.Zero(t, w.used)
	require.Empty(t, w.waiting)
}

// heardStream is a stream on which these bytes arrive.
type heardStream struct {
	network.Stream
	heard io.Reader
}

func (s heardStream) Read(buffer []byte) (int, error) { return s.heard.Read(buffer) }
func (heardStream) Write(data []byte) (int, error)    { return len(data), nil }
func (heardStream) SetReadDeadline(time.Time) error   { return nil }
func (heardStream) SetWriteDeadline(time.Time) error  { return nil }
func (heardStream) Scope() network.StreamScope        { return &network.NullScope{} }

func FuzzPieces(f *testing.F) {
	f.Add(append(make([]byte, 32), 0, 0, 0, 2, 255, 255, 255, 255))
	f.Add(bytes.Repeat([]byte{255}, 40))
	f.Add([]byte{0, 0, 0, 3, 'a', 'b', 'c'})
	f.Fuzz(func(t *testing.T, data []byte) {
		provider := chunkServer{stream: heardStream{heard: bytes.NewReader(data)}, load: func(crdt.Hash) ([]byte, error) { return []byte("blob"), nil }}
		answered := 0
		for provider.answer() == nil {
			answered++
		}
		require.Equal(t, len(data)/binary.Size(chunkRequest{}), answered)

		d := download{stream: heardStream{heard: bytes.NewReader(data)}, link: &link{}, size: unknownLength}
		if d.readChunk(minChunk) == nil {
			require.Len(t, d.blob, min(d.size, minChunk))
		}
	})
}
