package peers

import (
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// pongPatience is how long a peer that is known to answer pings is waited for.
const pongPatience = 10 * time.Second

// Ping is a question that has gone to every connected peer. Messages come in order,
// so once a peer has answered, we have all that it sent before it read the question.
type Ping struct {
	number uint64
	SentAt crdt.Time
}

// Send sends a message to every connected peer.
func (l *Links) Send(message crdt.Message) {
	for _, peer := range l.Peers {
		l.env.Send(peer.Key, message)
	}
}

// Ping sends our claim to every connected peer, and asks for theirs.
func (l *Links) Ping(claim []*crdt.Record) Ping {
	l.pings++
	for _, peer := range l.Peers {
		peer.pinged = l.pings
	}
	l.Send(crdt.Message{Records: claim, Ping: l.pings})
	return Ping{l.pings, l.env.Now}
}

// Alone reports whether we know of no other node.
func (l *Links) Alone() bool { return len(l.Peers) == 0 && !l.hasDistantMember() }

func (l *Links) hasDistantMember() bool {
	return slices.ContainsFunc(l.roster.Members, func(member *Member) bool { return member.Alive() && !l.Connected(member.Key) })
}

// AwaitPongs returns true once every connected peer has answered a ping. Gossip gets the time
// settle for the members that we reach only through others, and for peers too old to answer.
func (l *Links) AwaitPongs(ping Ping, settle time.Duration) bool {
	var wait time.Duration
	if l.hasDistantMember() {
		wait = settle
	}
	for _, peer := range l.Peers {
		switch {
		case peer.ponged >= ping.number:
		case peer.ponged == 0 || peer.pinged < ping.number:
			wait = max(wait, settle)
		default:
			wait = max(wait, pongPatience)
		}
	}
	return l.env.Await(ping.SentAt.Add(wait))
}
