package donor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"
)

// The files in the data directory that outlast a restart, and their version.
const (
	pauseFile       = "pause.json"
	trafficFile     = "traffic.json"
	adjustmentsFile = "caps.json"
	stateVersion    = 1
)

// Pause is the owner's request that the node stand still.
type Pause struct {
	Paused bool      `json:"paused"`
	Until  time.Time `json:"until,omitzero"` // zero means until resumed
}

func (p Pause) holds(now time.Time) bool {
	return p.Paused && (p.Until.IsZero() || now.Before(p.Until))
}

func (p Pause) reason(now time.Time) string {
	if p.Until.IsZero() {
		return "paused by `qedmesh pause`, until `qedmesh resume`"
	}
	return fmt.Sprintf("paused by `qedmesh pause`, until %s or `qedmesh resume`", p.Until.In(now.Location()).Format(time.DateTime))
}

// SetPause records a pause, or with the zero Pause lifts one, for the node
// whose data directory is dir. The node need not be running.
func SetPause(dir string, p Pause) error { return save(dir, pauseFile, p) }

// traffic is what was exchanged with peers on one local day.
type traffic struct {
	Day   string `json:"day"`
	Bytes uint64 `json:"bytes"`
}

func (t *traffic) add(now time.Time, bytes uint64) {
	if today := now.Format(time.DateOnly); t.Day != today {
		*t = traffic{Day: today}
	}
	t.Bytes += bytes
}

type versioned[T any] struct {
	Version int `json:"version"`
	State   T   `json:"state"`
}

func save[T any](dir, name string, state T) error {
	data, err := json.Marshal(versioned[T]{stateVersion, state})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(dir, name), data, 0o600)
}

// restore returns the zero state if none was saved.
func restore[T any](dir, name string) (state T, err error) {
	path := filepath.Join(dir, name)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	} else if err != nil {
		return state, err
	}
	var file versioned[T]
	err = json.Unmarshal(data, &file)
	if file.Version > stateVersion {
		return state, fmt.Errorf("%s was written by a newer qedmesh; upgrade, or delete it", path)
	} else if err != nil {
		return state, fmt.Errorf("%s is damaged (%w); delete it", path, err)
	}
	return file.State, nil
}
