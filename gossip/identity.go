package gossip

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"

	"github.com/qedmesh/qedmesh/crdt"
)

// KeyOf returns the public half of a key.
func KeyOf(private ed25519.PrivateKey) crdt.Key { return crdt.Key(private[ed25519.SeedSize:]) }

func peerOf(key crdt.Key) peer.ID {
	public, _ := crypto.UnmarshalEd25519PublicKey(key[:]) // fails only for another length
	id, _ := peer.IDFromPublicKey(public)                 // and this for no ed25519 key
	return id
}

func keyOfPeer(id peer.ID) (crdt.Key, error) {
	public, err := id.ExtractPublicKey()
	if err != nil {
		return crdt.Key{}, fmt.Errorf("its peer id holds no key: %w", err)
	}
	if public.Type() != crypto.Ed25519 {
		return crdt.Key{}, errors.New("its peer id is not an ed25519 key")
	}
	raw, err := public.Raw()
	return crdt.Key(raw), err
}

// memberKey is keyOfPeer for a peer that has passed the gate, and so has a key.
func memberKey(id peer.ID) crdt.Key {
	key, _ := keyOfPeer(id)
	return key
}
