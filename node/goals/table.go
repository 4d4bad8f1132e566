package goals

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/graph"
	"github.com/qedmesh/qedmesh/node/peers"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/shard"
)

// Table is every goal that the node knows of.
type Table struct {
	env    *step.Env
	ByTask map[crdt.Task]*Goal
	ByFile map[string][]*Goal // without parts; it may still list goals that are gone or have moved
	Merged map[crdt.Task]bool
	Graph  *graph.Graph
	Tally  Tally
	// Inner lists, by declaration, the goals that are only a hole inside it. It may list goals that are gone.
	Inner map[crdt.Task][]*Goal
	// Changed are tasks whose records or verdicts have changed, and Relinked those whose neighbours may have.
	Changed, Relinked Changes

	Read, EverRead bool              // every file has been read: since the last edit, and at all
	Problems       map[string]string // why files do not compile, by path
	Outdated       []string          // the files that an edit has touched since they were read, sorted
	applied        []crdt.Task       // the goals whose proofs have been written into their files, sorted

	order     order
	attempt   time.Duration // what one is assumed to take
	learnt    int32
	stale     []*Goal
	awaiting  []*Goal              // to be reviewed when the reading ends
	scheduled *btree.BTreeG[*Goal] // those with a reviewAt, soonest first
}

// NewTable returns an empty table, for a node whose attempts have about this budget.
func NewTable(env *step.Env, roster *peers.Roster, budget time.Duration) *Table {
	const longestChain = 64 // how many goals of a chain count towards a rank
	sooner := func(a, b *Goal) bool {
		return cmp.Or(cmp.Compare(a.reviewAt, b.reviewAt), cmp.Compare(a.arrival, b.arrival)) < 0
	}
	t := &Table{
		env: env, ByTask: map[crdt.Task]*Goal{}, ByFile: map[string][]*Goal{}, Merged: map[crdt.Task]bool{}, Inner: map[crdt.Task][]*Goal{},
		Tally:    Tally{Wholes: Counts{State: map[State]int{}}, Parts: Counts{State: map[State]int{}}, Taken: map[*Goal]bool{}},
		Problems: map[string]string{}, order: order{roster: roster, agent: shard.Cksum(env.Agent)},
		attempt: max(budget, time.Second), scheduled: btree.NewBTreeGOptions(sooner, btree.Options{NoLocks: true}),
	}
	t.Graph = graph.New(t.describe, longestChain*t.attempt)
	return t
}

// Displaced returns the goal that must be removed before spec is put under parent, if any, and why.
func (t *Table) Displaced(parent *Goal, spec Spec) (old *Goal, why string) {
	switch g := t.ByTask[spec.Task]; {
	case g == nil:
	case g.Parent != parent:
		return g, "upstream now has a goal of that name"
	case g.Binding != spec.Binding:
		return g, "its statement changed"
	case g.Draft != "" && g.Draft != spec.Draft: // work under way stays with the text that it may quote
		return g, "its proof was edited"
	}
	return nil, ""
}

// Put adds a goal of the project, or a part of parent, or brings it up to date.
func (t *Table) Put(parent *Goal, spec Spec) *Goal {
	g := t.ByTask[spec.Task]
	switch {
	case g == nil:
		g = t.add(parent, spec.Task)
	case g.Spec == spec:
		return g
	default:
		t.order.remove(g)
	}
	g.Spec, g.FilePoint = spec, shard.PointOf([]byte(spec.File))
	if parent != nil { // parts are for different nodes, though they share a file
		g.FilePoint = g.Point
	}
	t.order.insert(g)
	t.MarkStale(g)
	return g
}

func (t *Table) add(parent *Goal, task crdt.Task) *Goal {
	t.learnt++
	g := &Goal{Cksum: shard.Cksum(string(task)), Point: shard.PointOf([]byte(task)), Parent: parent, Readiness: Unreviewed, arrival: t.learnt}
	t.ByTask[task] = g
	t.Tally.Recount(g)
	delete(t.Merged, task)
	if declaration := task.Declaration(); declaration != task {
		for _, key := range append(task.Enclosing(), declaration) {
			t.Inner[key] = append(slices.DeleteFunc(t.Inner[key], func(old *Goal) bool { return old.Gone }), g)
		}
	}
	return g
}

