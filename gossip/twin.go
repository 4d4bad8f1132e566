package gossip

import (
	"context"
	"errors"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
)

// HasTwinAt reports whether another host answers with this one's key at an address. libp2p refuses to dial a host's own key,
// so it dials with a throwaway key: a twin authenticates, and then refuses it as a stranger. This host recognises that key,
// and answers ownProbe.
func (h *Host) HasTwinAt(ctx context.Context, address multiaddr.Multiaddr) bool {
	transport, _ := peer.SplitAddr(address)
	if isRelayed(address) || h.meter.offline.Load() {
		return false
	}
	stranger, err := newLibp2p(Config{Key: h.gate.probe}, newGate(h.gate.probe, Membership{}, func(crdt.Key, ticket) {}), h.meter)
	if err != nil {
		return false
	}
	defer func() { _ = stranger.Close() }()
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	reason, refused := errors.AsType[refusal](stranger.Connect(ctx, peer.AddrInfo{ID: h.p2p.ID(), Addrs: []multiaddr.Multiaddr{transport}}))
	return refused && reason != ownProbe
}
