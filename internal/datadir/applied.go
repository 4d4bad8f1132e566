package datadir

import (
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/statefile"
)

// appliedFile lists the goals that `apply` or `prove` has filled, which are then goals no longer.
const appliedFile = "applied.json"

// NoteApplied adds goals to the list. A list that cannot be read starts afresh.
func NoteApplied(data string, filled []crdt.Task) error {
	path := filepath.Join(data, appliedFile)
	var tasks []crdt.Task
	if statefile.Load(path, &tasks) != nil {
		tasks = nil
	}
	return statefile.Save(path, slices.Compact(slices.Sorted(slices.Values(append(tasks, filled...)))))
}

// AppliedList is a running node's cached copy of the list, which another process writes.
type AppliedList struct {
	mutex    sync.Mutex
	modified time.Time
	tasks    []crdt.Task
}

// Read returns the list in a data directory, which is empty if its file is missing or damaged.
func (l *AppliedList) Read(data string) []crdt.Task {
	path := filepath.Join(data, appliedFile)
	l.mutex.Lock()
	defer l.mutex.Unlock()
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if !info.ModTime().Equal(l.modified) {
		l.modified, l.tasks = info.ModTime(), nil
		if statefile.Load(path, &l.tasks) != nil {
			l.tasks = nil
		}
	}
	return l.tasks
}
