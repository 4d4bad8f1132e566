package gossip

import (
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/discovery/mdns"
	"github.com/multiformats/go-multiaddr"
)

// startLAN announces the host under a name that only this mesh's members look for.
func (h *Host) startLAN(membership Membership) {
	tag := membership.derive("lan")
	service := mdns.NewMdnsService(h.p2p, "_qed"+hex.EncodeToString(tag[:5])+"._udp", neighbours{h})
	if err := service.Start(); err != nil {
		h.warn(fmt.Errorf("cannot look for members on the local network: %w", err))
		return
	}
	h.services = append(h.services, service.Close)
}

type neighbours struct{ host *Host }

// HandlePeerFound adds a peer found by multicast DNS to the address book. It checks nothing, since the gate checks whoever
// is dialled.
func (n neighbours) HandlePeerFound(found peer.AddrInfo) {
	if key, err := keyOfPeer(found.ID); err == nil {
		n.host.book.hint(key, slices.DeleteFunc(found.Addrs, func(address multiaddr.Multiaddr) bool {
			return scopeOf(address) < localNetwork || !hasIP(address)
		}), false)
		n.host.nudge()
	}
}
