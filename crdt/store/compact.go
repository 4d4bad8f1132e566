package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// The datastore lives in a numbered directory. Compaction fills the next one
// under another name and renames it, so the highest number is always whole.
const (
	generationName = "data-%d"
	draftName      = "data-draft"
	asideName      = "damaged-%d"
)

const (
	entryOverhead = 96      // bytes that an entry costs beyond its key and value
	wasteAllowed  = 4 << 20 // bytes not worth a copy
	copyBytes     = 1 << 20 // copied in one batch
)

func generationDir(dir string, generation int) string {
	return filepath.Join(dir, fmt.Sprintf(generationName, generation))
}

// latestGeneration returns the number of the newest datastore directory, and removes what an interrupted compaction left.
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
func (s *Store) Size() (total int64, _ error) {
	s.swapping.RLock()
	defer s.swapping.RUnlock()
	entries, err := os.ReadDir(generationDir(s.dir, s.generation))
	if err != nil && !os.IsNotExist(err) {
		return 0, err
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil { // the engine may remove a file at any time
			total += info.Size()
		}
	}
	return total, nil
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
	errDamaged := errors.New("an entry is damaged")
	err = s.writeDraft(func(target *copier) error {
		return s.eachValue(func(key datastore.Key, value []byte, intact bool) error {
			if !intact {
				return errDamaged
			}
			return target.put(key, value)
		})
	})
	switch {
	case errors.Is(err, errDamaged):
		return s.repair() // which leaves no waste either
	case err != nil:
		return s.explain(err)
	}
	s.failure = s.explain(s.switchToDraft(os.RemoveAll))
	return s.failure
}

// copier fills a new datastore in batches.
type copier struct {
	data    datastore.Batching
	changes []change
	size    int
}

func (c *copier) put(key datastore.Key, value []byte) error {
	c.changes = append(c.changes, change{key: key, value: value})
	c.size += len(key.String()) + len(value)
	if c.size < copyBytes {
		return nil
	}
	return c.flush()
}

func (c *copier) flush() error {
	err := writeBatch(c.data, c.changes)
	c.changes, c.size = nil, 0
	return err
}

// writeDraft makes the next generation under its draft name, or leaves nothing.
func (s *Store) writeDraft(fill func(*copier) error) error {
	draft := filepath.Join(s.dir, draftName)
	data, err := openEngine(draft)
	if err == nil {
		target := &copier{data: data}
		err = fill(target)
		if err == nil {
			err = target.flush()
		}
		err = errors.Join(err, closeEngine(data, draft))
	}
	if err != nil {
		return errors.Join(err, os.RemoveAll(draft))
	}
	return nil
}

// switchToDraft makes the draft the next generation, opens it, and has dispose deal with the present one.
func (s *Store) switchToDraft(dispose func(old string) error) error {
	s.swapping.Lock()
	defer s.swapping.Unlock()
	old, next := generationDir(s.dir, s.generation), generationDir(s.dir, s.generation+1)
	if err := os.Rename(filepath.Join(s.dir, draftName), next); err != nil {
		return err
	}
	if err := fsutil.SyncDir(s.dir); err != nil {
		return err
	}
	data, err := openEngine(next)
	if err != nil {
		return err
	}
	data, s.data = s.data, data
	s.generation++
	if data != nil {
		_ = os.Mkdir(old, 0o700)   // if it was deleted, the engine would try for ever to write there
		_ = closeEngine(data, old) // nothing in it is needed any more
	}
	return errors.Join(s.extent.advance(next, s.generation), dispose(old))
}
