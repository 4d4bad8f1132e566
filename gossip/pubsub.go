package gossip

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
)

const (
	heardBatch = 256
	// Close sends again what was published this lately.
	resendAge = 2 * time.Second
	// subscribeWithin is how long a peer may stay connected outside the topic.
	subscribeWithin = 30 * time.Second
)

// joinTopic starts gossipsub. A message is one record, which is signed
// already and named by its hash, so gossipsub adds no author or signature.
func (h *Host) joinTopic(membership Membership) error {
	tag := membership.derive("topic")
	name := "qed/1/" + hex.EncodeToString(tag[:4])

	// Reconciliation mends what gossip misses, so few copies are enough.
	params := pubsub.DefaultGossipSubParams()
	params.D, params.Dlo, params.Dhi, params.Dscore, params.Dout = 4, 3, 6, 2, 1
	params.Dlazy, params.HistoryGossip, params.GossipFactor = 2, 2, 0.1

	router, err := pubsub.NewGossipSub(h.alive, delayingHost{h.p2p, h},
		pubsub.WithGossipSubParams(params),
		pubsub.WithFloodPublish(true),
		pubsub.WithNoAuthor(),
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign),
		pubsub.WithMessageIdFn(func(message *pb.Message) string {
			id := crdt.Sum(message.GetData())
			return string(id[:16])
		}),
		pubsub.WithMaxMessageSize(4*crdt.MaxRecordBytes),
		pubsub.WithPeerOutboundQueueSize(queueSlots),
		pubsub.WithValidateQueueSize(queueSlots),
		pubsub.WithValidateWorkers(2),
		pubsub.WithSubscriptionFilter(pubsub.NewAllowlistSubscriptionFilter(name)),
		pubsub.WithPeerScore(scoring(name)),
		pubsub.WithRawTracer(dropTracer{h.meter}))
	if err == nil {
		err = router.RegisterTopicValidator(name, h.validate, pubsub.WithValidatorInline(true))
	}
	if err == nil {
		h.topic, err = router.Join(name)
	}
	if err == nil {
		_, err = h.topic.Relay() // the validator delivers, which spares a subscription's queue
	}
	if err != nil {
		return fmt.Errorf("start gossipsub: %w", err)
	}
	return nil
}

// scoring returns gossipsub's rules for scoring peers. It silences a peer for most of an hour for one invalid record, which
// no honest peer passes on, and favours those that deliver first. It expects no rate of messages, since a mesh may be idle,
// and lets members share an address.
func scoring(topic string) (*pubsub.PeerScoreParams, *pubsub.PeerScoreThresholds) {
	const interval = 10 * time.Second
	fadesIn := func(period time.Duration) float64 {
		return pubsub.ScoreParameterDecayWithBase(period, interval, pubsub.DefaultDecayToZero)
	}
	return &pubsub.PeerScoreParams{
			Topics: map[string]*pubsub.TopicScoreParams{topic: {
				TopicWeight:                    1,
				TimeInMeshQuantum:              time.Minute,
				FirstMessageDeliveriesWeight:   0.1,
				FirstMessageDeliveriesCap:      100,
				FirstMessageDeliveriesDecay:    fadesIn(time.Hour),
				InvalidMessageDeliveriesWeight: -1000,
				InvalidMessageDeliveriesDecay:  fadesIn(3 * time.Hour),
			}},
			AppSpecificScore:          func(peer.ID) float64 { return 0 },
			BehaviourPenaltyWeight:    -1,
			BehaviourPenaltyThreshold: 10,
			BehaviourPenaltyDecay:     fadesIn(10 * time.Minute),
			DecayInterval:             interval,
			DecayToZero:               pubsub.DefaultDecayToZero,
			RetainScore:               time.Hour,
		}, &pubsub.PeerScoreThresholds{
			GossipThreshold: -25, PublishThreshold: -50, GraylistThreshold: -100, OpportunisticGraftThreshold: 0,
		}
}

