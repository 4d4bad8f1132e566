package store

import (
	"bytes"
	"context"

	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/namespace"
	"github.com/ipfs/go-datastore/query"
)

// Namespace returns a datastore that only this owner writes to. Every write is
// synced, a batch of up to 1,000 keys of 200 bytes is atomic whatever its
// values, a damaged entry is dropped and Damage says so, and Close does nothing.
func (s *Store) Namespace(owner string) datastore.Batching {
	return namespace.Wrap(liveDatastore{s}, datastore.NewKey(string(owners)).ChildString(owner))
}

// liveDatastore forwards each call to the store's current generation.
type liveDatastore struct{ store *Store }

func (g liveDatastore) Get(_ context.Context, key datastore.Key) ([]byte, error) {
	return retryAfterRepair(g.store, func() ([]byte, error) {
		return read(g.store, func(ctx context.Context, data datastore.Read) ([]byte, error) { return data.Get(ctx, key) })
	})
}

func (g liveDatastore) Has(_ context.Context, key datastore.Key) (bool, error) {
	return read(g.store, func(ctx context.Context, data datastore.Read) (bool, error) { return data.Has(ctx, key) })
}

func (g liveDatastore) GetSize(_ context.Context, key datastore.Key) (int, error) {
	return read(g.store, func(ctx context.Context, data datastore.Read) (int, error) { return data.GetSize(ctx, key) })
}

// Query reads all of its results at once, so that none holds up a compaction.
func (g liveDatastore) Query(_ context.Context, q query.Query) (query.Results, error) {
	return retryAfterRepair(g.store, func() (query.Results, error) {
		var entries []query.Entry
		err := g.store.scan(q, func(entry query.Entry) error {
			entries = append(entries, entry)
			return nil
		})
		return query.ResultsWithEntries(q, entries), err
	})
}

func (g liveDatastore) Put(_ context.Context, key datastore.Key, value []byte) error {
	return g.store.commit(change{key: key, value: value})
}

func (g liveDatastore) Delete(_ context.Context, key datastore.Key) error {
	return g.store.commit(change{key: key, remove: true})
}

func (liveDatastore) Sync(context.Context, datastore.Key) error { return nil }

func (liveDatastore) Close() error { return nil }

func (g liveDatastore) Batch(context.Context) (datastore.Batch, error) {
	return &batch{store: g.store}, nil
}

type batch struct {
	store   *Store
	changes []change
}

func (b *batch) Put(_ context.Context, key datastore.Key, value []byte) error {
	b.changes = append(b.changes, change{key: key, value: bytes.Clone(value)})
	return nil
}

func (b *batch) Delete(_ context.Context, key datastore.Key) error {
	b.changes = append(b.changes, change{key: key, remove: true})
	return nil
}

func (b *batch) Commit(context.Context) error {
	changes := b.changes
	b.changes = nil
	return b.store.commit(changes...)
}
