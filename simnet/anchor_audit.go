package simnet

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node"
	"github.com/qedmesh/qedmesh/node/anchor"
)

// leaseAudit holds the anchors and the nodes to the rules of strict goals. It
// watches what is committed and what really runs, and asks the ledger nothing.
type leaseAudit struct {
	leases    map[crdt.Epoch]crdt.Lease // every one ever granted, in its last state
	occupying []crdt.Epoch              // since memory was last lost
	highest   crdt.Epoch                // likewise
	// forgettable are people's leases from before that, which no grant may ignore until an operator says so.
	forgettable []crdt.Epoch
	receipts    map[crdt.Task]bool
	started     map[crdt.Task]int
	refusals    map[crdt.Task][]anchor.Refusal
}

// forget follows a loss of the ledger, after which only what really runs can be counted.
func (l *leaseAudit) forget() {
	for _, epoch := range l.occupying {
		if lease := l.leases[epoch]; lease.Profile == crdt.Person && lease.State != crdt.LeaseEnded {
			l.forgettable = append(l.forgettable, epoch)
		}
	}
	l.occupying, l.highest = nil, 0
}

// taskOf returns what a lease on a goal covers: its declaration, under all its names.
func (a *anchorage) taskOf(name crdt.Task) crdt.Task {
	return cmp.Or(a.policy.Aliases[name.Declaration()], name.Declaration())
}

func (a *anchorage) capOf(name crdt.Task) int {
	name = name.Declaration()
	slots := max(1, a.policy.Competitions[name], a.policy.Competitions[a.taskOf(name)])
	for alias, task := range a.policy.Aliases {
		if task == a.taskOf(name) {
			slots = max(slots, a.policy.Competitions[alias])
		}
	}
	if len(a.policy.Hedged) > 0 {
		slots++
	}
	return min(slots, anchor.MaxSlots)
}

// commit checks one step of a ledger, and reports whether it granted a lease.
func (l *leaseAudit) commit(w *world, d *desk, calls []anchor.Call, outcome anchor.Outcome) (granted bool) {
	// A twin may say what it likes of the leases that it knows, so long as it grants none.
	isTwin := d.store != anchors(w).desks[0].store
	for i, call := range calls {
		answer := outcome.Answers[i]
		if answer.Refusal != "" && !slices.Contains(l.refusals[call.Task], answer.Refusal) {
			l.refusals[call.Task] = append(l.refusals[call.Task], answer.Refusal)
			w.tell(d.m.name, "refuses to %s %s: %s", call.Op, call.Task, answer.Reason)
		}
		lease := l.leases[call.Epoch]
		writes := call.Op == anchor.Renew || call.Op == anchor.Submit && !l.receipts[lease.Subject.Task]
		if writes && !isTwin && answer.Refusal == "" && slices.Contains(l.occupying, call.Epoch) && (lease.State != crdt.LeaseActive || lease.Owner != call.From) {
			w.violate("stale-write", d.m, "it let %s %s %s at epoch %d, which was fenced", call.Owner, call.Op, call.Task, call.Epoch)
		}
	}
	for _, announcement := range outcome.Publish {
		switch body := announcement.Body.(type) {
		case crdt.Receipt:
			l.receipts[body.Task] = true
		case crdt.Grant:
			for _, lease := range body.Leases {
				if _, known := l.leases[lease.Epoch]; !known || !isTwin {
					granted = l.note(w, d, lease) || granted
				}
			}
		}
	}
	return granted
}

func (l *leaseAudit) note(w *world, d *desk, lease crdt.Lease) (granted bool) {
	earlier, known := l.leases[lease.Epoch]
	l.leases[lease.Epoch] = lease
	if known && (earlier.Subject != lease.Subject || earlier.Owner != lease.Owner) {
		w.violate("epochs", d.m, "it granted epoch %d twice", lease.Epoch)
	}
	if known {
		return false
	}
	a, task := anchors(w), lease.Subject.Task
	w.tell(d.m.name, "grants %s to %s at epoch %d", task, lease.Name, lease.Epoch)
	if lease.Epoch <= l.highest {
		w.violate("epochs", d.m, "it granted epoch %d after epoch %d", lease.Epoch, l.highest)
	}
	l.highest, l.occupying = lease.Epoch, append(l.occupying, lease.Epoch)
	occupants := 0
	lasting := slices.DeleteFunc(slices.Clone(l.forgettable), func(epoch crdt.Epoch) bool { return l.leases[epoch].Deadline <= d.m.clock() })
	for _, epoch := range slices.Concat(l.occupying, lasting) {
		if other := l.leases[epoch]; other.State != crdt.LeaseEnded && a.taskOf(other.Subject.Task) == a.taskOf(task) {
			occupants++
		}
	}
	if occupants > a.capOf(task) {
		w.violate("over-cap", d.m, "it admitted %d attempts at %s", occupants, task)
	}
	return true
}

// step checks that a node works on a strict goal only under its own lease and
// within the cap, and claims to have proved one only with a receipt.
func (l *leaseAudit) step(w *world, m *machine, effects *node.Effects) {
	a := anchors(w)
	strict := a.rules.StrictPatterns()
	for _, order := range effects.Start {
		task := order.Goal.Task
		if order.Kind != node.Attempt || !strict.Match(task) {
			continue
		}
		l.started[task.Declaration()]++
		if lease := l.leases[order.Epoch]; lease.Owner != m.key || lease.Subject != order.Goal {
			w.violate("unleased", m, "it started on %s with no lease", task)
		}
		if running := a.runningOn(w, task, m, effects.Cancel); running >= a.capOf(task) {
			w.violate("exclusive", m, "it started on %s, which has %d attempts running", task, running)
		}
	}
	for _, notice := range effects.Notices {
		if notice.Event == node.NoticeProved && strict.Match(notice.Goal) && !l.receipts[notice.Goal] {
			w.violate("stale-write", m, "it counts %s as proved with no receipt", notice.Goal)
		}
	}
}

func (a *anchorage) runningOn(w *world, task crdt.Task, stepping *machine, cancelled []node.JobID) (count int) {
	for _, m := range w.machines {
		for _, j := range m.jobs {
			if j.Kind == node.Attempt && j.running && !j.cancelled && a.taskOf(j.Goal.Task) == a.taskOf(task) &&
				(m != stepping || !slices.Contains(cancelled, j.ID)) {
				count++
			}
		}
	}
	return count
}
