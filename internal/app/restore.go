package app

import (
	"context"
	"errors"

	"github.com/qedmesh/qedmesh/internal/anchor/anchordir"
	ledgerstore "github.com/qedmesh/qedmesh/internal/anchor/store"
	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/datadir"
	"github.com/qedmesh/qedmesh/internal/workspace"
)

// Restore sets up the options' data directory and store from an anchor's backup. It changes nothing if confirm
// fails. confirm is told whether the directory has a ledger, which would be set aside under another name.
func Restore(ctx context.Context, options daemon.Options, path string, confirm func(replaces bool) error) (err error) {
	backup, err := ledgerstore.ReadBackup(path)
	if err != nil {
		return err
	}
	dir, err := options.DataDir()
	if err != nil {
		return err
	}
	same, err := anchordir.HasKeyOf(dir, backup)
	if err != nil {
		return err
	}
	if !same {
		if err := confirm(false); err != nil {
			return err
		}
		if err := anchordir.RestoreFiles(dir, backup.Files); err != nil {
			return err
		}
		if err := moveToClone(dir, options); err != nil {
			return err
		}
	}
	d, err := daemon.Open(ctx, options, offline...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()
	if same { // and now known not to be running
		if err := confirm(d.AnchorDir().HasLocalLedger()); err != nil {
			return err
		}
	}
	return d.AnchorDir().RestoreLedger(ctx, backup.Entries)
}

// moveToClone points a restored directory at the clone that the command was run for.
// With --data alone, it keeps the backup's clone if that still exists.
func moveToClone(dir string, options daemon.Options) error {
	who, err := datadir.ReadIdentity(dir)
	if err != nil {
		return err
	}
	if _, err := workspace.Locate(who.Project); err == nil && options.Data != "" && options.Repo == "" {
		return nil
	}
	clone, err := workspace.Locate(options.Repo)
	if err != nil {
		return err
	}
	who.Project = clone.Dir
	return datadir.WriteIdentity(dir, who)
}
