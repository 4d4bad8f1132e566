package outbox

import (
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	// maxCommits is how many of a branch's commits are remembered as ours.
	maxCommits = 16
	// ciPolls is how many polls CI may take to start before its absence is reported.
	ciPolls = 15
)

// Answer takes the result of the call that is out. Step must follow it.
func (o *Outbox) Answer(now crdt.Time, result Result) {
	call := o.call
	o.call, o.now, o.changed = nil, now, true
	if call.Kind == Create || call.Kind == Edit || call.Kind == Close {
		o.wroteAt = now
	}
	if result.Failure != nil {
		o.failed(call, *result.Failure)
		return
	}
	if call.Kind == Look {
		o.looked(call, result.View)
		return
	}
	if call.Kind == Build {
		o.built(call, result.Built)
		return
	}
	o.succeeded(call)
	e := o.find(call.Entry.Branch)
	o.unsaved = true
	switch call.Kind {
	case Push:
		e.Pushed, e.PushedAt, e.CI = true, now, ""
		delete(o.inspects, e.Branch)
		if e.Phase == Opened {
			e.Problem = ""
			o.report(Rebased, e, e.name())
		}
	case Create:
		o.opened(e, result.Created)
		o.view = nil
	case Edit:
		e.Outdated = false
	case Close:
		o.setPhase(e, Finished)
		o.report(Withdrawn, e, e.name()+": "+e.Closing)
		o.view = nil
	case Delete:
		o.entries = slices.DeleteFunc(o.entries, func(other *Entry) bool { return other == e })
		delete(o.inspects, e.Branch)
		delete(o.retries, branchTopic(e.Branch))
	case Inspect:
		o.inspected(e, result.Inspection)
	}
}

func (o *Outbox) looked(call *Call, view View) {
	if o.retries[everything].count > patientRetries || o.limited > o.lookedAt {
		o.heldAt = o.now // an outage has ended, perhaps for every node at once
	}
	o.forgetRetries()
	o.denied = o.denied && o.anyDenied() // looks may work while every write is refused
	o.reconcile(view)
	o.view.countedRuns = call.CountRuns
	o.lookedAt, o.fresh = o.calledAt, o.now.Sub(o.calledAt) <= maxLook
}

func (o *Outbox) built(call *Call, built Built) {
	var filled []Proof
	for _, proof := range call.Proofs {
		task := proof.Goal.Task
		if slices.Contains(built.Filled, task) {
			filled = append(filled, proof)
			delete(o.misfits, task)
		} else {
			o.misfits[task] = misfit{proof.Candidate, built.Base, built.LeftOut[task]}
		}
	}
	if built.Base != o.view.Head {
		o.view = nil
	}
	e := o.find(call.Entry.Branch)
	if len(filled) == 0 {
		// On a busy upstream every new head would otherwise cost a build.
		o.backOff(call.topic(), retry{})
		if e != nil && e.Phase == Opened {
			o.flag(e, "no longer builds on upstream's head: "+built.LeftOut[call.Proofs[0].Goal.Task])
		} else if e != nil {
			o.setPhase(e, Finished)
		}
		return
	}
	o.succeeded(call)
	if e == nil {
		e = &Entry{Branch: built.Branch, Phase: Pending}
		o.entries = append(o.entries, e)
	}
	if e.CI == Red {
		e.Refreshes++
	}
	e.Outdated = e.Phase == Opened && !o.config.BranchesOnly && (e.Outdated || e.Title != built.Title || e.Body != built.Body)
	e.Proofs, e.Title, e.Body, e.Base = filled, built.Title, built.Body, built.Base
	e.Commits = slices.Concat(e.Commits[max(0, len(e.Commits)+1-maxCommits):], []string{built.Commit})
	e.Pushed, e.CI, o.unsaved = false, "", true
	if o.view != nil {
		delete(o.view.Drift, e.Branch)
	}
}

// inspected never doubts the proof, which our own judge accepted: red or absent
// CI leads to a refresh or a report.
func (o *Outbox) inspected(e *Entry, inspection Inspection) {
	const maxDoublings = 5
	e.CI, e.Reviewed = inspection.CI, inspection.Reviewed
	count := o.inspects[e.Branch].count
	o.inspects[e.Branch] = retry{count: count + 1, at: o.now.Add(o.config.Poll << min(count, maxDoublings))}
	switch {
	case e.CI == Red:
		o.flag(e, fmt.Sprintf("fails the check %q, though it builds here: see %s", inspection.Failed, e.URL))
	case e.CI == "":
		o.flag(e, "has checks that the token may not read, so a red one goes unseen: see "+e.URL)
	case e.CI == Absent && o.now >= e.PushedAt.Add(ciPolls*o.config.Poll):
		o.flag(e, "has had no CI run: if upstream has CI, a maintainer may have to approve a newcomer's first run")
	case e.CI == Green && o.view.Drift[e.Branch] != Conflicting:
		e.Problem = ""
	}
}

func (o *Outbox) failed(call *Call, failure Failure) {
	// The call may have taken effect, so nothing is done again before a look.
	o.view = nil
	if o.retries[call.topic()].message != failure.Message {
		o.warn(failure.Message)
	}
	o.backOff(call.topic(), retry{message: failure.Message, denied: failure.Denied})
	o.denied = o.denied || failure.Denied
	if failure.Limited != 0 {
		// Nodes that share an account must not all come back in the same instant.
		o.limited, o.unsaved = failure.Limited.Add(o.within(min(time.Second, o.config.Poll))), true
	}
}
