package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	ledgerstore "github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/api"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// backedUpFiles say who an anchor is. The identity is restored last.
var backedUpFiles = []string{anchorFile, meshFile, trustFile, identityFile}

func (s *leaseService) backUp(ctx context.Context, path string) (none api.None, err error) {
	if err := s.requireAnchor(); err != nil {
		return none, err
	}
	backup := ledgerstore.Backup{Files: map[string][]byte{}}
	for _, name := range backedUpFiles {
		if content, err := os.ReadFile(filepath.Join(s.d.home.dir, name)); err == nil {
			backup.Files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return none, err
		}
	}
	if s.ledger != nil {
		backup.Entries, err = s.ledger.Backup(ctx)
	} else {
		backup.Entries, err = s.d.readLedger(ctx)
	}
	if err != nil {
		return none, err
	}
	return none, ledgerstore.WriteBackup(path, backup)
}

var errNoLedger = fault.Usagef("the store holds no ledger: give the --store that the anchor runs with")

func (d *Daemon) readLedger(ctx context.Context) (_ []anchor.Entry, err error) {
	if ledgerstore.Local(d.options.Anchor.Store) && !hasLedger(d.home.dir) {
		return nil, errNoLedger // and opening it would make one
	}
	kept, err := d.openLedgerStore()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	entries, err := kept.Load(ctx)
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errNoLedger
	}
	return anchor.AsBackup(entries)
}

// Restore readies the options' data directory, and their store, to go on as the
// anchor in a backup. It first calls confirm, whose error leaves all as it was,
// saying whether the directory has a ledger to set aside under another name.
func Restore(ctx context.Context, options Options, path string, confirm func(replaces bool) error) (err error) {
	backup, err := ledgerstore.ReadBackup(path)
	if err != nil {
		return err
	}
	dir, err := options.DataDir()
	if err != nil {
		return err
	}
	same, err := isBackedUp(dir, backup)
	if err != nil {
		return err
	}
	if !same {
		if err := confirm(false); err != nil {
			return err
		}
		if err := restoreFiles(dir, backup.Files); err != nil {
			return err
		}
		if err := moveToClone(dir, options); err != nil {
			return err
		}
	}
	d, err := open(ctx, options, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	replaces := ledgerstore.Local(d.options.Anchor.Store) && hasLedger(dir)
	if same { // and now known not to be running
		if err := confirm(replaces); err != nil {
			return err
		}
	}
	if folder := filepath.Join(dir, ledgerFolder); replaces {
		if err := os.Rename(folder, folder+time.Now().Format(".replaced-20060102-150405.000")); err != nil {
			return err
		}
	}
	return d.restoreLedger(ctx, backup.Entries)
}

func (d *Daemon) restoreLedger(ctx context.Context, entries []anchor.Entry) error {
	kept, err := d.openLedgerStore()
	if err != nil {
		return err
	}
	d.onClose(kept.Close)
	if err := ledgerstore.Restore(ctx, kept, entries); err != nil {
		return err
	}
	return updateAnchorFile(d.home.dir, func(saved *anchorState) { saved.Served, saved.Store = true, d.options.Anchor.lastingStore() })
}

// isBackedUp reports whether a data directory has the backup's key. It is an error if it has another.
func isBackedUp(dir string, backup ledgerstore.Backup) (bool, error) {
	var backedUp identity
	if err := json.Unmarshal(backup.Files[identityFile], &backedUp); err != nil {
		return false, fault.Usagef("the backup holds no identity: %w", err)
	}
	present, err := readIdentity(dir)
	if err == nil && present.Version != 0 && !bytes.Equal(present.Seed, backedUp.Seed) {
		err = fault.Usagef("%s has another key than the backup: restore into a new directory, with --data", dir)
	}
	return present.Version != 0, err
}

// moveToClone has a restored directory serve the clone that the command was run for, and not
// the backup's, which may be elsewhere or gone. With --data alone, the backup's stays while it is there.
func moveToClone(dir string, options Options) error {
	who, err := readIdentity(dir)
	if err != nil {
		return err
	}
	if _, err := locate(who.Project); err == nil && options.Data != "" && options.Repo == "" {
		return nil
	}
	clone, err := locate(options.Repo)
	if err != nil {
		return err
	}
	who.Project = clone.dir
	return writeIdentity(dir, who)
}

func restoreFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, name := range backedUpFiles {
		if content, found := files[name]; found {
			if err := renameio.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
