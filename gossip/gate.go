package gossip

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"github.com/fxamacker/cbor/v2"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/sec"
	"github.com/libp2p/go-msgio"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	securityProtocol = "/qedmesh/noise/1"
	maxHelloBytes    = 512
	helloTimeout     = 10 * time.Second
)

// ErrRefused is in the warning for a peer that will not admit this node.
var ErrRefused = errors.New("refused")

// refusal says why a peer is not admitted. Zero admits.
type refusal uint8

const (
	notMember refusal = iota + 1
	inviteClosed
	memberRemoved
	ownProbe // the host has dialled itself
)

func (r refusal) Error() string {
	switch r {
	case inviteClosed:
		return "the invite was revoked: ask the founder for a new one"
	case memberRemoved:
		return "the founder has removed this member"
	default:
		return "it is in another mesh: ask for a new invite"
	}
}

// hello is a side's proof of membership. All of it is bound to the two keys
// that Noise has just authenticated, so it is of no use to anybody else.
type hello struct {
	Refusal refusal   `cbor:"1,keyasint,omitempty"` // sent instead of the rest
	Tag     crdt.Hash `cbor:"2,keyasint"`           // shows that the sender knows the mesh's id
	Ticket  ticket    `cbor:"3,keyasint"`
	Voucher []byte    `cbor:"4,keyasint,omitempty"` // the founder's signature of the ticket
	Proof   []byte    `cbor:"5,keyasint,omitempty"` // the invite's signature of the tag
}

// gate decides who is a member.
type gate struct {
	self       crdt.Key
	membership Membership
	admitted   func(crdt.Key, ticket)
	probe      ed25519.PrivateKey // with which the host looks for a twin
	// hasFounderKey says that the host holds the founder's key, which it has retired as its own.
	hasFounderKey bool

	mutex                 sync.Mutex
	removed, closed, kept map[crdt.Key]bool
	closedBefore          crdt.Time
}

func newGate(key ed25519.PrivateKey, membership Membership, admitted func(crdt.Key, ticket)) *gate {
	_, probe, _ := ed25519.GenerateKey(nil) // documented never to fail
	return &gate{
		self: KeyOf(key), membership: membership, admitted: admitted, probe: probe,
		removed: map[crdt.Key]bool{}, closed: map[crdt.Key]bool{}, kept: map[crdt.Key]bool{},
	}
}

func (g *gate) greet(to crdt.Key) hello {
	greeting := hello{Tag: g.membership.derive("hello", g.self[:], to[:])}
	if credential := g.membership.credential; credential != nil {
		greeting.Ticket, greeting.Voucher = credential.ticket(), credential.Voucher[:]
		greeting.Proof = ed25519.Sign(credential.key(), greeting.Tag[:])
	}
	return greeting
}

func (g *gate) check(from crdt.Key, greeting hello) refusal {
	switch {
	case from == KeyOf(g.probe):
		return ownProbe
	case greeting.Tag != g.membership.derive("hello", from[:], g.self[:]):
		return notMember
	case g.membership.credential == nil:
		return 0
	case !g.membership.vouched(greeting.Ticket, greeting.Voucher),
		!ed25519.Verify(greeting.Ticket.Invite[:], greeting.Tag[:], greeting.Proof):
		return notMember
	}
	return g.revocationOf(from, greeting.Ticket)
}

// gatedNoise is the host's only way to secure a connection: Noise, and then a
// hello each way. libp2p never sees a connection that fails it, so no protocol,
// present or future, has to check membership for itself.
type gatedNoise struct {
	sec.SecureTransport
	gate  *gate
	meter *meter
}

func (t gatedNoise) SecureInbound(ctx context.Context, raw net.Conn, id peer.ID) (sec.SecureConn, error) {
	conn, err := t.SecureTransport.SecureInbound(ctx, t.meter.wrap(raw), id)
	if err != nil {
		return nil, err
	}
	return t.exchange(ctx, conn, func(key crdt.Key) (theirs hello, err error) {
		theirs, err = readHello(conn)
		if err != nil {
			return theirs, err
		}
		if reason := t.gate.check(key, theirs); reason != 0 {
			t.meter.drop(DropStranger, 1)
			return theirs, errors.Join(reason, writeHello(conn, hello{Refusal: reason}))
		}
		return theirs, writeHello(conn, t.gate.greet(key))
	})
}

func (t gatedNoise) SecureOutbound(ctx context.Context, raw net.Conn, id peer.ID) (sec.SecureConn, error) {
	conn, err := t.SecureTransport.SecureOutbound(ctx, t.meter.wrap(raw), id)
	if err != nil {
		return nil, err
	}
	return t.exchange(ctx, conn, func(key crdt.Key) (theirs hello, err error) {
		err = writeHello(conn, t.gate.greet(key))
		if err != nil {
			return theirs, err
		}
		theirs, err = readHello(conn)
		if err != nil {
			return theirs, err
		}
		if theirs.Refusal != 0 {
			return theirs, theirs.Refusal
		}
		if t.gate.check(key, theirs) != 0 {
			return theirs, errors.New("it is not a member")
		}
		return theirs, nil
	})
}

// exchange runs one side of the hellos, and closes conn unless they succeed.
func (t gatedNoise) exchange(ctx context.Context, conn sec.SecureConn, side func(crdt.Key) (hello, error)) (sec.SecureConn, error) {
	ctx, cancel := context.WithTimeout(ctx, helloTimeout)
	defer cancel() // which closes conn, unless keepOpen was called
	keepOpen := context.AfterFunc(ctx, func() { _ = conn.Close() })
	key, err := keyOfPeer(conn.RemotePeer())
	if err != nil {
		return nil, err
	}
	theirs, err := side(key)
	if err != nil {
		return nil, err
	}
	if !keepOpen() {
		return nil, ctx.Err()
	}
	t.gate.admitted(key, theirs.Ticket)
	return conn, nil
}

func writeHello(conn net.Conn, greeting hello) error {
	data, err := cbor.Marshal(greeting)
	if err != nil {
		return err
	}
	return msgio.NewVarintWriter(conn).WriteMsg(data)
}

func readHello(conn net.Conn) (greeting hello, _ error) {
	data, err := msgio.NewVarintReaderSize(conn, maxHelloBytes).ReadMsg()
	if err != nil {
		return greeting, fmt.Errorf("read hello: %w", err)
	}
	err = cbor.Unmarshal(data, &greeting)
	return greeting, err
}
