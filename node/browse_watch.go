package node

import "github.com/qedmesh/qedmesh/crdt"

// mostChanges is where a watch is given up, since nobody seems to be looking.
const mostChanges = 10_000

// A watch collects the tasks that have changed since a view was last asked for, so
// that its answer costs only what changed. It is nil while there is no such view.
type watch map[crdt.Task]bool

func (w *watch) note(tasks ...crdt.Task) {
	if len(*w) > mostChanges {
		*w = nil
	}
	for _, task := range tasks {
		if *w != nil {
			(*w)[task] = true
		}
	}
}

// take returns the changes in order, and starts afresh. If it was not watching,
// it returns false, and the view must be made anew.
func (w *watch) take() (changed []crdt.Task, complete bool) {
	changed, complete = sortedKeys(*w), *w != nil
	*w = watch{}
	return changed, complete
}
