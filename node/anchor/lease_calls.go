package anchor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// useLease carries out a holder's renewal, release or submission.
func (l *Ledger) useLease(t task, call *Call) *Answer {
	a := t.meantBy(call)
	switch {
	case a == nil && l.closed():
		return refuse(Recovering, "the anchor has no record of a lease of yours on %s, and may have lost it: "+
			"if you have one, ask from the node that acquired it", call.Task)
	case a == nil && call.Epoch == 0:
		return refuse(Fenced, "%s has no lease on %s from this clone: if you took one, use the clone and the --owner that took it", call.Owner, call.Task)
	case a == nil:
		return refuse(Fenced, "%s has no lease at epoch %d", call.Task, call.Epoch)
	case !a.ownedBy(call):
		return refuse(Fenced, "epoch %d was granted to %s (key %s), not to you", a.Epoch, a.Name, a.Owner.Short())
	case call.Op == Release:
		return l.release(a, call)
	case call.Op == Submit && a.receipted() && *a.Candidate == *call.Candidate:
		return l.receipt(a)
	}
	if a.Phase.Writes() {
		if refusal := l.checkRecovered(); refusal != nil {
			return refusal
		}
		if why := l.superseded(a, call); why != "" {
			a = l.revoke(a, Revocation, why)
		} else if l.catalog.complete && l.catalog.remaining(a.Subject.Task) == nil {
			// Its file may only be broken for now, so the lease is left to its clocks.
			return l.about(a, UnknownGoal, fmt.Sprintf("the anchor's checkout has no hole in %s now: "+
				"release the lease if it is proved, or renew it once its file builds", a.Subject.Task.Declaration()))
		}
	}
	if call.Op == Submit {
		return l.submit(a, call)
	}
	return l.renew(a, call)
}

// meantBy returns the attempt that a holder's request names, or nil. Without an epoch,
// that is the owner's latest: of those that hold a slot, and on the very goal named, if any.
func (t task) meantBy(call *Call) *attempt {
	if call.Epoch != 0 {
		return t.latest(func(a *attempt) bool { return a.Epoch == call.Epoch })
	}
	return cmp.Or(
		t.latest(func(a *attempt) bool { return a.ownedBy(call) && occupies(a) && a.Subject.Task == call.Task }),
		t.latest(func(a *attempt) bool { return a.ownedBy(call) && occupies(a) }),
		t.latest(func(a *attempt) bool { return a.ownedBy(call) }))
}

// superseded says why the authority or the goal behind a lease is gone, if it is. A
// lease outlasts its hole while the declaration has others, but a result needs that hole.
func (l *Ledger) superseded(a *attempt, call *Call) string {
	goal := l.catalog.get(a.Subject.Task)
	isOpen := goal != nil && !goal.Merged
	switch {
	case !l.mayClaim(a.Owner):
		return "its key may no longer claim goals"
	case call.Binding != nil && *call.Binding != a.Subject.Binding, isOpen && goal.Binding != a.Subject.Binding:
		return "the goal's statement or toolchain changed"
	case isOpen:
		return ""
	case call.Op == Submit && (goal != nil || l.catalog.complete):
		return "the goal is no longer open"
	}
	if left := l.catalog.remaining(a.Subject.Task); left != nil && left.Merged && l.catalog.complete {
		return "the goal is no longer open"
	}
	return ""
}

func (l *Ledger) renew(a *attempt, call *Call) *Answer {
	progressed := call.Note != "" || a.Profile == crdt.Person || a.Phase == Offered
	switch {
	case !a.Phase.Writes():
		return l.fenced(a)
	case a.Latest == call.ID:
		return l.about(a, "", "renewed")
	case call.Generation != 0 && call.Generation != a.Generation:
		return l.about(a, Stale, fmt.Sprintf("the lease is at generation %d, not %d", a.Generation, call.Generation))
	case a.Phase == Stalled && !progressed:
		return l.about(a, Stale, "the attempt has stalled: renew it with a --note of its progress or its blocker")
	}
	a = l.change(a, func(a *attempt) {
		a.Phase, a.Latest, a.Progress = Active, call.ID, cmp.Or(call.Note, a.Progress)
		a.Generation++
		l.extend(a, call.TTL)
		if progressed {
			a.Progressed = l.now
		}
	})
	l.note(a, Renewed, call.Note)
	return l.about(a, "", "renewed")
}

func (l *Ledger) release(a *attempt, call *Call) *Answer {
	switch {
	case a.Phase != Ended:
		if call.Unused && a.Phase != Offered {
			l.edit(a.Subject.Task, func(h *history) { h.refund(a) })
		}
		a = l.end(l.change(a, func(a *attempt) { a.Released = true }), Released, withNote("released it", call.Note))
	case !a.Released && call.Unused && a.acknowledged() && a.Submitted == 0:
		// Its holder slept through the hard deadline. Nodes that were refused may now ask again.
		l.edit(a.Subject.Task, func(h *history) { h.refund(a) })
		a = l.change(a, func(a *attempt) { a.Released = true })
		l.note(a, Released, withNote("released it after its end", call.Note))
		l.announce(a)
	case !a.Released:
		return l.fenced(a)
	}
	return l.about(a, "", "released")
}

