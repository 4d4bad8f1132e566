package gossip

import (
	"cmp"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/client"
	"github.com/libp2p/go-libp2p/p2p/protocol/circuitv2/relay"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	wantedRelays = 2
	relayTag     = "qedmesh-relay"
	// A reservation lasts an hour.
	relayRenewal, relayRetry = 20 * time.Minute, time.Minute
)

// startRelay relays for members. Gossipsub delivers nothing over a circuit
// that is limited in time or bytes, so only the host's own rate limit applies.
func (h *Host) startRelay() error {
	resources := relay.DefaultResources()
	resources.Limit = nil
	resources.MaxCircuits = 4 * wantedPeers
	resources.MaxReservationsPerIP, resources.MaxReservationsPerASN = connsPerAddress, resources.MaxReservations
	service, err := relay.New(h.p2p, relay.WithResources(resources))
	if err == nil {
		h.services = append(h.services, service.Close)
	}
	return err
}

// keepRelays keeps a place at a few of the members that this host could dial,
// unless it has been seen to need none.
func (h *Host) keepRelays(links []*link) {
	type candidate struct {
		*link
		address multiaddr.Multiaddr
	}
	var candidates []candidate
	reachable := h.onlyOnLoopback()
	for _, l := range links {
		for _, conn := range h.p2p.Network().ConnsToPeer(l.id) {
			if address := conn.RemoteMultiaddr(); isRelayed(address) || l.punched.Load() {
				continue
			} else if conn.Stat().Direction == network.DirOutbound {
				candidates = append(candidates, candidate{l, address})
				break
			}
			reachable = reachable || scopeOf(conn.LocalMultiaddr()) == internet
		}
	}

	h.mutex.Lock()
	defer h.mutex.Unlock()
	now := time.Now()
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool {
		return reachable || c.relayed == nil && c.renewal.After(now) && !c.reserving.Load() // it said no
	})
	// Those in use come before others as good, which keeps our addresses steady.
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(scopeOf(b.address), scopeOf(a.address)), b.renewal.Compare(a.renewal), cmp.Compare(a.id, b.id))
	})
	candidates = candidates[:min(len(candidates), wantedRelays)]
	for _, l := range links {
		if l.relayed != nil && !slices.ContainsFunc(candidates, func(c candidate) bool { return c.link == l }) {
			l.relayed, l.renewal = nil, time.Time{}
			h.p2p.ConnManager().Unprotect(l.id, relayTag)
		}
	}
	for _, c := range candidates {
		if c.renewal.Before(now) {
			c.renewal = now.Add(relayRetry)
			c.reserving.Store(true)
			h.workers.Go(func() { h.reserve(c.link, c.address) })
		}
	}
}

func (h *Host) reserve(l *link, address multiaddr.Multiaddr) {
	defer h.nudge()
	defer l.reserving.Store(false)
	reserved := make(chan error, 1)
	go func() { // it heeds no context while it waits for the reply
		_, err := client.Reserve(network.WithNoDial(h.running, "it is connected"), h.p2p, peer.AddrInfo{ID: l.id})
		reserved <- err
	}()
	select {
	case <-h.running.Done():
	case err := <-reserved:
		h.mutex.Lock()
		defer h.mutex.Unlock()
		l.relayed = nil
		if err == nil {
			l.relayed = address.Encapsulate(multiaddr.StringCast("/p2p/" + l.id.String() + "/p2p-circuit"))
			l.renewal = time.Now().Add(relayRenewal)
			h.p2p.ConnManager().Protect(l.id, relayTag)
		}
	}
}

func (h *Host) relayedAddresses() (addresses []multiaddr.Multiaddr) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, l := range h.links {
		if l.relayed != nil {
			addresses = append(addresses, l.relayed)
		}
	}
	slices.SortFunc(addresses, multiaddr.Multiaddr.Compare)
	return addresses[:min(len(addresses), wantedRelays)]
}

// Relayed returns the peers that the host reaches only through a relay.
func (h *Host) Relayed() (peers []crdt.Key) {
	isDirect := func(conn network.Conn) bool { return !isRelayed(conn.RemoteMultiaddr()) }
	for _, l := range h.allLinks() {
		if !slices.ContainsFunc(h.p2p.Network().ConnsToPeer(l.id), isDirect) {
			peers = append(peers, l.key)
		}
	}
	slices.SortFunc(peers, crdt.Key.Compare)
	return peers
}
