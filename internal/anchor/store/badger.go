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

// badgerStore keeps the ledger in a local directory. Nobody else writes there, so it is never behind.
type badgerStore struct {
	dir     string
	disk    *disk.Store
	data    datastore.Batching
	unread  []anchor.Entry // what Load has yet to return
	written int

	// These last until the first write, with which the ledger records any loss itself.
	unwritten bool
	damage    *disk.Damage
	copied    bool
}

func openBadger(dir string) (Store, error) {
	opened, err := disk.Open(dir)
	if err != nil {
		return nil, err
	}
	s := &badgerStore{dir: dir, disk: opened, data: opened.Namespace("ledger"), unwritten: true}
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
	s.damage, err = s.disk.Damage()
	if err != nil {
		return err
	}
	s.copied, err = isCopy(s.dir)
	return err
}

func (*badgerStore) Name() string       { return "badger" }
func (s *badgerStore) LostMemory() bool { return s.copied || s.damage != nil && s.damage.Incomplete }
func (s *badgerStore) Close() error     { return s.disk.Close() }

func (s *badgerStore) Warning() string {
	switch {
	case s.damage != nil:
		return "the ledger was damaged: " + s.damage.String()
	case s.copied:
		return "the ledger in " + s.dir + " is a copy, and its original may have granted more"
	}
	return ""
}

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
		s.written += len(entry.Value)
		if err != nil {
			return err
		}
	}
	if err := batch.Commit(ctx); err != nil {
		return err
	}
	if s.unwritten {
		s.unwritten, s.damage, s.copied = false, nil, false
		return errors.Join(s.disk.ForgetDamage(), stamp(s.dir))
	}
	if s.written > compactEvery {
		s.written = 0
		return s.disk.Compact()
	}
	return nil
}
