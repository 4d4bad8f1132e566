package anchordir

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
)

// Rotate replaces the anchor's key, and returns the new one. It saves that key, has announce
// name it under the old one, and only then adopts it, so a rotation that is cut short can be run again.
// founder is the mesh's founding key, if the node has it.
func (d *Dir) Rotate(key, founder ed25519.PrivateKey, announce func(successor crdt.Key) error) (none crdt.Key, _ error) {
	already := d.rotated.Swap(true)
	if already {
		return none, fault.Usagef("the key has just been rotated: let the anchor stop first")
	}
	who, err := datadir.ReadIdentity(d.path)
	if err == nil {
		err = d.update(func(saved *state) {
			who.Seed, who.Former = saved.retire(key), append(who.Former, gossip.KeyOf(key))
			if founder != nil {
				saved.Founder = founder.Seed()
			}
		})
	}
	if err != nil {
		d.rotated.Store(false)
		return none, err
	}
	if err := announce(who.PublicKey()); err != nil {
		return none, err
	}
	if err := datadir.WriteIdentity(d.path, who); err != nil {
		return none, err
	}
	return who.PublicKey(), d.update(func(saved *state) { saved.Next = nil })
}

// FoundingKey returns the private half of a mesh's founding key, if that is the node's own key or a retired one.
func (d *Dir) FoundingKey(founder crdt.Key, own ed25519.PrivateKey) (ed25519.PrivateKey, error) {
	if founder == gossip.KeyOf(own) {
		return own, nil
	}
	saved, err := readState(d.path)
	if err != nil || len(saved.Founder) != ed25519.SeedSize {
		return nil, err
	}
	if key := ed25519.NewKeyFromSeed(saved.Founder); gossip.KeyOf(key) == founder {
		return key, nil
	}
	return nil, nil
}

// retire marks a key as retired, and returns its successor's seed. An unfinished rotation's successor is reused.
func (s *state) retire(key ed25519.PrivateKey) []byte {
	if len(s.Next) != ed25519.SeedSize || bytes.Equal(s.Next, key.Seed()) {
		s.Next = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(s.Next) // documented never to fail
	}
	if !slices.Contains(s.Retired, gossip.KeyOf(key)) {
		s.Retired = append(s.Retired, gossip.KeyOf(key))
	}
	return s.Next
}
