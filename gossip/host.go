// Package gossip owns the network: the libp2p host, who may connect to it,
// gossipsub, messages between two peers, blobs, and finding and keeping peers.
// It decides nothing about records. It hands them on with their signatures checked.
package gossip

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/ipfs/go-datastore"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

// Config is what a host starts with.
type Config struct {
	Key        ed25519.PrivateKey
	Membership Membership
	// Founder says that the caller holds the founder's key, even if that is not Key.
	Founder bool
	// Listen holds TCP multiaddrs. With none, the host dials and can be reached through relays.
	Listen []string
	// Stored are the records on disk, among which the founder's revocations
	// count. Those that pass through the host later take effect by themselves.
	Stored []*crdt.Record
	// Memory keeps peers' addresses across restarts.
	Memory datastore.Batching
	// Blob returns a stored blob, for a peer that asks.
	Blob func(crdt.Hash) ([]byte, error)
	// LAN finds members by multicast DNS, unless the host listens only on loopback.
	LAN bool
	// MapPorts asks the router to forward the listening ports.
	MapPorts bool
	// Offline starts the host as SetOffline would leave it.
	Offline bool
}

// Host is one node's presence in a mesh. It is safe for concurrent use.
type Host struct {
	p2p   host.Host
	gate  *gate
	book  *book
	meter *meter
	topic *pubsub.Topic
	blob  func(crdt.Hash) ([]byte, error)

	window   *window
	partials *lru.Cache[crdt.Hash, []byte] // the starts of blobs whose Fetch failed

	fetchTimeout time.Duration

	checked   *lru.Cache[crdt.Hash, struct{}] // records whose signatures were valid
	events    chan node.Event
	warnings  chan error
	heard     chan *crdt.Record
	published chan *crdt.Record
	nudges    chan struct{} // wakes the upkeep loop

	mutex   sync.Mutex
	links   map[peer.ID]*link
	recent  []*crdt.Record // published lately
	problem error          // why the last dial failed

	// running ends when Close begins, and alive when it has flushed.
	running, alive context.Context
	stop, kill     context.CancelFunc
	workers        sync.WaitGroup
	services       []func() error // each stops one
	closeOnce      func() error
	outdated       sync.Once // warns of a newer peer
}

const (
	// queueSlots lets a burst of a few thousand records through. At
	// gossipsub's own 32, most of a burst vanishes.
	queueSlots   = 4096
	checkedSlots = 16384
	flushTimeout = 3 * time.Second
)

// Start listens, and begins to dial the seeds and the peers that it remembers.
func Start(config Config) (_ *Host, err error) {
	h := &Host{
		meter:     newMeter(),
		blob:      config.Blob,
		window:    newWindow(),
		events:    make(chan node.Event, 4),
		warnings:  make(chan error, 4),
		heard:     make(chan *crdt.Record, queueSlots),
		published: make(chan *crdt.Record, queueSlots),
		nudges:    make(chan struct{}, 1),
		links:     map[peer.ID]*link{},
	}
	h.checked, _ = lru.New[crdt.Hash, struct{}](checkedSlots) // fails only for a size below one
	h.partials, _ = lru.New[crdt.Hash, []byte](partialSlots)
	h.fetchTimeout = fetchTimeout
	h.alive, h.kill = context.WithCancel(context.Background())
	h.running, h.stop = context.WithCancel(h.alive)
	h.meter.offline.Store(config.Offline)
	h.closeOnce = sync.OnceValue(h.close)

	h.book, err = openBook(config.Memory, config.Membership, KeyOf(config.Key))
	if err != nil {
		return nil, fmt.Errorf("read remembered peers: %w", err)
	}
	h.gate = newGate(config.Key, config.Membership, h.book.admitted)
	h.gate.hasFounderKey = config.Founder
	h.gate.applyRevocations(config.Stored)
	h.p2p, err = newLibp2p(config, h.gate, h.meter)
	if err != nil {
		return nil, err
	}
	h.p2p.Network().Notify(&network.NotifyBundle{ConnectedF: h.connected, DisconnectedF: h.disconnected})
	h.p2p.SetStreamHandler(messageProtocol, h.readMessages)
	h.p2p.SetStreamHandler(chunkProtocol, h.serveChunks)
	h.p2p.SetStreamHandler(wholeProtocol, h.serveWhole)
	// Listen last, so that nobody finds the host half made.
	err = h.joinTopic(config.Membership)
	if err == nil {
		err = h.listen(config)
	}
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	h.workers.Go(h.deliverHeard)
	h.workers.Go(h.publishQueued)
	h.workers.Go(h.maintain)
	return h, nil
}

// Close sends what is queued, for a few seconds at most, and disconnects.
// Events need not be read meanwhile.
func (h *Host) Close() error { return h.closeOnce() }

func (h *Host) close() error {
	h.mutex.Lock()
	h.stop() // under the mutex, so that no link starts after this
	h.mutex.Unlock()
	deadline := time.AfterFunc(flushTimeout, h.kill)
	defer deadline.Stop()
	h.workers.Wait()
	h.kill()

	err := h.book.save()
	for _, stop := range h.services {
		err = errors.Join(err, stop())
	}
	return errors.Join(err, h.p2p.Close())
}

// open is crdt.Open, but checks no signature twice.
func (h *Host) open(data []byte) (*crdt.Record, error) {
	if h.checked.Contains(crdt.Sum(data)) {
		return crdt.Decode(data)
	}
	record, err := crdt.Open(data)
	if err == nil {
		h.checked.Add(record.ID, struct{}{})
	} else if errors.Is(err, crdt.ErrNewer) {
		h.skipNewer(err)
	}
	return record, err
}

// skipNewer counts something in a later version's format, and says so once.
func (h *Host) skipNewer(err error) {
	h.meter.drop(DropNewer, 1)
	h.outdated.Do(func() { h.warn(fmt.Errorf("a peer sent what this version cannot read: %w", err)) })
}

// notice applies the revocations among records, and stores the addresses in their heartbeats.
func (h *Host) notice(records []*crdt.Record, sender scope) {
	if h.gate.applyRevocations(records) {
		h.disconnectRevoked()
	}
	for _, record := range records {
		if heartbeat, ok := record.Body.(crdt.Heartbeat); ok && h.book.hear(record, heartbeat, sender) {
			h.nudge()
		}
	}
}

func (h *Host) nudge() { signal(h.nudges) }

// signal wakes the reader of a channel of one slot, and never blocks.
func signal(slot chan<- struct{}) { trySend(slot, struct{}{}) }

// trySend sends a value unless the queue is full, and reports whether it did.
func trySend[T any](queue chan<- T, value T) bool {
	select {
	case queue <- value:
		return true
	default:
		return false
	}
}
