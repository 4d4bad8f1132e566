package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"

	"github.com/qedmesh/qedmesh/crdt"
)

// Witness is a file outside an anchor's store that holds the highest epoch it has
// used. A store that is behind it has been rolled back. It is written without a
// sync, which costs a grant nothing: if it lags, it only misses a rollback.
type Witness struct {
	file  *os.File
	epoch crdt.Epoch
}

const epochBytes = 8

// OpenWitness opens the file, or makes it. One that is damaged has seen nothing.
func OpenWitness(path string) (*Witness, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	w := &Witness{file: file}
	var saved [epochBytes + crc32.Size]byte
	count, _ := file.ReadAt(saved[:], 0)
	if count == len(saved) && binary.BigEndian.Uint32(saved[epochBytes:]) == crc32.ChecksumIEEE(saved[:epochBytes]) {
		w.epoch = crdt.Epoch(binary.BigEndian.Uint64(saved[:]))
	}
	return w, nil
}

// Epoch returns the highest epoch seen. A nil Witness has seen none.
func (w *Witness) Epoch() crdt.Epoch {
	if w == nil {
		return 0
	}
	return w.epoch
}

// See notes an epoch that the store has committed. A nil Witness does nothing.
func (w *Witness) See(epoch crdt.Epoch) error {
	if w == nil || epoch <= w.epoch {
		return nil
	}
	w.epoch = epoch
	data := binary.BigEndian.AppendUint64(nil, uint64(epoch))
	_, err := w.file.WriteAt(binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0)
	return err
}

// Close syncs the file and closes it.
func (w *Witness) Close() error { return errors.Join(w.file.Sync(), w.file.Close()) }
