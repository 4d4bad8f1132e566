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
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"github.com/ipfs/go-datastore"
	"github.com/ipfs/go-datastore/query"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
)

const format = 1

var (
	// ErrInUse is the error for a directory that another process has open.
	ErrInUse = errors.New("another qedmesh is using it")
	// ErrFull is the error for a write to a full disk.
	ErrFull = errors.New("the disk is full")

	errClosed = errors.New("the store is closed")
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
	extent     *extentFile
	repaired   chan struct{}

	swapping   sync.RWMutex // held, as well as writing, to change data
	data       datastore.Batching
	generation int
}

// Open opens the store in dir, making it if need be. If its files are damaged, it
// sets them aside and rebuilds the store from all that is intact: see Damage.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir, lock: flock.New(filepath.Join(dir, "lock")), freshBlobs: map[datastore.Key]bool{}, repaired: make(chan struct{}, 1)}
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
	s.generation, err = latestGeneration(s.dir)
	if err != nil {
		return s.explain(err)
	}
	found, err := openFiles(s.dir, s.generation)
	if err != nil {
		return s.explain(err)
	}
	defer found.index.close()
	sound, err := found.check()
	if err != nil {
		return s.explain(err)
	}
	s.extent, err = openExtentFile(s.dir)
	if err != nil {
		return s.explain(err)
	}
	if sound {
		s.data, err = openEngine(found.dir)
	} else {
		err = s.rebuild(found.salvageTo)
	}
	if sound && err == nil {
		err = s.extent.advance(found.dir, s.generation)
	}
	if err != nil {
		return s.explain(errors.Join(err, s.extent.close()))
	}
	return nil
}

// checkFormat refuses a later format. A file that names none is damaged, and is written again.
func (s *Store) checkFormat() error {
	path := filepath.Join(s.dir, "format")
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s.explain(err)
	}
	switch found, _ := strconv.Atoi(strings.TrimSpace(string(text))); {
	case found > format:
		return fault.Usagef("%s is in format %d, and this qedmesh reads format %d: upgrade it. If no newer qedmesh has been here, %s is damaged: delete that file, and nothing is lost", s.dir, found, format, path)
	case found < format:
		return s.explain(renameio.WriteFile(path, fmt.Appendln(nil, format), 0o600))
	}
	return nil
}

// IsFull reports whether err is due to a full disk. The engine hands on some of the system's errors as text only.
func IsFull(err error) bool {
	return err != nil && (errors.Is(err, ErrFull) || strings.Contains(err.Error(), syscall.ENOSPC.Error()) || strings.Contains(err.Error(), syscall.EDQUOT.Error()))
}

// explain says where err happened and, for a full disk, what to do.
func (s *Store) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case IsFull(err):
		return fmt.Errorf("cannot write to %s: %w: free some space and start again; all that was saved is safe", s.dir, ErrFull)
	}
	return fmt.Errorf("store %s: %w", s.dir, err)
}

// Close releases the directory. It writes nothing that matters.
func (s *Store) Close() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.swapping.Lock()
	defer s.swapping.Unlock()
	data, failed := s.data, s.failure != nil
	s.data, s.failure = nil, errClosed
	if data == nil {
		return nil
	}
	err := s.extent.close()
	if failed {
		// Closing writes, and the failure has been reported. Leave the
		// directory as a crash would, locked until the process ends.
		return nil
	}
	err = errors.Join(err, closeEngine(data, generationDir(s.dir, s.generation)))
	switch {
	case IsFull(err): // likewise, and nothing is lost
		return nil
	case err != nil:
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
		err = fsutil.SyncDir(s.dir)
	}
	if err == nil {
		err = s.extent.advance(generationDir(s.dir, s.generation), s.generation)
	}
	if errors.Is(err, errLogCut) { // the engine can still read a deleted file
		return s.repair()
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
