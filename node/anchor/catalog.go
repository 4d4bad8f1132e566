package anchor

import (
	"encoding/binary"
	"slices"

	"github.com/tidwall/btree"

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
	goals       map[crdt.Task]listing
	holes       holeIndex
	byStatement *btree.BTreeG[twin]
	complete    bool
}

// listing is a Goal in little memory, since nearly all are simply open.
type listing struct {
	binding   crdt.Hash
	statement uint64 // the start of its digest, which is enough for a suggestion
	unusual   *Goal  // nil if the goal is simply open
}

type twin struct {
	statement uint64
	task      crdt.Task
}

func newCatalog() catalog {
	less := func(a, b twin) bool {
		return a.statement < b.statement || a.statement == b.statement && a.task < b.task
	}
	return catalog{goals: map[crdt.Task]listing{}, holes: newHoleIndex(), byStatement: btree.NewBTreeGOptions(less, btree.Options{NoLocks: true})}
}

// SetGoals adds, replaces or removes goals. Until the pool is complete, a goal
// that is missing may be yet to come.
func (l *Ledger) SetGoals(goals []Goal, complete bool) {
	c := &l.catalog
	c.complete = complete
	for _, goal := range goals {
		if old, found := c.goals[goal.Task]; found {
			c.byStatement.Delete(twin{old.statement, goal.Task})
			delete(c.goals, goal.Task)
			c.holes.remove(goal.Task)
		}
		if goal.Gone {
			continue
		}
		listed := listing{binding: goal.Binding, statement: binary.BigEndian.Uint64(goal.Statement[:])}
		if goal.Blocked != "" || goal.Done != "" || goal.Merged || len(goal.Rejected) > 0 {
			listed.unusual = new(goal)
		}
		c.goals[goal.Task] = listed
		c.holes.add(goal.Task)
		c.byStatement.Set(twin{listed.statement, goal.Task})
	}
}

// get returns a goal, or nil. Its Statement may be left out.
func (c *catalog) get(name crdt.Task) *Goal {
	listed, found := c.goals[name]
	if !found || listed.unusual != nil {
		return listed.unusual
	}
	return &Goal{Subject: crdt.Subject{Task: name, Binding: listed.binding}}
}

// named returns the goal with this id or, for a declaration, one of its holes, or nil.
func (c *catalog) named(name crdt.Task) *Goal { return c.neediest(c.get(name), c.holes.own[name]) }

// remaining returns one of the goals that a lease on task covers, or nil if there is none.
func (c *catalog) remaining(task crdt.Task) *Goal {
	if goal := c.get(task); goal != nil && !goal.Merged {
		return goal
	}
	return c.neediest(nil, c.holes.covered(nil, task))
}

// neediest returns the goal that is most in need of an attempt, of best and those named.
func (c *catalog) neediest(best *Goal, names []crdt.Task) *Goal {
	for _, name := range names {
		if goal := c.get(name); goal != nil && (best == nil || goal.need() > best.need()) {
			best = goal
		}
	}
	return best
}

// need ranks goals by how much an attempt could do for them.
func (g *Goal) need() int {
	switch {
	case g.Merged:
		return 0
	case g.Done != "":
		return 1
	case g.Blocked != "":
		return 2
	}
	return 3
}

// find returns the goal that a request for name means: its own if it has one,
// since an alias may be a second hole, and otherwise the first of the task's.
func (c *catalog) find(name crdt.Task, t task) *Goal {
	if goal := c.named(name); goal != nil {
		return goal
	}
	for _, other := range t.names {
		if goal := c.named(other); goal != nil {
			return goal
		}
	}
	return nil
}

// similar returns a few other tasks that have goal's statement.
func (c *catalog) similar(goal *Goal, t task) (others []crdt.Task) {
	const most = 8
	statement := c.goals[goal.Task].statement
	c.byStatement.Ascend(twin{statement: statement}, func(other twin) bool {
		if other.statement == statement && !slices.Contains(t.names, other.task) {
			others = append(others, other.task)
		}
		return other.statement == statement && len(others) < most
	})
	return others
}
