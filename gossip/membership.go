package gossip

import (
	"crypto/ed25519"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// Membership is a mesh, where to find it, and for a private one the right to
// enter. It comes from OpenMesh or from an Invite.
type Membership struct {
	mesh       string
	seeds      []multiaddr.Multiaddr
	credential *credential // nil in an open mesh
}

// OpenMesh returns the membership of a mesh that anyone may join. Each seed is
// a multiaddr that ends in /p2p/ and a peer id.
func OpenMesh(id string, seeds []string) (Membership, error) {
	if id == "" || len(id) > crdt.MaxNameBytes {
		return Membership{}, fault.Usagef("a mesh's id must be 1 to %d bytes long", crdt.MaxNameBytes)
	}
	membership := Membership{mesh: id}
	for _, text := range seeds {
		seed, err := multiaddr.NewMultiaddr(strings.TrimSpace(text))
		if err == nil {
			err = checkSeed(seed)
		}
		if err != nil {
			return Membership{}, fault.Usagef("seed %q is not like /dns4/example.org/tcp/4710/p2p/12D3KooW...: %w", text, err)
		}
		membership.seeds = append(membership.seeds, seed)
	}
	return membership, nil
}

func checkSeed(seed multiaddr.Multiaddr) error {
	address, id := peer.SplitAddr(seed)
	if id == "" || !isTCP(address) {
		return fmt.Errorf("it needs a TCP port, and the peer id that `qedmesh status` prints there")
	}
	_, err := keyOfPeer(id)
	return err
}

// derive hashes the mesh's id with a purpose. The result reveals neither the id nor the hashes for other purposes.
func (m Membership) derive(purpose string, parts ...[]byte) crdt.Hash {
	var founder crdt.Key
	if m.credential != nil {
		founder = m.credential.Founder
	}
	id := crdt.Sum([]byte(m.mesh))
	return crdt.Sum(slices.Concat([]byte("qedmesh/1/"+purpose+"\x00"), id[:], founder[:], slices.Concat(parts...)))
}

// credential admits its holder to a private mesh. Its secret is the seed of a key that the founder has signed, so the holder
// proves membership by signing, and members need share no secret with each other.
type credential struct {
	_       struct{} `cbor:",toarray"`
	Founder crdt.Key
	Secret  [ed25519.SeedSize]byte
	Issued  crdt.Time
	Voucher [ed25519.SignatureSize]byte
}

// ticket is the public part of a credential, by which it can be revoked.
type ticket struct {
	_      struct{} `cbor:",toarray"`
	Invite crdt.Key
	Issued crdt.Time
}

func issueCredential(founder ed25519.PrivateKey, mesh string, now crdt.Time) *credential {
	issued := &credential{Founder: KeyOf(founder), Issued: now}
	_, _ = rand.Read(issued.Secret[:]) // documented never to fail
	copy(issued.Voucher[:], ed25519.Sign(founder, Membership{mesh: mesh, credential: issued}.vouching(issued.ticket())))
	return issued
}

func (p *credential) key() ed25519.PrivateKey { return ed25519.NewKeyFromSeed(p.Secret[:]) }

func (p *credential) ticket() ticket { return ticket{Invite: KeyOf(p.key()), Issued: p.Issued} }

// vouching returns the message that the founder signs to make a ticket valid. It is too short to be a record.
func (m Membership) vouching(t ticket) []byte {
	hash := m.derive("voucher", t.Invite[:], binary.BigEndian.AppendUint64(nil, uint64(t.Issued)))
	return hash[:]
}

func (m Membership) vouched(t ticket, voucher []byte) bool {
	return ed25519.Verify(m.credential.Founder[:], m.vouching(t), voucher)
}