func (l *Ledger) submit(a *attempt, call *Call) *Answer {
	if a.Phase.Writes() {
		if l.catalog.get(a.Subject.Task) == nil {
			return notReady()
		}
		return l.accept(a, *call.Candidate, Submitted, "submitted a result")
	}
	refusal := l.fenced(a)
	if a.Candidate == nil && a.Submitted == 0 {
		// A result also confirms that the attempt has stopped.
		a = l.change(a, func(a *attempt) { a.Candidate, a.Submitted = call.Candidate, l.now })
		a = l.end(a, Late, "submitted a result too late")
	}
	return l.about(a, Fenced, refusal.Reason+"; the result is kept as late evidence")
}

// accept ends a with a receipt for candidate.
func (l *Ledger) accept(a *attempt, candidate crdt.Hash, event EventType, why string) *Answer {
	a = l.change(a, func(a *attempt) { a.Candidate, a.Submitted, a.Signer = &candidate, l.now, &l.config.Key })
	return l.receipt(l.end(a, event, why))
}

func (l *Ledger) receipt(a *attempt) *Answer {
	receipt := crdt.Receipt{Task: a.Subject.Task, Candidate: *a.Candidate, Epoch: a.Epoch}
	l.step.publish = append(l.step.publish, Announcement{Body: receipt})
	return l.about(a, "", a.Why)
}

func (l *Ledger) fenced(a *attempt) *Answer {
	if a.Phase == Revoked {
		return l.about(a, Fenced, fmt.Sprintf("the lease at epoch %d is lost, because %s: stop work and release it", a.Epoch, a.Why))
	}
	return l.about(a, Fenced, fmt.Sprintf("the lease at epoch %d is over: its holder %s", a.Epoch, a.Why))
}

func (l *Ledger) checkAdmin(call *Call) *Answer {
	if call.From == l.config.Key || slices.Contains(l.rules.Admins, call.From) {
		return nil
	}
	return refuse(Forbidden, "the key %s may not administer: run this on the anchor, or have it added to roles.admin in qedmesh.toml", call.From)
}

// resolve is an operator's word that attempts have stopped.
func (l *Ledger) resolve(t task, call *Call) *Answer {
	if refusal := l.checkAdmin(call); refusal != nil {
		return refusal
	}
	if slices.ContainsFunc(t.histories, func(h *history) bool { return h.Resolved == call.ID }) ||
		t.latest(func(a *attempt) bool { return a.Phase == Ended && a.Latest == call.ID }) != nil {
		return &Answer{Reason: "resolved"}
	}
	// A lease that is still good is ended only by its epoch, so never by a slip.
	chosen := t.attempts(func(a *attempt) bool {
		return occupies(a) && a.Epoch == call.Epoch || call.Epoch == 0 && a.Phase == Revoked
	})
	if len(chosen) == 0 && (!call.Reset || call.Epoch != 0) {
		return refuse(Fenced, "%s has no such lease to end: for one that has not run out, give its --epoch, which `qedmesh lease list` shows", call.Task)
	}
	for _, a := range chosen {
		l.end(l.change(a, func(a *attempt) { a.Latest = call.ID }), Resolved, withNote("was resolved by "+call.Owner, call.Note))
	}
	for _, h := range t.histories {
		l.edit(h.Task, func(h *history) {
			h.Resolved = call.ID
			if call.Reset {
				h.Spent, h.Hedged = 0, false
			}
		})
	}
	if last := t.latest(func(a *attempt) bool { return !occupies(a) }); call.Reset && last != nil {
		l.announce(last) // so that nodes that were refused ask again
	}
	if call.Reset {
		l.record(Event{Type: Resolved, Task: call.Task, Owner: call.From, Name: call.Owner, Reason: withNote("reset the lifetime attempts", call.Note)})
	}
	return &Answer{Reason: "resolved"}
}

func (l *Ledger) revoke(a *attempt, event EventType, why string) *attempt {
	if a.Phase == Offered {
		return l.end(a, event, "lost it, because "+why)
	}
	l.note(a, event, why)
	return l.change(a, func(a *attempt) { a.Phase, a.Why, a.Expires = Revoked, why, min(a.Expires, l.now) })
}

func (l *Ledger) end(a *attempt, event EventType, why string) *attempt {
	l.note(a, event, why)
	return l.change(a, func(a *attempt) { a.Phase, a.Why, a.Expires = Ended, why, min(a.Expires, l.now) })
}

func withNote(text, note string) string {
	if note == "" {
		return text
	}
	return text + ": " + note
}
