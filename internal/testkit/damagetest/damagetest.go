// Package damagetest damages files as disks, crashes and careless copies do, at
// places that a seed chooses.
package damagetest

import (
	"encoding/binary"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Kind is a way to damage a file.
type Kind string

// The kinds of damage.
const (
	Cut     Kind = "cut"
	Flipped Kind = "flipped"
	Zeroed  Kind = "zeroed"
	Emptied Kind = "emptied"
	Deleted Kind = "deleted"
)

// BlockBytes is how much a Zeroed fault clears, if the file goes on that far.
const BlockBytes = 512

// Fault is one damage to one file.
type Fault struct {
	Path   string // relative to the directory
	Kind   Kind
	Offset int // where the file is cut, the byte with the flipped bit, or the start of the block
	Bit    int
}

func (f Fault) String() string { return fmt.Sprintf("%s %s at %d.%d", f.Path, f.Kind, f.Offset, f.Bit) }

// Plan returns faults for every file under dir: it is deleted, emptied, and cut by
// one byte, and at each of some places cut, flipped and zeroed. A store's log is
// also cut between entries.
func Plan(t testing.TB, dir string, seed uint64, places int) (faults []Fault) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	root := os.DirFS(dir)
	require.NoError(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(root, path)
		faults = append(faults, Fault{Path: path, Kind: Deleted})
		if len(content) == 0 {
			return err
		}
		faults = append(faults, Fault{Path: path, Kind: Emptied}, Fault{Path: path, Kind: Cut, Offset: len(content) - 1})
		for range places {
			faults = append(faults,
				Fault{Path: path, Kind: Cut, Offset: random.IntN(len(content))},
				Fault{Path: path, Kind: Flipped, Offset: random.IntN(len(content)), Bit: random.IntN(8)},
				Fault{Path: path, Kind: Zeroed, Offset: random.IntN(len(content))})
			if filepath.Ext(path) == ".vlog" {
				starts := EntryStarts(content)
				faults = append(faults, Fault{Path: path, Kind: Cut, Offset: starts[random.IntN(len(starts))]})
			}
		}
		return err
	}))
	return faults
}

// EntryStarts returns where each entry of an intact log starts.
func EntryStarts(log []byte) (starts []int) {
	const headerAndChecksum = 22
	for at := 0; at < len(log); at += headerAndChecksum + int(binary.BigEndian.Uint32(log[at:])+binary.BigEndian.Uint32(log[at+4:])) {
		starts = append(starts, at)
	}
	return starts
}

// Apply damages the file under dir, in place.
func (f Fault) Apply(t testing.TB, dir string) {
	t.Helper()
	path := filepath.Join(dir, f.Path)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	switch f.Kind {
	case Deleted:
		require.NoError(t, os.Remove(path))
		return
	case Cut, Emptied:
		content = content[:f.Offset]
	case Flipped:
		content[f.Offset] ^= 1 << f.Bit
	case Zeroed:
		clear(content[f.Offset:min(f.Offset+BlockBytes, len(content))])
	}
	require.NoError(t, os.WriteFile(path, content, 0o600))
}

// Copy returns a temporary copy of dir that has the fault.
func (f Fault) Copy(t testing.TB, dir string) string {
	t.Helper()
	damaged := t.TempDir()
	require.NoError(t, os.CopyFS(damaged, os.DirFS(dir)))
	f.Apply(t, damaged)
	return damaged
}
