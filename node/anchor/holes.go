package anchor

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// holeIndex lists inner holes. A goal that is a whole declaration takes no room in it.
type holeIndex struct {
	own     taskLists // by their declaration
	helpers taskLists // by each declaration that may enclose theirs
}

func newHoleIndex() holeIndex { return holeIndex{taskLists{}, taskLists{}} }

func (x holeIndex) add(task crdt.Task)    { x.update(task, taskLists.add) }
func (x holeIndex) remove(task crdt.Task) { x.update(task, taskLists.remove) }

func (x holeIndex) update(task crdt.Task, change func(lists taskLists, key, task crdt.Task)) {
	if declaration := task.Declaration(); declaration != task {
		change(x.own, declaration, task)
		for _, outer := range task.Enclosing() {
			change(x.helpers, outer, task)
		}
	}
}

// covered appends the goals that a lease on task covers: its declaration, with the holes
// of that and of its helpers, and the declarations that it may be a helper of, with theirs.
func (x holeIndex) covered(goals []crdt.Task, task crdt.Task) []crdt.Task {
	declaration := task.Declaration()
	goals = append(append(append(goals, declaration), x.own[declaration]...), x.helpers[declaration]...)
	for _, outer := range task.Enclosing() {
		goals = append(append(goals, outer), x.own[outer]...)
	}
	return goals
}

// taskLists holds a sorted list for each key.
type taskLists map[crdt.Task][]crdt.Task

func (lists taskLists) add(key, task crdt.Task) {
	if at, found := slices.BinarySearch(lists[key], task); !found {
		lists[key] = slices.Insert(lists[key], at, task)
	}
}

func (lists taskLists) remove(key, task crdt.Task) {
	if at, found := slices.BinarySearch(lists[key], task); found {
		lists[key] = slices.Delete(lists[key], at, at+1)
	}
	if len(lists[key]) == 0 {
		delete(lists, key)
	}
}
