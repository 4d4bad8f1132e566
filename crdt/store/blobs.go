package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	"github.com/qedmesh/qedmesh/crdt"
)

var (
	// ErrNoBlob is the error for a blob that is not stored, or is damaged.
	ErrNoBlob = errors.New("no such blob")
	// ErrTooLarge is the error for a blob over crdt.MaxBlobBytes. The store goes on working.
	ErrTooLarge = errors.New("too large to share")
)

// PutBlobs stores the blobs, each under its crdt.Sum.
func (s *Store) PutBlobs(contents ...[]byte) error {
	changes := make([]change, len(contents))
	for i, content := range contents {
		if len(content) > crdt.MaxBlobBytes {
			return fmt.Errorf("%d bytes are %w: the limit is %d", len(content), ErrTooLarge, crdt.MaxBlobBytes)
		}
		changes[i] = change{key: blobs.key(crdt.Sum(content)), value: content}
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	for _, change := range changes {
		s.freshBlobs[change.key] = true
	}
	return s.commitLocked(changes)
}

// Blob returns the blob with this hash.
func (s *Store) Blob(hash crdt.Hash) ([]byte, error) {
	content, err := liveDatastore{s}.Get(context.Background(), blobs.key(hash))
	if errors.Is(err, datastore.ErrNotFound) || err == nil && crdt.Sum(content) != hash {
		return nil, fmt.Errorf("%w: %v", ErrNoBlob, hash)
	}
	return content, s.explain(err)
}

// HasBlob reports whether a blob is stored, without reading it.
func (s *Store) HasBlob(hash crdt.Hash) (bool, error) {
	return liveDatastore{s}.Has(context.Background(), blobs.key(hash))
}

// Sweep removes the blobs that no stored candidate names. It spares those
// stored since the last sweep, whose candidates may be about to follow.
func (s *Store) Sweep() error {
	_, err := retryAfterRepair(s, func() (none struct{}, _ error) { return none, s.sweep() })
	return err
}

func (s *Store) sweep() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	keep := s.freshBlobs
	err := s.scanRecords(func(_ byte, record *crdt.Record) {
		if candidate, ok := record.Offer(); ok {
			keep[blobs.key(candidate.Source)], keep[blobs.key(candidate.Certificate)] = true, true
		}
	})
	if err != nil {
		return err
	}
	var orphans []change
	err = s.scan(query.Query{Prefix: string(blobs), KeysOnly: true}, func(entry query.Entry) error {
		if key := datastore.RawKey(entry.Key); !keep[key] {
			orphans = append(orphans, change{key: key, remove: true})
		}
		return nil
	})
	if err != nil {
		return err
	}
	s.freshBlobs = map[datastore.Key]bool{}
	return s.commitLocked(orphans)
}
