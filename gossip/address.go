package gossip

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/qedmesh/qedmesh/crdt"
)

// scope says from how far away an address can be reached.
type scope uint8

const (
	nowhere scope = iota
	machine
	localNetwork
	internet
)

func scopeOf(address multiaddr.Multiaddr) scope {
	if !isTCP(address) {
		return nowhere
	}
	ip, err := manet.ToIP(address)
	switch {
	case manet.IsPublicAddr(address):
		return internet
	case manet.IsIPLoopback(address), err != nil && manet.IsPrivateAddr(address): // the name localhost
		return machine
	case err == nil && !ip.IsGlobalUnicast():
		return nowhere
	}
	return localNetwork
}

// isTCP reports whether the address starts with a host and a TCP port, and
// goes on, if at all, only to name a peer or a relay.
func isTCP(address multiaddr.Multiaddr) bool {
	return len(address) >= 2 && address[1].Code() == multiaddr.P_TCP &&
		(len(address) == 2 || address[2].Code() == multiaddr.P_P2P)
}

func isRelayed(address multiaddr.Multiaddr) bool {
	return slices.ContainsFunc(address, func(part multiaddr.Component) bool { return part.Code() == multiaddr.P_CIRCUIT })
}

func firstDistinct(addresses []multiaddr.Multiaddr, limit int) (distinct []multiaddr.Multiaddr) {
	for _, address := range addresses {
		if len(distinct) < limit && !slices.ContainsFunc(distinct, address.Equal) {
			distinct = append(distinct, address)
		}
	}
	return distinct
}

func addressBytes(addresses []multiaddr.Multiaddr) (encoded [][]byte) {
	for _, address := range addresses {
		encoded = append(encoded, address.Bytes())
	}
	return encoded
}

// ownAddresses returns where the host can be dialled: directly from farthest
// first, and then through its relays.
func (h *Host) ownAddresses() []multiaddr.Multiaddr {
	// The host's own list lags behind a new listener, but adds mapped and observed addresses.
	direct, _ := h.p2p.Network().InterfaceListenAddresses()
	direct = append(direct, h.p2p.Addrs()...)
	slices.SortFunc(direct, func(a, b multiaddr.Multiaddr) int {
		return cmp.Or(cmp.Compare(scopeOf(b), scopeOf(a)), a.Compare(b))
	})
	least := localNetwork
	if len(direct) > 0 && scopeOf(direct[0]) == machine {
		least = machine
	}
	direct = slices.DeleteFunc(direct, func(address multiaddr.Multiaddr) bool { return scopeOf(address) < least })
	return append(firstDistinct(direct, crdt.MaxAddresses-wantedRelays), h.relayedAddresses()...)
}

// Addresses returns where the host can be dialled, best first, in the form
// that an invite or a list of seeds takes.
func (h *Host) Addresses() []multiaddr.Multiaddr {
	addresses := h.ownAddresses()
	for i, address := range addresses {
		addresses[i] = address.Encapsulate(multiaddr.StringCast("/p2p/" + h.p2p.ID().String()))
	}
	return addresses
}

// Listening returns Config.Listen with the ports that were chosen.
func (h *Host) Listening() []multiaddr.Multiaddr {
	return slices.DeleteFunc(h.p2p.Network().ListenAddresses(), isRelayed)
}

func (h *Host) onlyOnLoopback() bool { return allOnMachine(h.Listening()) }

func allOnMachine(addresses []multiaddr.Multiaddr) bool {
	return len(addresses) > 0 && !slices.ContainsFunc(addresses, func(address multiaddr.Multiaddr) bool { return scopeOf(address) != machine })
}

// DefaultListen is where a member listens unless its user says: on any free
// port, and on loopback alone if that is where all the seeds are.
func (m Membership) DefaultListen() []string {
	if allOnMachine(m.seeds) {
		return []string{"/ip4/127.0.0.1/tcp/0"}
	}
	return []string{"/ip4/0.0.0.0/tcp/0"}
}

// AddSeed has the host dial a member at these addresses, as it does the mesh's seeds.
func (h *Host) AddSeed(member crdt.Key, addresses []multiaddr.Multiaddr) {
	for _, address := range addresses {
		transport, _ := peer.SplitAddr(address)
		h.book.hint(member, []multiaddr.Multiaddr{transport}, true)
	}
	h.nudge()
}

// Unreachable says who cannot reach the invite's addresses, and what to do
// about it. It returns "" if one of them is on the internet.
func (i Invite) Unreachable() string {
	if len(i.Addresses) == 0 {
		return "the invite holds no address: start `qedmesh run --listen /ip4/0.0.0.0/tcp/4710`, and invite again"
	}
	best := slices.MaxFunc(i.Addresses, func(a, b multiaddr.Multiaddr) int { return cmp.Compare(scopeOf(a), scopeOf(b)) })
	switch scopeOf(best) {
	case internet:
		return ""
	case localNetwork:
		return fmt.Sprintf("%s can be reached only from this network or VPN: for others, one member needs a public address or a forwarded port", best[:2])
	default:
		return fmt.Sprintf("%s can be reached only from this machine: for others, it must be on a network, and listen on /ip4/0.0.0.0%s", best[:2], best[1:2])
	}
}

// Inherit has the host look for a successor where it knew a retired key to be.
// A node that has changed its key refuses dials that expect the old one, so its
// new heartbeat could not otherwise reach members that depend on it.
func (h *Host) Inherit(retired, successor crdt.Key) {
	h.book.hint(successor, h.book.addresses(retired), true)
}
