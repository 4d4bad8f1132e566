// Package store owns a node's disk: its records, verdicts and blobs, and a
// datastore for each other owner of state. Every write is synced before it
// returns, and a Store is safe for concurrent use.
package store

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	"github.com/qedmesh/qedmesh/node/fault"
)

const format = "1"

var (
	// ErrInUse is the error for a directory that another process has open.
	ErrInUse = errors.New("another qedmesh is using it")
	// ErrFull is the error for a write to a full disk.
	ErrFull = errors.New("the disk is full")

	errClosed = errors.New("the store is closed")
	tornKey   = datastore.RawKey("/torn")
)

// Store is one open directory.
type Store struct {
	dir  string
	lock *flock.Flock

	// writing lets one write at a time reach the log. After one has failed the
	// log may end in half an entry, and whatever followed would be lost at the
	// next start: so failure is final.
	writing    sync.Mutex
	failure    error
	freshBlobs map[datastore.Key]bool // stored since the last sweep

	swapping   sync.RWMutex // held, as well as writing, to change data
	data       datastore.Batching
	generation int
}

// Open opens the store in dir, making it if need be.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), freshBlobs: map[datastore.Key]bool{}}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, s.explain(err)
	}
	switch locked, err := s.lock.TryLock(); {
	case err != nil:
		return nil, s.explain(err)
	case !locked:
		return nil, fault.Usagef("cannot open %s: %w: stop that one, or choose another directory with --data", dir, ErrInUse)
	}
	if err := s.open(); err != nil {
		return nil, errors.Join(err, s.lock.Unlock())
	}
	return s, nil
}

func (s *Store) open() (err error) {
	if err := s.checkFormat(); err != nil {
		return err
	}
	if s.generation, err = latestGeneration(s.dir); err != nil {
		return s.explain(err)
	}
	var torn bool
	if s.data, torn, err = openEngine(generationDir(s.dir, s.generation)); err != nil {
		return s.explain(err)
	}
	if torn {
		return s.commit(change{key: tornKey})
	}
	return nil
}

func (s *Store) checkFormat() error {
	path := filepath.Join(s.dir, "format")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s.explain(renameio.WriteFile(path, []byte(format+"\n"), 0o600))
	}
	if found := strings.TrimSpace(string(text)); err == nil && found != format {
		return fault.Usagef("%s is in format %q, and this qedmesh reads format %s: upgrade it, or choose another directory with --data", s.dir, found, format)
	}
	return s.explain(err)
}

// explain says where err happened and, for a full disk, what to do. The engine
// hands on some of the system's errors as text only.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	for _, full := range []error{syscall.ENOSPC, syscall.EDQUOT} {
		if strings.Contains(err.Error(), full.Error()) {
			return fmt.Errorf("cannot write to %s: %w: free some space and start again; all that was saved is safe", s.dir, ErrFull)
		}
	}
	return fmt.Errorf("store %s: %w", s.dir, err)
}

// Torn reports whether anything damaged was cut from the log since the last
// ForgetTorn. A crash in mid-write does that and loses nothing acknowledged,
// but so does a flipped bit, which may lose much: so treat it as lost memory.
func (s *Store) Torn() (bool, error) {
	return read(s, func(ctx context.Context, data datastore.Read) (bool, error) { return data.Has(ctx, tornKey) })
}

// ForgetTorn notes that the user was told, and that epochs were made safe.
func (s *Store) ForgetTorn() error { return s.commit(change{key: tornKey, remove: true}) }

// despiteDamage calls get, and if that meets a damaged entry, drops all such and calls it again.
func despiteDamage[T any](s *Store, get func() (T, error)) (none T, _ error) {
	if result, err := get(); !isDamage(err) {
		return result, err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.dropDamaged(); err != nil {
		return none, err
	}
	return get()
}

// dropDamaged removes the entries that fail their checksums. The caller holds writing.
func (s *Store) dropDamaged() error {
	changes := []change{{key: tornKey}}
	err := s.scan(query.Query{KeysOnly: true}, func(entry query.Entry) error {
		key := datastore.RawKey(entry.Key)
		if _, err := s.data.Get(context.Background(), key); !isDamage(err) {
			return err
		}
		changes = append(changes, change{key: key, remove: true})
		return nil
	})
	if err != nil {
		return err
	}
	return s.commitLocked(changes)
}

// Close releases the directory. It writes nothing that matters.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.swapping.Lock()
	defer s.swapping.Unlock()
	data, failed := s.data, s.failure != nil
	s.data, s.failure = nil, errClosed
	if data == nil || failed {
		// Closing writes, and the failure has been reported. Leave the
		// directory as a crash would, locked until the process ends.
		return nil
	}
	if err := closeEngine(data); err != nil {
		return s.explain(err)
	}
	return s.explain(s.lock.Unlock())
}

// change puts or removes one key.
type change struct {
	key    datastore.Key
	value  []byte
	remove bool
}

// commit applies changes in order. A crash keeps all or none of up to a
// thousand, and of more, those before some point.
func (s *Store) commit(changes ...change) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.commitLocked(changes)
}

func (s *Store) commitLocked(changes []change) error {
	if s.failure != nil || len(changes) == 0 {
		return s.failure
	}
	err := writeBatch(s.data, changes)
	if err == nil && runtime.GOOS == "darwin" {
		// There badger's writes stop in the drive's cache. Go's Sync of any file empties that, with F_FULLFSYNC.
		err = syncDir(s.dir)
	}
	s.failure = s.explain(err)
	return s.failure
}

func writeBatch(data datastore.Batching, changes []change) error {
	ctx := context.Background()
	batch, err := data.Batch(ctx)
	if err != nil {
		return err
	}
	for _, change := range changes {
		if change.remove {
			err = batch.Delete(ctx, change.key)
		} else {
			err = batch.Put(ctx, change.key, change.value)
		}
		if err != nil {
			break
		}
	}
	// Commit also frees a batch that has failed.
	return errors.Join(err, batch.Commit(ctx))
}

// read calls get with the current datastore, which stays open meanwhile.
func read[T any](s *Store, get func(context.Context, datastore.Read) (T, error)) (none T, _ error) {
	s.swapping.RLock()
	defer s.swapping.RUnlock()
	if s.data == nil {
		return none, errClosed
	}
	return get(context.Background(), s.data)
}

// scan visits the entries that q selects. visit must not use the store.
func (s *Store) scan(q query.Query, visit func(query.Entry) error) error {
	_, err := read(s, func(ctx context.Context, data datastore.Read) (none struct{}, _ error) {
		for entry, err := range datastore.QueryIter(ctx, data, q) {
			if err == nil {
				err = visit(entry)
			}
			if err != nil {
				return none, err
			}
		}
		return none, nil
	})
	return s.explain(err)
}
