package forge

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/internal/fsutil"
	"github.com/qedmesh/qedmesh/node/outbox"
)

// StateFile is an outbox on disk, which one process holds at a time.
type StateFile struct {
	path string
	lock *flock.Flock
}

// OpenState takes the outbox in a data directory, and returns what it holds.
func OpenState(dir string) (file *StateFile, saved outbox.State, err error) {
	file = &StateFile{filepath.Join(dir, "outbox"), flock.New(filepath.Join(dir, "outbox.lock"))}
	if taken, err := file.lock.TryLock(); err != nil {
		return nil, saved, err
	} else if !taken {
		return nil, saved, fault.Usagef("`qedmesh submit` is at work in %s; try again when it has finished", dir)
	}
	data, err := os.ReadFile(file.path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, saved, nil
	} else if err == nil {
		saved, err = outbox.DecodeState(data)
	}
	if err != nil {
		return nil, saved, errors.Join(fmt.Errorf("%s: %w; if no newer qedmesh wrote it, restore it from a backup or delete it", file.path, err), file.Close())
	}
	return file, saved, nil
}

// Save replaces the state, durably.
func (f *StateFile) Save(state outbox.State) error {
	data, err := state.Encode()
	if err == nil {
		err = renameio.WriteFile(f.path, data, 0o600)
	}
	if err == nil {
		err = fsutil.SyncDir(filepath.Dir(f.path))
	}
	if err != nil {
		return fmt.Errorf("save the outbox: %w", err)
	}
	return nil
}

// Close lets another process take the outbox.
func (f *StateFile) Close() error { return f.lock.Close() }
