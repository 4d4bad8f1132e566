package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"
)

// The datastore lives in a numbered directory. Compaction fills the next one
// under another name and renames it, so the highest number is always whole.
const (
	generationName = "data-%d"
	draftName      = "data-draft"
)

const (
	entryOverhead = 96      // bytes that an entry costs beyond its key and value
	wasteAllowed  = 4 << 20 // bytes not worth a copy
	copyBytes     = 1 << 20 // copied in one batch
)

func generationDir(dir string, generation int) string {
	return filepath.Join(dir, fmt.Sprintf(generationName, generation))
}

// latestGeneration also removes what an interrupted compaction left.
func latestGeneration(dir string) (latest int, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		var generation int
		if _, err := fmt.Sscanf(entry.Name(), generationName, &generation); err == nil {
			latest = max(latest, generation)
		}
	}
	return latest, errors.Join(os.RemoveAll(filepath.Join(dir, draftName)), os.RemoveAll(generationDir(dir, latest-1)))
}

// Size returns the bytes that the store takes on disk.
func (s *Store) Size() (int64, error) {
	s.swapping.RLock()
	defer s.swapping.RUnlock()
	return fileBytes(generationDir(s.dir, s.generation), func(string) bool { return true })
}

// Compact gives space back to the disk if over half of the store is waste, and
// otherwise only reads its keys. Writes wait meanwhile.
func (s *Store) Compact() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.failure != nil {
		return s.failure
	}
	var live int64
	err := s.scan(query.Query{KeysOnly: true, ReturnsSizes: true}, func(entry query.Entry) error {
		live += int64(len(entry.Key) + entry.Size + entryOverhead)
		return nil
	})
	if err != nil {
		return err
	}
	if size, err := s.Size(); err != nil || size <= 2*live+wasteAllowed {
		return s.explain(err)
	}
	draft := filepath.Join(s.dir, draftName)
	switch err := s.copyTo(draft); {
	case isDamage(err): // the next call will succeed
		return errors.Join(os.RemoveAll(draft), s.dropDamaged())
	case err != nil:
		return s.explain(errors.Join(err, os.RemoveAll(draft)))
	}
	s.failure = s.explain(s.adopt(draft))
	return s.failure
}

func (s *Store) copyTo(dir string) error {
	target, _, err := openEngine(dir)
	if err != nil {
		return err
	}
	var changes []change
	size := 0
	flush := func() error {
		err := writeBatch(target, changes)
		changes, size = nil, 0
		return err
	}
	// A query for values would hold a hundred blobs in memory at once.
	err = s.scan(query.Query{KeysOnly: true}, func(entry query.Entry) error {
		key := datastore.RawKey(entry.Key)
		value, err := s.data.Get(context.Background(), key)
		if err != nil {
			return err
		}
		changes = append(changes, change{key: key, value: value})
		if size += len(entry.Key) + len(value); size >= copyBytes {
			return flush()
		}
		return nil
	})
	if err == nil {
		err = flush()
	}
	return errors.Join(err, closeEngine(target))
}

// adopt makes the draft the next generation, and removes the present one.
func (s *Store) adopt(draft string) error {
	s.swapping.Lock()
	defer s.swapping.Unlock()
	old, next := generationDir(s.dir, s.generation), generationDir(s.dir, s.generation+1)
	if err := os.Rename(draft, next); err != nil {
		return err
	}
	if err := syncDir(s.dir); err != nil {
		return err
	}
	data, _, err := openEngine(next)
	if err != nil {
		return err
	}
	data, s.data = s.data, data
	s.generation++
	return errors.Join(closeEngine(data), os.RemoveAll(old))
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
