// Package statefile owns the small JSON files in which a node remembers things
// between runs. Each carries a version and a checksum, and is replaced atomically.
package statefile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/internal/fault"
)

const version = 1

// ErrDamaged is the error for a file that is not as it was saved.
var ErrDamaged = errors.New("is damaged")

type envelope struct {
	Version int             `json:"version"`
	State   json.RawMessage `json:"state"`
	Sum     string          `json:"sum"` // empty in the files of the first release
}

func (e envelope) checksum() string {
	return fmt.Sprintf("%08x", crc32.Update(uint32(e.Version), crc32.IEEETable, e.State))
}

// Load reads a file into state. It leaves state as it is if there is no such file, or the file is damaged.
// In one without a checksum, a field that T lacks counts as damage, so T must keep every field that it has had.
func Load[T any](path string, state *T) error { return load(path, state, true) }

func load[T any](path string, state *T, strict bool) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var file envelope
	sound := json.Unmarshal(content, &file) == nil && (file.Sum == file.checksum() || file.Sum == "")
	if sound && file.Version > version {
		return fault.Usagef("%s was written by a newer qedmesh: upgrade this one", path)
	}
	if !sound || file.Sum == "" && !fits[T](file.State, strict) || json.Unmarshal(file.State, state) != nil {
		return fmt.Errorf("%s %w: restore it from a backup, or delete it and give again the flags or the command that it remembered", path, ErrDamaged)
	}
	return nil
}

// fits reports whether state has the form of a T. Without a checksum, only that shows damage.
func fits[T any](state []byte, strict bool) bool {
	decoder := json.NewDecoder(bytes.NewReader(state))
	if strict {
		decoder.DisallowUnknownFields()
	}
	return decoder.Decode(new(T)) == nil
}

// LoadCache is Load for a file that can be made again. A damaged one counts as none,
// and a field that T no longer has is passed over.
func LoadCache[T any](path string, state *T) error {
	if err := load(path, state, false); !errors.Is(err, ErrDamaged) {
		return err
	}
	return nil
}

// Save writes state to a file that only the user can read.
func Save[T any](path string, state T) (err error) {
	file := envelope{Version: version}
	file.State, err = json.Marshal(state)
	if err != nil {
		return err
	}
	content := fmt.Appendf(nil, `{"version":%d,"state":%s,"sum":%q}`, file.Version, file.State, file.checksum())
	return renameio.WriteFile(path, content, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
