package donor

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/qedmesh/qedmesh/internal/statefile"
)

// The files in the data directory that outlast a restart.
const (
	pauseFile       = "pause.json"
	trafficFile     = "traffic.json"
	adjustmentsFile = "caps.json"
)

// Pause is the owner's request that the node stand still.
type Pause struct {
	Paused bool      `json:"paused"`
	Until  time.Time `json:"until,omitzero"` // zero means until resumed
}

func (p Pause) active(now time.Time) bool {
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

// IsPaused reports whether a pause holds the node whose data directory is dir. One that cannot be read does.
func IsPaused(dir string, now time.Time) bool {
	pause, err := restore[Pause](dir, pauseFile)
	return err != nil || pause.active(now)
}

// traffic is what was exchanged with peers, or downloaded, on one local day.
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

func save[T any](dir, name string, state T) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return statefile.Save(filepath.Join(dir, name), state)
}

// restore loads a state file of the data directory. It returns the zero state if none was saved.
func restore[T any](dir, name string) (state T, err error) {
	load := statefile.Load[T]
	if name == trafficFile { // a count that starts again tomorrow is not worth stopping for
		load = statefile.LoadCache[T]
	}
	err = load(filepath.Join(dir, name), &state)
	return state, err
}
