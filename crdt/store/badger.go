package store

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/dgraph-io/badger/options"
	"github.com/ipfs/go-datastore"
	badger "github.com/ipfs/go-ds-badger"
	logging "github.com/ipfs/go-log/v2"

	"github.com/qedmesh/qedmesh/crdt"
)

// logFileBytes is the size past which the engine starts the next file of its log.
const logFileBytes = 4 * crdt.MaxBlobBytes

// The engine returns every error that matters. Its log would only repeat them on the user's terminal.
var _ = logging.SetLogLevel("badger", "fatal")

// openEngine opens the datastore in dir, whose files must be sound.
func openEngine(dir string) (datastore.Batching, error) {
	settings := badger.DefaultOptions
	settings.SyncWrites = true
	settings.VerifyValueChecksum = true
	settings.Truncate = false
	settings.EventLogging = false
	settings.BypassLockGuard = true // Open holds the lock
	settings.GcInterval = 0         // it only samples, and frees little; Compact copies instead

	// Keys alone go in the tables, which can then be small, and stay in memory where no later damage reaches them.
	settings.ValueThreshold = 32
	settings.TableLoadingMode = options.LoadToRAM
	settings.MaxTableSize = 2 << 20
	settings.LevelOneSize = 16 << 20
	settings.NumMemtables = 2
	settings.NumCompactors = 1
	settings.ValueLogFileSize = logFileBytes

	engine, err := badger.NewDatastore(dir, &settings)
	if err != nil {
		return nil, err
	}
	return engine, nil
}

// errStillClosing is the error for an engine that was left at work.
var errStillClosing = errors.New("its index cannot be written; all that was saved is safe")

// closeEngine closes the datastore in dir. On a full disk badger tries for ever
// to write an index that the next start can make from the log, so it is not waited for.
func closeEngine(data datastore.Batching, dir string) error {
	closed := make(chan error, 1)
	go func() { closed <- data.Close() }()
	for giveUp := time.After(time.Minute); ; {
		select {
		case err := <-closed:
			return err
		case <-giveUp:
			return errStillClosing
		case <-time.After(100 * time.Millisecond):
			if err := probeSpace(dir); IsFull(err) {
				return err
			}
		}
	}
}

// probeSpace writes and removes a small file, which unlike statfs also meets a quota.
func probeSpace(dir string) error {
	path := filepath.Join(dir, "probe")
	return errors.Join(os.WriteFile(path, make([]byte, 64<<10), 0o600), os.Remove(path))
}
