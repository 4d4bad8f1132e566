package store

import (
	"compress/gzip"
	"errors"
	"io"
	"math"
	"os"

	"github.com/fxamacker/cbor/v2"
	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
	"github.com/qedmesh/qedmesh/node/anchor"
)

const (
	backupVersion = 1
	// maxBackupBytes is room for a million leases, unpacked.
	maxBackupBytes = 1 << 30
)

// Backup is all that it takes to run an anchor elsewhere, its private key included.
type Backup struct {
	Version int `cbor:"1,keyasint"`
	// Files are those of the data directory that say who the anchor is, by name.
	Files   map[string][]byte `cbor:"2,keyasint"`
	Entries []anchor.Entry    `cbor:"3,keyasint"`
}

// WriteBackup replaces the file at path, which only its owner may read. It is
// gzipped CBOR, so gzip's checksum covers it.
func WriteBackup(path string, backup Backup) error {
	backup.Version = backupVersion
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(0o600))
	if err != nil {
		return fault.Usagef("write the backup: %w", err)
	}
	defer func() { _ = file.Cleanup() }()
	packer := gzip.NewWriter(file)
	if err := errors.Join(cbor.NewEncoder(packer).Encode(backup), packer.Close()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// ReadBackup reads what WriteBackup wrote.
func ReadBackup(path string) (Backup, error) {
	file, err := os.Open(path)
	if err != nil {
		return Backup{}, fault.Usage(err)
	}
	defer func() { _ = file.Close() }()
	backup, err := unpack(file)
	switch {
	case backup.Version > backupVersion:
		return Backup{}, fault.Usagef("%s is a backup in format %d, from a newer qedmesh: upgrade this one", path, backup.Version)
	case err != nil:
		return Backup{}, fault.Usagef("%s is damaged, or is not from `qedmesh anchor backup`: %w", path, err)
	}
	return backup, nil
}

func unpack(packed io.Reader) (backup Backup, _ error) {
	unpacker, err := gzip.NewReader(packed)
	if err != nil {
		return backup, err
	}
	data, err := io.ReadAll(io.LimitReader(unpacker, maxBackupBytes))
	if err != nil {
		return backup, err
	}
	decoder, err := cbor.DecOptions{MaxArrayElements: math.MaxInt32}.DecMode()
	if err != nil {
		return backup, err
	}
	err = decoder.Unmarshal(data, &backup)
	if err == nil && len(backup.Entries) == 0 {
		err = errors.New("it holds no ledger")
	}
	return backup, err
}
