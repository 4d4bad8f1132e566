// Package store keeps an anchor's ledger, on badger or on etcd. A store knows
// nothing of leases: it holds entries, and refuses a writer that is behind.
package store

import (
	"context"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// Store is one anchor's handle on a ledger. It is not safe for concurrent use.
type Store interface {
	// Name is the kind of store.
	Name() string
	// Load returns the entries that this handle has neither loaded nor written.
	Load(ctx context.Context) ([]anchor.Entry, error)
	// Commit writes entries durably, all or none. Even with none, it fails with
	// ErrBehind if another handle has written the head since this one loaded it.
	Commit(ctx context.Context, entries []anchor.Entry) error
	// LostMemory reports whether the store was found damaged or to be a copy, and
	// no write has been committed since.
	LostMemory() bool
	// Warning says what was found wrong with the store when it was opened, if anything.
	Warning() string
	Close() error
}

var (
	// ErrBehind says that nothing was written: load, and decide again.
	ErrBehind = errors.New("another anchor has written to the ledger")
	// ErrUnavailable says that a write may or may not take effect. Every other error is final.
	ErrUnavailable = errors.New("the ledger's store cannot be reached")
)

// Open opens the store that location names: an etcd:// URL, or, if it is empty
// or "badger", the directory dir. Meshes that share an etcd cluster stay apart.
func Open(location, dir, mesh string) (Store, error) {
	switch {
	case Local(location):
		return openBadger(dir)
	case strings.HasPrefix(location, etcdScheme):
		return openEtcd(location, mesh)
	}
	return nil, fault.Usagef("--store must be badger, or a URL such as etcd://host1:2379,host2:2379?ca=ca.pem")
}

// Local reports whether location names the store in the data directory.
func Local(location string) bool { return location == "" || location == "badger" }

// Absolute returns location with the paths of its files made to work from any folder.
func Absolute(location string) string {
	members, query, _ := strings.Cut(location, "?")
	files, err := url.ParseQuery(query)
	if err != nil || len(files) == 0 {
		return location // Open says what is wrong with it
	}
	for name := range files {
		if path, err := filepath.Abs(files.Get(name)); err == nil {
			files.Set(name, path)
		}
	}
	return members + "?" + strings.ReplaceAll(files.Encode(), "%2F", "/")
}

func isHead(entry anchor.Entry) bool { return entry.Key == anchor.HeadKey }

// Restore writes a backup's entries to a store that holds no ledger. The head
// goes last, so a restore that is cut short can be run again.
func Restore(ctx context.Context, to Store, entries []anchor.Entry) error {
	existing, err := to.Load(ctx)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(existing, isHead) {
		return fault.Usagef("the store already holds a ledger: restore under a new path, as in etcd://host:2379/restored")
	}
	const mostEntries, mostBytes = 512, 512 << 10
	var batch, head []anchor.Entry
	size := 0
	for _, entry := range entries {
		if isHead(entry) {
			head = append(head, entry)
			continue
		}
		batch, size = append(batch, entry), size+len(entry.Value)
		if len(batch) == mostEntries || size > mostBytes {
			if err := to.Commit(ctx, batch); err != nil {
				return err
			}
			batch, size = nil, 0
		}
	}
	if err := to.Commit(ctx, batch); err != nil {
		return err
	}
	return to.Commit(ctx, head)
}
