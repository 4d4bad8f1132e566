package node

import (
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

// prune drops the records of tasks that have been out of the pool for weeks.
func (n *Node) prune() {
	if !n.goals.read || !n.due(n.pruning.next) {
		return
	}
	n.pruning.next = n.now.Add(pruneInterval)
	tasks := slices.Concat(n.records.view.Tasks(), sortedKeys(n.pruning.absentSince))
	slices.Sort(tasks)
	for _, task := range slices.Compact(tasks) {
		records := n.records.view.Records(task)
		since, noted := n.pruning.absentSince[task]
		switch {
		case n.goals.byTask[task] != nil || !slices.ContainsFunc(records, (*crdt.Record).Durable):
			n.noteAbsence(task, never)
		case !noted:
			n.noteAbsence(task, n.now)
		case since.Add(retention) <= n.now:
			for _, record := range records {
				if n.pruned(record) {
					n.drop(record)
				}
			}
			delete(n.goals.merged, task)
		}
	}
}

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

// pruned reports whether a record is old and about no goal of ours. Refusing
// these keeps a peer that has not yet pruned from bringing them back.
func (n *Node) pruned(record *crdt.Record) bool {
	if !n.goals.read || !record.Durable() || record.Time.Add(retention) > n.now {
		return false
	}
	tasks := record.Tasks()
	return len(tasks) == 1 && n.goals.byTask[tasks[0]] == nil
}
