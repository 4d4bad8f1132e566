package anchordir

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
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// backedUpFiles are the files that a backup includes. The identity is restored last.
var backedUpFiles = []string{anchorFile, datadir.MeshFile, trustFile, datadir.IdentityFile}

// BackUp writes the anchor's files, and the entries that read returns, to one file.
func (d *Dir) BackUp(ctx context.Context, path string, read func(context.Context) ([]anchor.Entry, error)) (err error) {
	backup := ledgerstore.Backup{Files: map[string][]byte{}}
	for _, name := range backedUpFiles {
		if content, err := os.ReadFile(filepath.Join(d.path, name)); err == nil {
			backup.Files[name] = content
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	backup.Entries, err = read(ctx)
	if err != nil {
		return err
	}
	return ledgerstore.WriteBackup(path, backup)
}

var errNoLedger = fault.Usagef("the store holds no ledger: give the --store that the anchor runs with")

// ReadLedger returns the entries of a ledger that is not being served.
func (d *Dir) ReadLedger(ctx context.Context) (_ []anchor.Entry, err error) {
	if ledgerstore.Local(d.Store) && !hasLedger(d.path) {
		return nil, errNoLedger // and opening it would make one
	}
	kept, err := d.OpenStore()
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

// HasLocalLedger reports whether the ledger's store is the data directory, and has a ledger.
func (d *Dir) HasLocalLedger() bool { return ledgerstore.Local(d.Store) && hasLedger(d.path) }

// RestoreLedger writes a backup's entries into the store. A local ledger is first set aside under another name.
func (d *Dir) RestoreLedger(ctx context.Context, entries []anchor.Entry) (err error) {
	if folder := filepath.Join(d.path, ledgerFolder); d.HasLocalLedger() {
		if err := os.Rename(folder, folder+time.Now().Format(".replaced-20060102-150405.000")); err != nil {
			return err
		}
	}
	kept, err := d.OpenStore()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	if err := ledgerstore.Restore(ctx, kept, entries); err != nil {
		return err
	}
	return d.update(func(saved *state) { saved.Served, saved.Store = true, d.lastingStore() })
}

// HasKeyOf reports whether a data directory has the backup's key. It is an error if it has another.
func HasKeyOf(dir string, backup ledgerstore.Backup) (bool, error) {
	var backedUp datadir.Identity
	if err := json.Unmarshal(backup.Files[datadir.IdentityFile], &backedUp); err != nil {
		return false, fault.Usagef("the backup holds no identity: %w", err)
	}
	present, err := datadir.ReadIdentity(dir)
	if err == nil && present.Exists() && !bytes.Equal(present.Seed, backedUp.Seed) {
		err = fault.Usagef("%s has another key than the backup: restore into a new directory, with --data", dir)
	}
	return present.Exists(), err
}

// RestoreFiles writes a backup's files into a data directory.
func RestoreFiles(dir string, files map[string][]byte) error {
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
