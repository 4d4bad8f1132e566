// Package statefile owns the small JSON files in which a node remembers things
// between runs. Each carries a version, and is replaced atomically.
package statefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/google/renameio/v2"

	"github.com/qedmesh/qedmesh/node/fault"
)

const version = 1

type versioned[T any] struct {
	Version int `json:"version"`
	State   T   `json:"state"`
}

// Load reads a file into state. It leaves state as it is if there is no such file.
func Load[T any](path string, state *T) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var file versioned[json.RawMessage]
	if err == nil {
		err = json.Unmarshal(content, &file)
	}
	if file.Version > version {
		return fault.Usagef("%s was written by a newer qedmesh: upgrade this one", path)
	}
	if err == nil {
		err = json.Unmarshal(file.State, state)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w; if it is damaged, restore it or delete it", path, err)
	}
	return nil
}

// Save writes state to a file that only the user can read.
func Save[T any](path string, state T) error {
	content, err := json.Marshal(versioned[T]{version, state})
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, content, 0o600)
}
