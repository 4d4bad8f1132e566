package daemon

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/gossip"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node"
)

// rotate saves a new key before the old one names it, and takes it only after:
// so if it is cut short, running it again finishes the same rotation.
func (s *leaseService) rotate(ctx context.Context, _ api.None) (successor crdt.Key, err error) {
	d := s.d
	if err := s.requireAnchor(); err != nil {
		return successor, err
	}
	if s.rotated.Swap(true) {
		return successor, fault.Usagef("the key has just been rotated: let the anchor stop first")
	}
	who, err := readIdentity(d.home.dir)
	if err == nil {
		err = updateAnchorFile(d.home.dir, func(saved *anchorState) {
			who.Seed, who.Former = saved.retire(d.home.key), append(who.Former, d.key())
			if d.mesh.founder != nil {
				saved.Founder = d.mesh.founder.Seed()
			}
		})
	}
	if err != nil {
		s.rotated.Store(false)
		return successor, err
	}
	successor = gossip.KeyOf(ed25519.NewKeyFromSeed(who.Seed))
	if err := d.handOverTo(ctx, successor); err != nil {
		return successor, err
	}
	if err := writeIdentity(d.home.dir, who); err != nil {
		return successor, err
	}
	return successor, updateAnchorFile(d.home.dir, func(saved *anchorState) { saved.Next = nil })
}

// retireForGood tells the mesh that the anchor has no successor, which frees its strict goals.
func (s *leaseService) retireForGood(ctx context.Context, _ api.None) (crdt.Key, error) {
	if err := s.requireAnchor(); err != nil {
		return crdt.Key{}, err
	}
	return s.d.key(), s.d.handOverTo(ctx, s.d.key())
}

// handOverTo saves and announces a succession, and has a running node stop soon after.
func (d *Daemon) handOverTo(ctx context.Context, successor crdt.Key) error {
	d.post(node.Announce{Body: crdt.Succession{Successor: successor}})
	if _, err := ask(context.WithoutCancel(ctx), d, (*node.Node).Anchors); err != nil { // by when the record is on disk
		return err
	}
	if !d.visiting {
		time.AfterFunc(time.Second, func() { d.post(node.Stop{}) }) // once the command has its answer
	}
	return nil
}

// foundingKey returns the key that founded the node's private mesh, if the node has it: as its own, or from before a rotation.
func (m *meshService) foundingKey() (ed25519.PrivateKey, error) {
	home := m.daemon.home
	if m.kind != node.Private {
		return nil, nil
	}
	if m.invite.Founder() == gossip.KeyOf(home.key) {
		return home.key, nil
	}
	saved, err := readAnchorFile(home.dir)
	if err != nil || len(saved.Founder) != ed25519.SeedSize {
		return nil, err
	}
	if key := ed25519.NewKeyFromSeed(saved.Founder); gossip.KeyOf(key) == m.invite.Founder() {
		return key, nil
	}
	return nil, nil
}

// asFounder returns the event that publishes a record under the founding key.
func (m *meshService) asFounder(body crdt.Body) node.Event {
	if m.founder.Equal(m.daemon.home.key) {
		return node.Announce{Body: body}
	}
	return node.Signed{Record: crdt.NewSigner(m.founder, 0).Sign(crdt.At(time.Now()), 0, body)}
}

// retire returns the seed of key's successor, which it chooses unless an unfinished rotation has.
func (s *anchorState) retire(key ed25519.PrivateKey) []byte {
	if len(s.Next) != ed25519.SeedSize || bytes.Equal(s.Next, key.Seed()) {
		s.Next = make([]byte, ed25519.SeedSize)
		_, _ = rand.Read(s.Next) // documented never to fail
	}
	if !slices.Contains(s.Retired, gossip.KeyOf(key)) {
		s.Retired = append(s.Retired, gossip.KeyOf(key))
	}
	return s.Next
}