// Remove takes out a goal that is Gone.
func (t *Table) Remove(g *Goal) {
	t.unschedule(g)
	t.Tally.Recount(g)
	t.order.forget(g)
	delete(t.ByTask, g.Task)
	t.Link(g, nil)
	t.MarkStale(g.Parent)
}

// SetFile sets a file's goals and its problem, and returns the goals that it no longer has.
func (t *Table) SetFile(path, problem string, goals []*Goal) (dropped []*Goal) {
	kept := make(map[*Goal]bool, len(goals))
	for _, g := range goals {
		kept[g] = true
	}
	dropped = slices.DeleteFunc(t.ByFile[path], func(g *Goal) bool { return kept[g] || g.File != path })
	t.ByFile[path], t.Problems[path] = goals, problem
	if len(goals) == 0 {
		delete(t.ByFile, path)
	}
	if problem == "" {
		delete(t.Problems, path)
	}
	return dropped
}

// SetOutdated replaces the list of files that are to be read again, and that of the goals that have been applied.
func (t *Table) SetOutdated(paths []string, applied []crdt.Task) {
	before := t.Outdated
	t.Outdated, t.applied = slices.Sorted(slices.Values(paths)), slices.Sorted(slices.Values(applied))
	for _, path := range slices.Concat(before, t.Outdated) {
		t.MarkStale(t.ByFile[path]...)
	}
}

// InDoubt reports whether the goal has a verdict that an edit may have made wrong.
func (t *Table) InDoubt(g *Goal) bool {
	_, outdated := slices.BinarySearch(t.Outdated, g.File)
	return outdated && g.Parent == nil && (g.Leader != nil || g.Refutation != nil || g.Reduction != nil || g.Rechecking)
}

// JustFilled reports whether the goal is left only because its file has not been read since its proof was written there.
func (t *Table) JustFilled(g *Goal) bool {
	_, applied := slices.BinarySearch(t.applied, g.Task)
	return applied && !g.Gone && t.InDoubt(g)
}

// EndReading notes that every file has been read.
func (t *Table) EndReading() {
	for _, g := range t.awaiting {
		g.awaitsReading = false
		t.MarkStale(g)
	}
	t.Read, t.EverRead, t.awaiting = true, true, nil
}

// Nearest returns the task's goal, or else one that it could be a part of, or nil.
// Unlike the parts that we have, whether there is one is the same on every node.
func (t *Table) Nearest(task crdt.Task) *Goal {
	for range crdt.MaxDepth {
		whole, isPart := task.Whole()
		if !isPart || t.ByTask[task] != nil {
			break
		}
		task = whole
	}
	return t.ByTask[task]
}

// Secret reports whether the mesh must not hear of a goal: an open mesh of one that upstream lacks,
// or a private mesh of one that is ignored by git or not committed.
func (t *Table) Secret(g *Goal) bool {
	return t.env.Mesh == step.OpenMesh && g.Unpushed || t.env.Mesh == step.Private && (g.Ignored || g.Uncommitted)
}

// MayName reports whether a record about one goal may name another as a lemma. Either may be nil.
func (t *Table) MayName(g, lemma *Goal) bool {
	return g != nil && lemma != nil && lemma.Parent == nil && (t.Secret(g) || !t.Secret(lemma))
}

// Notify tells the user of something that this node did about a goal, with a lane or none.
func (t *Table) Notify(kind step.NoticeKind, task crdt.Task, lane, detail string) {
	t.env.Tell(step.Notice{Event: kind, Goal: task, Parent: t.ByTask[task].ParentTask(), Agent: t.env.Agent, Lane: lane, Detail: detail})
}

// NotifyOf tells the user of something that concerns an agent's offer.
func (t *Table) NotifyOf(agent string, kind step.NoticeKind, task crdt.Task, detail string) {
	t.env.Tell(step.Notice{Event: kind, Goal: task, Parent: t.ByTask[task].ParentTask(), Agent: agent, Detail: detail})
}

