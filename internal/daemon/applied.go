package daemon

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/internal/statefile"
	"github.com/qedmesh/qedmesh/node"
)

// appliedFile lists the goals that `apply` has filled, which are then goals no longer.
const appliedFile = "applied.json"

// noteApplied adds to that list. A list that cannot be read starts afresh.
func noteApplied(data string, filled []crdt.Task) error {
	path := filepath.Join(data, appliedFile)
	var tasks []crdt.Task
	if statefile.Load(path, &tasks) != nil {
		tasks = nil
	}
	return statefile.Save(path, slices.Compact(slices.Sorted(slices.Values(append(tasks, filled...)))))
}

// appliedList is a running node's copy of the list, which another process writes.
type appliedList struct {
	mutex    sync.Mutex
	modified time.Time
	tasks    []crdt.Task
}

// count returns how many goals have been filled, and have not come back.
func (l *appliedList) count(ctx context.Context, d *Daemon) (int, error) {
	tasks := l.read(filepath.Join(d.home.dir, appliedFile))
	if len(tasks) == 0 {
		return 0, nil
	}
	return peek(ctx, d, func(n *node.Node) (applied int) {
		for _, task := range tasks {
			if !n.Lists(task) {
				applied++
			}
		}
		return applied
	})
}

// read returns the list, which is empty if its file is missing or damaged.
func (l *appliedList) read(path string) []crdt.Task {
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
