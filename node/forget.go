package node

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Forget drops the records of tasks that are no longer in the pool, as the user asked.
type Forget struct{ Tasks []crdt.Task }

func (e Forget) apply(n *Node) {
	var dropped []*crdt.Record
	for _, task := range e.Tasks {
		if !n.inPool(task) {
			dropped = append(dropped, slices.DeleteFunc(n.records.view.Records(task), func(record *crdt.Record) bool { return !record.Durable() })...)
		}
	}
	n.quota.strike(dropped)
	for _, record := range dropped {
		n.drop(record)
	}
}

// Leftovers returns the tasks that have left the pool, and of which the node
// keeps results of its own until the user removes them.
func (n *Node) Leftovers() []crdt.Task {
	return slices.DeleteFunc(n.records.view.Tasks(), func(task crdt.Task) bool {
		return n.inPool(task) || !slices.ContainsFunc(n.records.view.Records(task), n.keptForUser)
	})
}

// keptForUser reports whether a record is a proof, refutation or sketch of our own, of a goal that upstream has not settled.
func (n *Node) keptForUser(record *crdt.Record) bool {
	offer, isOffer := record.Offer()
	if !isOffer || !n.config.wrote(record) {
		return false
	}
	for task, more := offer.Subject.Task, true; more; task, more = task.Whole() {
		if n.goals.merged[task] {
			return false
		}
	}
	return true
}
