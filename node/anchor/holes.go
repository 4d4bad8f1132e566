package anchor

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// holeIndex lists inner holes by their declaration, in order. A goal that is a
// whole declaration takes no room in it.
type holeIndex map[crdt.Task][]crdt.Task

func (x holeIndex) add(task crdt.Task) {
	declaration := task.Declaration()
	if declaration == task {
		return
	}
	if at, found := slices.BinarySearch(x[declaration], task); !found {
		x[declaration] = slices.Insert(x[declaration], at, task)
	}
}

func (x holeIndex) remove(task crdt.Task) {
	declaration := task.Declaration()
	if at, found := slices.BinarySearch(x[declaration], task); found {
		x[declaration] = slices.Delete(x[declaration], at, at+1)
	}
	if len(x[declaration]) == 0 {
		delete(x, declaration)
	}
}
