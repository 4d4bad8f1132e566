package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// retention is how long durable records outlast their goal.
	retention     = 28 * 24 * time.Hour
	pruneInterval = time.Hour
)

type pruning struct {
	absentSince map[crdt.Task]crdt.Time
	next        crdt.Time
}

func newPruning(saved []crdt.Absence) pruning {
	absentSince := make(map[crdt.Task]crdt.Time, len(saved))
	for _, absence := range saved {
		absentSince[absence.Task] = absence.Since
	}
	return pruning{absentSince: absentSince}
}

// prune stops sharing outdated records, and drops them once their task has been
// out of the pool for weeks, but for our own unmerged proofs. It runs on the hour, so that nodes agree.
func (n *Node) prune() {
	if !n.goals.read || !n.due(n.pruning.next) {
		return
	}
	n.pruning.next = n.lastHour().Add(pruneInterval)
	n.wakeAt(n.pruning.next)
	tasks := slices.Concat(n.records.view.Tasks(), sortedKeys(n.pruning.absentSince), sortedKeys(n.goals.merged))
	slices.Sort(tasks)
	var dropped []*crdt.Record
	var settled []crdt.Task
	for _, task := range slices.Compact(tasks) {
		records := n.records.view.Records(task)
		if n.inPool(task) || !n.goals.merged[task] && !slices.ContainsFunc(records, (*crdt.Record).Durable) {
			n.noteAbsence(task, never)
			continue
		}
		n.noteAbsence(task, cmp.Or(n.pruning.absentSince[task], n.now))
		forgotten := n.pruning.absentSince[task].Add(retention) <= n.now
		for _, record := range records {
			switch {
			case !n.outdated(record):
			case forgotten && !n.keptForUser(record):
				dropped = append(dropped, record)
			case n.records.shared.Remove(record.ID) != nil:
				n.records.withheld.Add(record) // its goal may only be on another branch
			}
		}
		if forgotten && n.goals.merged[task] {
			settled = append(settled, task)
		}
	}
	for _, task := range settled { // only now, since their parts come after them
		delete(n.goals.merged, task)
	}
	n.quota.strike(dropped)
	for _, record := range dropped {
		n.drop(record)
	}
}

func (n *Node) lastHour() crdt.Time { return crdt.At(n.now.Std().Truncate(pruneInterval)) }

func (n *Node) noteAbsence(task crdt.Task, since crdt.Time) {
	if n.pruning.absentSince[task] == since {
		return
	}
	n.out.Write.Absences = append(n.out.Write.Absences, crdt.Absence{Task: task, Since: since})
	n.pruning.absentSince[task] = since
	if since == never {
		delete(n.pruning.absentSince, task)
	}
}

// outdated reports whether a record is weeks old and about no goal of ours. That
// depends on nothing but the pool and the hour, so all nodes stop sharing it
// together, and none takes it back from a peer that lags.
func (n *Node) outdated(record *crdt.Record) bool {
	if !n.goals.read || !record.Durable() || record.Time.Add(retention) > n.lastHour() {
		return false
	}
	tasks := record.Tasks()
	return len(tasks) == 1 && !n.inPool(tasks[0])
}
