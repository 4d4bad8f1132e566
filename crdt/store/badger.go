package store

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ipfs/go-datastore"
	badger "github.com/ipfs/go-ds-badger"

	"github.com/qedmesh/qedmesh/crdt"
)

// openEngine opens the datastore in dir, and reports whether it had to cut a
// damaged end off its log.
func openEngine(dir string) (data datastore.Batching, torn bool, err error) {
	options := badger.DefaultOptions
	options.SyncWrites = true
	options.VerifyValueChecksum = true
	options.EventLogging = false
	options.BypassLockGuard = true // Open holds the lock
	options.GcInterval = 0         // it only samples, and frees little; Compact copies instead

	// Keys alone go in the tables, which can then be small.
	options.ValueThreshold = 32
	options.MaxTableSize = 2 << 20
	options.LevelOneSize = 16 << 20
	options.NumMemtables = 2
	options.NumCompactors = 1
	options.ValueLogFileSize = 4 * crdt.MaxBlobBytes

	// A refusal to truncate would leave goroutines at work in the directory.
	// So allow it, and see by the logs' sizes whether it happened.
	options.Truncate = true
	before, err := logBytes(dir)
	if err != nil {
		return nil, false, err
	}
	engine, err := badger.NewDatastore(dir, &options)
	if err != nil {
		return nil, false, err
	}
	after, err := logBytes(dir)
	return engine, after < before, err
}

// isDamage reports whether a value failed its checksum, which badger says only in words.
func isDamage(err error) bool {
	return err != nil && strings.Contains(err.Error(), "checksum mismatch")
}

func logBytes(dir string) (int64, error) {
	return fileBytes(dir, func(name string) bool { return filepath.Ext(name) == ".vlog" })
}

// fileBytes adds up the sizes of the files in dir that count.
func fileBytes(dir string, counts func(name string) bool) (total int64, _ error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !os.IsNotExist(err) {
		return 0, err
	}
	for _, entry := range entries {
		// The engine may remove a file at any time.
		if info, err := entry.Info(); err == nil && counts(entry.Name()) {
			total += info.Size()
		}
	}
	return total, nil
}

// closeEngine gives up after a while, because on a full disk badger tries for
// ever to write an index that the next start can rebuild from the log.
func closeEngine(data datastore.Batching) error {
	closed := make(chan error, 1)
	go func() { closed <- data.Close() }()
	select {
	case err := <-closed:
		return err
	case <-time.After(10 * time.Second):
		return errors.New("it does not close, perhaps because the disk is full; all that was saved is safe")
	}
}
