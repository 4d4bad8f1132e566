package gossip

import (
	"context"
	"errors"
	"fmt"

	"github.com/fxamacker/cbor/v2"
	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/namespace"
	"github.com/ipfs/go-datastore/query"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/multiformats/go-multiaddr"

	"github.com/qedmesh/qedmesh/crdt"
)

// openBook reads the contacts that were saved in this mesh, and adds its seeds.
func openBook(memory datastore.Batching, membership Membership, self crdt.Key) (*book, error) {
	b := &book{
		self:     self,
		opened:   now(),
		private:  membership.credential != nil,
		memory:   namespace.Wrap(memory, datastore.NewKey(membership.derive("book").String())),
		contacts: map[crdt.Key]*contact{},
		unsaved:  map[crdt.Key]bool{},
	}
	for entry, err := range datastore.QueryIter(context.Background(), b.memory, query.Query{}) {
		if err != nil {
			return nil, err
		}
		var key crdt.Key
		var saved contact
		if err := errors.Join(key.UnmarshalText([]byte(entry.Key[1:])), cbor.Unmarshal(entry.Value, &saved)); err != nil {
			return nil, err
		}
		if now().Sub(saved.Seen) < contactLife {
			b.contacts[key] = &saved
		} else {
			b.unsaved[key] = true
		}
	}
	for _, seed := range membership.seeds {
		address, id := peer.SplitAddr(seed)
		b.hint(memberKey(id), []multiaddr.Multiaddr{address}, true)
	}
	return b, nil
}

// Names returns what the members that are remembered from a mesh last called themselves. It needs no host.
func Names(memory datastore.Batching, membership Membership) (map[crdt.Key]string, error) {
	b, err := openBook(memory, membership, crdt.Key{})
	if err != nil {
		return nil, fmt.Errorf("read remembered peers: %w", err)
	}
	names := map[crdt.Key]string{}
	for key, c := range b.contacts {
		names[key] = c.Agent
	}
	return names, nil
}

// save writes the contacts that have changed.
func (b *book) save() error {
	changes := b.takeUnsaved()
	if len(changes) == 0 {
		return nil
	}
	ctx := context.Background()
	batch, err := b.memory.Batch(ctx)
	if err != nil {
		return err
	}
	for key, value := range changes {
		if value == nil {
			err = errors.Join(err, batch.Delete(ctx, datastore.NewKey(key.String())))
		} else {
			err = errors.Join(err, batch.Put(ctx, datastore.NewKey(key.String()), value))
		}
	}
	return errors.Join(err, batch.Commit(ctx))
}

// takeUnsaved returns the changed contacts, encoded, with nil for those that are gone.
func (b *book) takeUnsaved() map[crdt.Key][]byte {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	changes := make(map[crdt.Key][]byte, len(b.unsaved))
	for key := range b.unsaved {
		changes[key] = nil
		if c := b.contacts[key]; c != nil {
			changes[key], _ = cbor.Marshal(c) // plain data always encodes
		}
	}
	clear(b.unsaved)
	return changes
}
