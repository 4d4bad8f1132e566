package store

import (
	"context"
	"errors"

	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	disk "github.com/qedmesh/qedmesh/crdt/store"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// compactEvery is how many bytes are written between looks at the disk's waste.
const compactEvery = 256 << 20

// badgerStore has its directory to itself, so it is never behind.
type badgerStore struct {
	disk    *disk.Store
	data    datastore.Batching
	unread  []anchor.Entry // what Load has yet to return
	torn    bool
	written int
}

func openBadger(dir string) (Store, error) {
	opened, err := disk.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &badgerStore{disk: opened, data: opened.Namespace("ledger")}
	if err := s.read(); err != nil {
		return nil, errors.Join(err, opened.Close())
	}
	return s, nil
}

// read takes in the whole ledger at once, since only reading an entry shows that it is damaged.
func (s *badgerStore) read() (err error) {
	if err := s.disk.Compact(); err != nil {
		return err
	}
	for entry, err := range datastore.QueryIter(context.Background(), s.data, query.Query{}) {
		if err != nil {
			return err
		}
		s.unread = append(s.unread, anchor.Entry{Key: entry.Key[len("/"):], Value: entry.Value})
	}
	damage, err := s.disk.Damage()
	s.torn = damage != nil && damage.Incomplete
	return err
}

func (*badgerStore) Name() string       { return "badger" }
func (s *badgerStore) LostMemory() bool { return s.torn }
func (s *badgerStore) Close() error     { return s.disk.Close() }

func (s *badgerStore) Load(context.Context) ([]anchor.Entry, error) {
	entries := s.unread
	s.unread = nil
	return entries, nil
}

func (s *badgerStore) Commit(ctx context.Context, entries []anchor.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	batch, err := s.data.Batch(ctx)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if key := datastore.RawKey("/" + entry.Key); entry.Value == nil {
			err = batch.Delete(ctx, key)
		} else {
			err = batch.Put(ctx, key, entry.Value)
		}
		if s.written += len(entry.Value); err != nil {
			return err
		}
	}
	if err := batch.Commit(ctx); err != nil {
		return err
	}
	if s.torn { // the ledger has now recorded the loss itself
		s.torn = false
		return s.disk.ForgetDamage()
	}
	if s.written > compactEvery {
		s.written = 0
		return s.disk.Compact()
	}
	return nil
}
