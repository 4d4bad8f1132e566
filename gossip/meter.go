package gossip

import (
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	manet "github.com/multiformats/go-multiaddr/net"
	"golang.org/x/time/rate"
)

// Drop is a reason why something was not sent, or not taken in.
type Drop string

// The reasons for a drop.
const (
	DropStranger    Drop = "stranger"     // a connection without a valid invite
	DropInvalid     Drop = "invalid"      // a forged or malformed record or message
	DropNewer       Drop = "newer"        // one in a later version's format
	DropUntimely    Drop = "untimely"     // gossip that has expired, or is from the future
	DropFlood       Drop = "flood"        // gossip from a peer over its rate
	DropQueueFull   Drop = "queue_full"   // in either direction
	DropUnconnected Drop = "unconnected"  // a message for a peer that is gone
	DropCorruptBlob Drop = "corrupt_blob" // one that is too large, or does not match its hash
)

// Stats counts from the host's start. The bytes are all that crossed its TCP
// connections, relayed traffic included.
type Stats struct {
	BytesIn  uint64          `json:"bytes_in"`
	BytesOut uint64          `json:"bytes_out"`
	Drops    map[Drop]uint64 `json:"drops"`
}

// Stats returns the counts so far.
func (h *Host) Stats() Stats {
	h.meter.mutex.Lock()
	defer h.meter.mutex.Unlock()
	return Stats{h.meter.in.bytes.Load(), h.meter.out.bytes.Load(), maps.Clone(h.meter.drops)}
}

// SetRateLimit caps each direction, over all connections. Zero lifts the cap.
func (h *Host) SetRateLimit(bytesPerSecond int64) {
	limit := rate.Inf
	if bytesPerSecond > 0 {
		limit = rate.Limit(bytesPerSecond)
	}
	h.meter.in.limiter.SetLimit(limit)
	h.meter.out.limiter.SetLimit(limit)
}

var errOffline = errors.New("the node is offline, to keep within its network caps")

// SetOffline closes every connection and refuses new ones, or lets them come again.
func (h *Host) SetOffline(offline bool) {
	h.meter.offline.Store(offline)
	if offline {
		for _, conn := range h.p2p.Network().Conns() {
			_ = conn.Close() // it is closed, whatever the error
		}
	}
}

// meteredBytes is the most that passes between two looks at the cap.
const meteredBytes = 16 << 10

type meter struct {
	in, out flow
	offline atomic.Bool

	mutex sync.Mutex
	drops map[Drop]uint64
}

type flow struct {
	bytes   atomic.Uint64
	limiter *rate.Limiter
}

func newMeter() *meter {
	return &meter{
		in:    flow{limiter: rate.NewLimiter(rate.Inf, meteredBytes)},
		out:   flow{limiter: rate.NewLimiter(rate.Inf, meteredBytes)},
		drops: map[Drop]uint64{},
	}
}

func (m *meter) drop(reason Drop, count int) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.drops[reason] += uint64(count)
}

func (m *meter) wrap(conn net.Conn) net.Conn {
	if addressed, ok := conn.(manet.Conn); ok && isRelayed(addressed.RemoteMultiaddr()) {
		return conn // the connection to the relay counts these bytes
	}
	closed := make(chan struct{})
	return &meteredConn{conn, m, closed, sync.OnceFunc(func() { close(closed) })}
}

type meteredConn struct {
	net.Conn
	meter      *meter
	closed     <-chan struct{}
	markClosed func()
}

// pay counts bytes, and waits until the cap allows them.
func (c *meteredConn) pay(flow *flow, bytes int) {
	flow.bytes.Add(uint64(bytes))
	if delay := flow.limiter.ReserveN(time.Now(), bytes).Delay(); delay > 0 {
		select {
		case <-time.After(delay):
		case <-c.closed:
		}
	}
}

func (c *meteredConn) Read(buffer []byte) (int, error) {
	count, err := c.Conn.Read(buffer[:min(len(buffer), meteredBytes)])
	c.pay(&c.meter.in, count)
	return count, err
}

func (c *meteredConn) Write(data []byte) (total int, _ error) {
	if c.meter.offline.Load() {
		return 0, errOffline // which fails every handshake
	}
	for chunk := range slices.Chunk(data, meteredBytes) {
		c.pay(&c.meter.out, len(chunk))
		count, err := c.Conn.Write(chunk)
		total += count
		if err != nil {
			return total, err
		}
	}
	return total, nil
}

func (c *meteredConn) Close() error {
	c.markClosed()
	return c.Conn.Close()
}