// Link sets the goals that g needs, and has those that this affects reviewed or reordered.
func (t *Table) Link(g *Goal, edges []graph.Edge) {
	t.Graph.Declare(g.Task, edges)
	t.Graph.Refresh(g.Task)
	news := t.Graph.TakeNews()
	t.Touch(news.Invalidated)
	t.Relinked.Note(news.Relinked...)
	t.Changed.Note(g.Task)
	for _, task := range news.Reranked {
		if reranked := t.ByTask[task]; reranked != nil {
			t.order.setTail(reranked, t.Graph.Tail(task))
		}
	}
	if !g.Gone {
		t.order.setTail(g, t.Graph.Tail(g.Task))
	}
}

func (t *Table) describe(task crdt.Task) graph.Facts {
	switch g := t.ByTask[task]; {
	case g == nil:
		return graph.Facts{}
	case g.Leader != nil:
		return graph.Facts{Standing: graph.Met, Binding: g.Binding}
	case g.Refutation != nil:
		return graph.Facts{Standing: graph.Failed, Binding: g.Binding}
	case g.Rechecking:
		return graph.Facts{Standing: graph.Pending, Binding: g.Binding}
	case g.Split.Sketch != nil:
		return graph.Facts{Standing: graph.Open, Binding: g.Binding, Cost: step.Assemble.TypicalCost()}
	default:
		return graph.Facts{Standing: graph.Open, Binding: g.Binding, Cost: t.attempt}
	}
}

// MarkStale has goals reviewed before this step ends. It skips any that is nil.
func (t *Table) MarkStale(goals ...*Goal) {
	for _, g := range goals {
		if g != nil && !g.stale {
			g.stale, t.stale = true, append(t.stale, g)
		}
	}
}

// Stale reports whether the goal is yet to be reviewed in this step.
func (g *Goal) Stale() bool { return g.stale }

// Touch has the goals of these tasks reviewed, since something about them has changed.
func (t *Table) Touch(tasks []crdt.Task) {
	t.Changed.Note(tasks...)
	for _, task := range tasks {
		t.MarkStale(t.ByTask[task])
	}
}

// ReviewAt has the goal reviewed again no later than at, unless that is never.
func (t *Table) ReviewAt(g *Goal, at crdt.Time) {
	if at != step.Never && (g.reviewAt == step.Never || at < g.reviewAt) {
		t.unschedule(g)
		g.reviewAt = at
		t.scheduled.Set(g)
	}
}

// ReviewWhenRead has the goal reviewed again when the reading under way ends.
func (t *Table) ReviewWhenRead(g *Goal) {
	if !t.Read && !g.awaitsReading {
		g.awaitsReading, t.awaiting = true, append(t.awaiting, g)
	}
}

func (t *Table) unschedule(g *Goal) {
	if g.reviewAt != step.Never {
		t.scheduled.Delete(g)
		g.reviewAt = step.Never
	}
}

// ReviewDue reviews each goal that is stale or whose time has come, and any that those reviews mark stale.
func (t *Table) ReviewDue(review func(*Goal)) {
	for g, ok := t.scheduled.Min(); ok && g.reviewAt <= t.env.Now; g, ok = t.scheduled.Min() {
		t.unschedule(g)
		t.MarkStale(g)
	}
	for i := 0; i < len(t.stale); i++ {
		g := t.stale[i]
		g.stale = false
		if !g.Gone {
			review(g)
		}
	}
	t.stale = nil
	if next, ok := t.scheduled.Min(); ok {
		t.env.WakeAt(next.reviewAt)
	}
}

// ResetTimers ends every goal's backoff and has it reviewed, after the clock was set back.
func (t *Table) ResetTimers() {
	for _, g := range t.Ordered() {
		g.Backoff.Until = step.Never
		if g.Split.SplitWork != nil {
			g.Split.Assembly.Backoff.Until = step.Never
		}
		t.MarkStale(g)
	}
}
