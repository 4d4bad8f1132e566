package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dgraph-io/badger"
	"github.com/dgraph-io/badger/options"
	sst "github.com/dgraph-io/badger/table"
	"github.com/dgraph-io/badger/y"
)

// index is badger's tables, which say where in the log each key's newest value
// is. The log alone is enough to make them again. The engine leaves out a damaged
// table and goes on, so we check them first.
type index struct {
	tables  []*sst.Table // those that are intact
	damaged bool
	// head is how much of the log the tables cover. The engine reads the rest at each start.
	head position
}

// openIndex reads the tables in dir, and changes nothing.
func openIndex(dir string) (*index, error) {
	x := &index{}
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if errors.Is(err, fs.ErrNotExist) {
		x.damaged = len(sstFiles(dir)) > 0
		return x, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	manifest, _, err := badger.ReplayManifestFile(file)
	x.damaged = err != nil
	for id, listed := range manifest.Tables {
		if err := x.add(sst.NewFilename(id, dir), listed.Checksum); err != nil {
			x.close()
			return nil, err
		}
	}
	return x, nil
}

func sstFiles(dir string) []string {
	names, _ := fs.Glob(os.DirFS(dir), "*.sst") // the pattern is valid
	return names
}

func (x *index) add(path string, checksum []byte) error {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.EIO) {
		return err
	}
	if sum := sha256.Sum256(content); !bytes.Equal(sum[:], checksum) {
		x.damaged = true
		return nil
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	table, err := sst.OpenTable(file, options.LoadToRAM, checksum)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	x.tables = append(x.tables, table)
	if head := headOf(table); head.compare(x.head) > 0 {
		x.head = head
	}
	return nil
}

func headOf(table *sst.Table) position {
	const key = "!badger!head"
	entries := table.NewIterator(false)
	defer entries.Close()
	for entries.Rewind(); entries.Valid() && internal(entries.Key()); entries.Next() {
		if string(y.ParseKey(entries.Key())) == key {
			pointer := entries.Value().Value // a file, a length and an offset
			return position{binary.BigEndian.Uint32(pointer), binary.BigEndian.Uint32(pointer[4:]) + binary.BigEndian.Uint32(pointer[8:])}
		}
	}
	return position{}
}

// revision is one write to a key.
type revision struct {
	version uint64
	deleted bool
}

// newest returns the last write to each key that the tables know of.
func (x *index) newest() map[string]revision {
	found := map[string]revision{}
	for _, table := range x.tables {
		entries := table.NewIterator(false)
		for entries.Rewind(); entries.Valid(); entries.Next() {
			key, version := y.ParseKey(entries.Key()), y.ParseTs(entries.Key())
			if !internal(key) && version > found[string(key)].version {
				found[string(key)] = revision{version, entries.Value().Meta&flagDeleted != 0}
			}
		}
		_ = entries.Close() // it only counts a reference
	}
	return found
}

// covers reports whether the tables include every write before a position.
func (x *index) covers(end position) bool { return !x.damaged && end.compare(x.head) <= 0 }

func (x *index) close() {
	for _, table := range x.tables {
		_ = table.Close() // it was only read
	}
}