// validate checks a gossiped record and queues it for the node. It rejects, and so penalises, only what no honest peer would
// send.
func (h *Host) validate(_ context.Context, from peer.ID, message *pubsub.Message) pubsub.ValidationResult {
	if from == h.p2p.ID() {
		return pubsub.ValidationAccept
	}
	sender := internet
	if l := h.link(from); l != nil {
		sender = l.scope
		if !l.gossip.Allow() {
			h.meter.drop(DropFlood, 1)
			return pubsub.ValidationIgnore
		}
	}
	record, err := h.open(message.GetData())
	if errors.Is(err, crdt.ErrNewer) { // it cannot be checked, and so is not passed on
		return pubsub.ValidationIgnore
	} else if err != nil {
		h.meter.drop(DropInvalid, 1)
		return pubsub.ValidationReject
	}
	if now := now(); record.Expired(now.Add(-crdt.MaxSkew)) || record.Time > now.Add(crdt.MaxSkew) {
		h.meter.drop(DropUntimely, 1)
		return pubsub.ValidationIgnore
	}
	h.notice([]*crdt.Record{record}, sender)
	if !trySend(h.heard, record) {
		h.meter.drop(DropQueueFull, 1)
	}
	return pubsub.ValidationAccept
}

// batches calls use with all that is waiting in the queue, up to a limit, until the host closes.
func (h *Host) batches(queue <-chan *crdt.Record, use func([]*crdt.Record)) {
	for {
		select {
		case first := <-queue:
			batch := []*crdt.Record{first}
			for len(batch) < heardBatch && len(queue) > 0 {
				batch = append(batch, <-queue)
			}
			use(batch)
		case <-h.running.Done():
			return
		}
	}
}

func (h *Host) deliverHeard() {
	h.batches(h.heard, func(records []*crdt.Record) { h.emit(node.Heard{Records: records}) })
}

// Publish queues this node's records for the whole mesh. It never waits.
func (h *Host) Publish(records ...*crdt.Record) {
	if h.gate.applyRevocations(records) {
		go h.disconnectRevoked()
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.recent = append(h.recent, records...)
	for len(h.recent) > 0 && (len(h.recent) > queueSlots || time.Since(h.recent[0].Time.Std()) > resendAge) {
		h.recent = h.recent[1:]
	}
	for _, record := range records {
		if !trySend(h.published, record) {
			h.meter.drop(DropQueueFull, 1)
		}
	}
}

func (h *Host) recentRecords() []*crdt.Record {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.recent
}

func (h *Host) publishQueued() {
	h.batches(h.published, func(records []*crdt.Record) {
		// Gossipsub passes over, in silence, a peer that it has not yet greeted.
		subscribed := h.topic.ListPeers()
		for _, l := range h.allLinks() {
			if !slices.Contains(subscribed, l.id) {
				h.enqueue(l, crdt.Message{Records: records})
			}
		}
		for _, record := range records {
			h.checked.Add(record.ID, struct{}{})
			_ = h.topic.Publish(h.running, record.Bytes()) // fails only once the host is closing
		}
	})
}

// dropUnsubscribed disconnects the peers that have stayed outside the topic, so that
// both sides start afresh.
func (h *Host) dropUnsubscribed(links []*link, now time.Time) {
	subscribed := h.topic.ListPeers()
	for _, l := range links {
		if slices.Contains(subscribed, l.id) {
			l.since = now
		} else if now.Sub(l.since) > subscribeWithin {
			_ = h.p2p.Network().ClosePeer(l.id) // it is closed, whatever the error
		}
	}
}

// delayingHost delays gossipsub's second stream to a peer, as when a direct
// connection replaces a relayed one. Gossipsub forgets a peer's subscription
// when its old stream ends, even if the new one has already brought it again.
type delayingHost struct {
	host.Host
	owner *Host
}

func (p delayingHost) NewStream(ctx context.Context, id peer.ID, protocols ...protocol.ID) (network.Stream, error) {
	if l := p.owner.link(id); l != nil && l.gossiped.Swap(true) {
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
	return p.Host.NewStream(network.WithNoDial(ctx, "the upkeep loop dials"), id, protocols...)
}
