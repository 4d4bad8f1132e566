package anchor

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Goal is what an anchor's own node knows of a goal.
type Goal struct {
	crdt.Subject
	// Statement digests the statement alone, to suggest aliases.
	Statement crdt.Hash
	// Blocked and Done say why the goal needs no attempt now, or ever.
	Blocked, Done string
	// Merged fences the attempts that are running, which Done alone does not.
	Merged bool
	// Rejected lists the candidates that failed the anchor's own checks.
	Rejected []crdt.Hash
	// Gone removes the goal.
	Gone bool
}

// catalog is the pool as the anchor sees it. It is read again at every start.
type catalog struct {
	goals       map[crdt.Task]*Goal
	byStatement map[crdt.Hash][]crdt.Task // sorted
	complete    bool
}

func newCatalog() catalog {
	return catalog{goals: map[crdt.Task]*Goal{}, byStatement: map[crdt.Hash][]crdt.Task{}}
}

// SetGoals adds, replaces or removes goals. Until the pool is complete, a goal
// that is missing may be yet to come.
func (l *Ledger) SetGoals(goals []Goal, complete bool) {
	c := &l.catalog
	c.complete = complete
	for _, goal := range goals {
		if old := c.goals[goal.Task]; old != nil {
			twins := c.byStatement[old.Statement]
			i, _ := slices.BinarySearch(twins, goal.Task)
			if c.byStatement[old.Statement] = slices.Delete(twins, i, i+1); len(twins) == 1 {
				delete(c.byStatement, old.Statement)
			}
			delete(c.goals, goal.Task)
		}
		if !goal.Gone {
			twins := c.byStatement[goal.Statement]
			i, _ := slices.BinarySearch(twins, goal.Task)
			c.goals[goal.Task], c.byStatement[goal.Statement] = &goal, slices.Insert(twins, i, goal.Task)
		}
	}
}

// find returns the goal that a request for name means: its own if it has one,
// since an alias may be a second hole, and otherwise the first of the task's.
func (c *catalog) find(name crdt.Task, t task) *Goal {
	if goal := c.goals[name]; goal != nil {
		return goal
	}
	for _, other := range t.names {
		if goal := c.goals[other]; goal != nil {
			return goal
		}
	}
	return nil
}

// similar returns a few other tasks that have goal's statement.
func (c *catalog) similar(goal *Goal, t task) (others []crdt.Task) {
	const most = 8
	for _, twin := range c.byStatement[goal.Statement] {
		if !slices.Contains(t.names, twin) {
			if others = append(others, twin); len(others) == most {
				break
			}
		}
	}
	return others
}
