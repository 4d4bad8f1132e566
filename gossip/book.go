package gossip

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ipfs/go-datastore"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	maxContacts = 2048
	contactLife = 30 * 24 * time.Hour
)

// contact is what the host knows of another node.
type contact struct {
	Addresses [][]byte  `cbor:"1,keyasint,omitempty"` // from its latest heartbeat
	Seen      crdt.Time `cbor:"2,keyasint,omitempty"` // when we last met it or heard of it; zero if never
	Ticket    ticket    `cbor:"3,keyasint"`
	Met       bool      `cbor:"4,keyasint,omitempty"`
	Agent     string    `cbor:"5,keyasint,omitempty"` // from its latest heartbeat

	hints    []multiaddr.Multiaddr // from the invite, the repository or the LAN
	seed     bool
	beat     crdt.Time // the time on that heartbeat
	expires  crdt.Time // and its expiry
	leaving  bool
	lost     bool // it went without a word, perhaps behind a partition
	dialling bool
	nextDial crdt.Time
}

// book is the address book: it remembers the other nodes, and decides which to dial.
type book struct {
	self    crdt.Key
	private bool
	opened  crdt.Time
	memory  datastore.Batching

	mutex     sync.Mutex
	contacts  map[crdt.Key]*contact
	unsaved   map[crdt.Key]bool
	nextProbe crdt.Time
}

func now() crdt.Time { return crdt.At(time.Now()) }

// contact returns a node's entry, adding it if need be. A full book first evicts nodes that
// it has never met, so a flood of new keys cannot displace those that it has.
func (b *book) contact(key crdt.Key) *contact {
	if b.contacts[key] != nil {
		return b.contacts[key]
	}
	if len(b.contacts) >= maxContacts {
		var least crdt.Key
		for key, c := range b.contacts {
			if !c.seed && (b.contacts[least] == nil || c.comparePriority(b.contacts[least]) < 0) {
				least = key
			}
		}
		delete(b.contacts, least)
		b.unsaved[least] = true
	}
	b.contacts[key] = &contact{}
	return b.contacts[key]
}

func (c *contact) comparePriority(other *contact) int {
	switch {
	case c.Met == other.Met:
		return cmp.Compare(c.Seen, other.Seen)
	case c.Met:
		return 1
	}
	return -1
}

// see records that a node is alive. It marks the contact for saving at most once a day.
func (b *book) see(key crdt.Key) *contact {
	const day = crdt.Time(24 * time.Hour / time.Millisecond)
	c := b.contact(key)
	if now()/day != c.Seen/day {
		b.unsaved[key] = true
	}
	c.Seen = now()
	return c
}

// hint notes addresses that did not come from the node's own heartbeat.
func (b *book) hint(key crdt.Key, addresses []multiaddr.Multiaddr, seed bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if key == b.self {
		return
	}
	c := b.contact(key)
	if c.seed && !seed {
		addresses = slices.Concat(c.hints, addresses) // nothing on the LAN displaces a seed
	} else {
		addresses = slices.Concat(addresses, c.hints)
	}
	c.hints, c.seed, c.nextDial = firstDistinct(addresses, 2*crdt.MaxAddresses), c.seed || seed, 0
}

// hear stores the addresses in a heartbeat, and reports whether they changed. It ignores loopback addresses from a remote
// sender, and in an open mesh also private addresses from the internet.
func (b *book) hear(record *crdt.Record, heartbeat crdt.Heartbeat, sender scope) bool {
	if record.Author == b.self || record.Expired(now().Add(-crdt.MaxSkew)) || record.Time > now().Add(crdt.MaxSkew) {
		return false
	}
	nearest := max(sender, machine)
	if b.private {
		nearest = min(nearest, localNetwork)
	}
	addresses := slices.DeleteFunc(slices.Clone(heartbeat.Addresses), func(encoded []byte) bool {
		address, err := multiaddr.NewMultiaddrBytes(encoded)
		return err != nil || scopeOf(address) < nearest || !hasIP(address)
	})
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if known := b.contacts[record.Author]; known != nil && known.beat > record.Time {
		return false
	}
	c := b.see(record.Author)
	c.beat, c.expires, c.leaving = record.Time, record.Expires, heartbeat.Leaving
	if c.Agent != heartbeat.Agent {
		c.Agent, b.unsaved[record.Author] = heartbeat.Agent, true
	}
	if len(addresses) == 0 || slices.EqualFunc(addresses, c.Addresses, slices.Equal) {
		return false
	}
	c.Addresses, c.nextDial, b.unsaved[record.Author] = addresses, 0, true
	return true
}

// hasIP reports whether an address starts with an IP address. A DNS name could stand for any.
func hasIP(address multiaddr.Multiaddr) bool {
	return address[0].Code() == multiaddr.P_IP4 || address[0].Code() == multiaddr.P_IP6
}

// admitted notes a peer that has passed the gate.
func (b *book) admitted(key crdt.Key, held ticket) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	c := b.see(key)
	if !c.Met || c.Ticket != held {
		b.unsaved[key] = true
	}
	c.Met, c.Ticket, c.lost, c.leaving = true, held, false, false
}

// disconnected notes that the last connection to a peer has closed.
func (b *book) disconnected(key crdt.Key, unexplained bool) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	c := b.see(key)
	c.lost, b.unsaved[key] = unexplained && !c.leaving, true
	if !unexplained {
		c.nextDial = now().Add(time.Minute) // it has peers enough
	}
}

// ticketOf returns the ticket that a member last showed us, or zero.
func (b *book) ticketOf(key crdt.Key) ticket {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if c := b.contacts[key]; c != nil {
		return c.Ticket
	}
	return ticket{}
}

// describe names a node for people, and says when it was last heard.
func (b *book) describe(key crdt.Key) string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	c := b.contacts[key]
	if c == nil || c.Seen == 0 {
		return key.Short()
	}
	return fmt.Sprintf("%s (%q, last heard %s)", key.Short(), c.Agent, c.Seen.Std().Local().Format("Jan 2 15:04"))
}

// agentOf returns the name that a node last gave itself.
func (b *book) agentOf(key crdt.Key) string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if c := b.contacts[key]; c != nil {
		return c.Agent
	}
	return ""
}

func (b *book) members() []crdt.Key {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	keys := slices.SortedFunc(maps.Keys(b.contacts), crdt.Key.Compare)
	return slices.DeleteFunc(keys, func(key crdt.Key) bool { return b.contacts[key].Seen == 0 })
}

func (b *book) addresses(key crdt.Key) (addresses []multiaddr.Multiaddr) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if c := b.contacts[key]; c != nil {
		addresses = slices.Clone(c.hints)
		for _, encoded := range c.Addresses {
			if address, err := multiaddr.NewMultiaddrBytes(encoded); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	return addresses
}
