package gossip

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p"
	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/protocol"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/p2p/muxer/yamux"
	"github.com/libp2p/go-libp2p/p2p/net/connmgr"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	"github.com/libp2p/go-libp2p/p2p/security/noise"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	xrate "github.com/libp2p/go-libp2p/x/rate"
	"github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/qedmesh/qedmesh/internal/fault"
)

const (
	// A host dials until it has wantedPeers. Past crowdedPeers, it sheds down to roomyPeers.
	wantedPeers  = 8
	roomyPeers   = 96
	crowdedPeers = 128
	// A classroom or an office is many members behind one address.
	connsPerAddress = 64

	// frameBytes bounds what is encrypted as one, of which nothing can be read until all has arrived.
	// With its encryption, a frame passes the meter in one write.
	frameBytes = meteredBytes - 32

	dialTimeout = 10 * time.Second
	// directHeadStart is how long a direct dial has before a relay is tried too.
	directHeadStart = time.Second
)

// newLibp2p makes a host that speaks TCP only: QUIC brings its own handshake,
// which would bypass the gate and the meter.
func newLibp2p(config Config, gate *gate, meter *meter) (host.Host, error) {
	identity, err := crypto.UnmarshalEd25519PrivateKey(config.Key)
	if err != nil {
		return nil, err
	}
	resources, err := newResourceManager()
	if err != nil {
		return nil, err
	}
	shedder, err := connmgr.NewConnManager(roomyPeers, crowdedPeers)
	if err != nil {
		return nil, err
	}
	// A connection that has been cut is noticed within the sum of these times.
	muxer := *yamux.DefaultTransport
	muxer.KeepAliveInterval, muxer.ConnectionWriteTimeout = 15*time.Second, 20*time.Second
	muxer.MaxMessageSize = frameBytes

	options := []libp2p.Option{
		libp2p.Identity(identity),
		libp2p.UserAgent("qedmesh"),
		libp2p.NoListenAddrs,
		libp2p.Transport(tcp.NewTCPTransport, tcp.WithConnectionTimeout(dialTimeout)),
		libp2p.Security(securityProtocol, func(id protocol.ID, key crypto.PrivKey, muxers []upgrader.StreamMuxer) (gatedNoise, error) {
			transport, err := noise.New(id, key, muxers)
			return gatedNoise{transport, gate, meter}, err
		}),
		libp2p.Muxer(yamux.ID, &muxer),
		libp2p.ResourceManager(resources),
		libp2p.ConnectionManager(shedder),
		libp2p.SwarmOpts(swarm.WithDialRanker(directFirst)),
		libp2p.EnableRelay(),
		libp2p.EnableHolePunching(),
		libp2p.DisableMetrics(),
		libp2p.Ping(false),
	}
	if config.MapPorts {
		options = append(options, libp2p.NATPortMap())
	}
	return libp2p.New(options...)
}

// newResourceManager returns libp2p's resource limits, fixed so that they do not depend on the machine's size.
func newResourceManager() (network.ResourceManager, error) {
	const memory, files = 512 << 20, 512
	limits := rcmgr.DefaultLimits
	libp2p.SetDefaultServiceLimits(&limits)
	fixed := rcmgr.PartialLimitConfig{
		System:    rcmgr.ResourceLimits{Conns: files, ConnsInbound: files - crowdedPeers, ConnsOutbound: files},
		Transient: rcmgr.ResourceLimits{Conns: 2 * crowdedPeers, ConnsInbound: crowdedPeers, FD: 2 * crowdedPeers},
	}
	return rcmgr.NewResourceManager(rcmgr.NewFixedLimiter(fixed.Build(limits.Scale(memory, files))),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: connsPerAddress}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: connsPerAddress}}),
		rcmgr.WithConnRateLimiters(&xrate.Limiter{SubnetRateLimiter: xrate.SubnetLimiter{
			IPv4SubnetLimits: []xrate.SubnetLimit{{PrefixLength: 32, Limit: xrate.Limit{RPS: 8, Burst: 8 * connsPerAddress}}},
			IPv6SubnetLimits: []xrate.SubnetLimit{{PrefixLength: 56, Limit: xrate.Limit{RPS: 8, Burst: 8 * connsPerAddress}}},
			GracePeriod:      time.Minute,
		}}))
}

func directFirst(addresses []multiaddr.Multiaddr) []network.AddrDelay {
	ranked := swarm.DefaultDialRanker(slices.DeleteFunc(slices.Clone(addresses), isRelayed))
	for _, address := range addresses {
		if isRelayed(address) {
			// The swarm does not wait once every direct dial has failed.
			ranked = append(ranked, network.AddrDelay{Addr: address, Delay: directHeadStart})
		}
	}
	return ranked
}

// listen opens the ports, and starts the services that need one.
func (h *Host) listen(config Config) error {
	for _, text := range config.Listen {
		address, err := multiaddr.NewMultiaddr(text)
		if err != nil || len(address) != 2 || !isTCP(address) || !manet.IsThinWaist(address) {
			return fault.Usagef("cannot listen on %q: give an IP address and a TCP port, as in /ip4/0.0.0.0/tcp/4710", text)
		}
		// libp2p would share a port in silence, for the sake of hole punching.
		probe, err := manet.Listen(address)
		if err == nil {
			err = errors.Join(probe.Close(), h.p2p.Network().Listen(address))
		}
		if err != nil {
			return fault.Usagef("cannot listen on %s: %w: choose another address with --listen", address, err)
		}
	}
	if len(config.Listen) == 0 {
		return nil
	}
	if err := h.startRelay(); err != nil {
		return fmt.Errorf("start the relay: %w", err)
	}
	if config.LAN && !h.onlyOnLoopback() {
		h.startLAN(config.Membership)
	}
	return nil
}
