package worker

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/qedmesh/qedmesh/internal/fsutil"
)

// The cache of compiled workers is shared by all of a user's processes. Files enter
// it whole, under names that say what they hold, so its lock only spares work.

const (
	unitsDir            = "units"
	unusedFor           = 14 * 24 * time.Hour
	stalledBuildTimeout = 90 * time.Second // several times what the slowest unit takes
	lockRetry           = 100 * time.Millisecond
)

// lockCache takes the cache's lock. It waits while another process is compiling, but not for one that has stopped making
// progress, as a paused node has.
func (b *builder) lockCache(ctx context.Context, program string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Join(b.dir, unitsDir), 0o750); err != nil {
		return nil, fmt.Errorf("make the cache folder: %w", err)
	}
	lock := flock.New(filepath.Join(b.dir, ".lock"))
	for waiting := time.Now(); !touch(program); {
		if locked, err := lock.TryLock(); err != nil {
			return nil, fmt.Errorf("lock %s: %w", b.dir, err)
		} else if locked {
			break
		}
		units, err := os.Stat(filepath.Join(b.dir, unitsDir))
		if err != nil || min(time.Since(waiting), time.Since(units.ModTime())) >= b.stallTimeout {
			break
		}
		select {
		case <-time.After(lockRetry):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return func() { _ = lock.Unlock() }, nil
}

// touch marks a cached file as used now, and reports whether it exists.
func touch(path string) bool {
	now := time.Now()
	_ = os.Chtimes(path, now, now) // a cache that is read-only serves all the same
	return fsutil.Exists(path)
}

// publish moves a finished file to where other processes look for it.
func publish(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o750); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func lockOf(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// prune removes what was last used before a time, unless a process holds its lock.
// Whatever it cannot remove stays until the next build.
func prune(dir string, before time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		info, err := entry.Info()
		if entry.IsDir() {
			prune(path, before)
		}
		if err != nil || info.ModTime().After(before) {
			continue
		}
		lock := lockOf(path)
		if free, _ := lock.TryLock(); free || entry.Type() == fs.ModeSymlink {
			_ = os.Remove(path) // a folder only if it is empty
			_ = lock.Unlock()
		}
	}
}
