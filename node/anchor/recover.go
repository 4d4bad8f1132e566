package anchor

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// recover stops admissions, renewals and receipts until every agent that holds
// a forgotten lease has stopped by its own clock. Admissions wait on, until a
// person's would be over too: the mesh tells of some, but never that it has told of all.
func (l *Ledger) recover(why string) {
	if l.head.RecoverUntil != 0 {
		return
	}
	l.head.LostAt = l.now
	l.head.RecoverUntil = l.now.Add(max(l.head.LongestTTL, l.rules.Agent.Liveness))
	l.head.ClosedUntil = max(l.head.RecoverUntil, l.now.Add(max(l.head.LongestLease, l.rules.Person.Deadline)))
	l.record(Event{Type: Recovery, Owner: l.config.Key, Reason: why})
}

// checkRecovery ends each wait in its time, but not while records remain to be learned from.
func (l *Ledger) checkRecovery(heardAll bool) {
	if l.head.RecoverUntil != 0 && l.head.RecoverUntil <= l.now && heardAll {
		// A clock that is behind would not pass the epochs that were lost. The time waited does.
		l.head.Epoch = max(l.head.Epoch, l.run.terms[0]+crdt.Epoch(l.now-l.run.began)<<counterBits)
		l.openTerm()
		l.head.RecoverUntil, l.head.Recovered = 0, l.head.Epoch
		l.record(Event{Type: Recovery, Owner: l.config.Key, Reason: "the wait for agents is over"})
	}
	if l.head.RecoverUntil == 0 && l.head.ClosedUntil != 0 && l.head.ClosedUntil <= l.now {
		l.open(Event{Owner: l.config.Key, Reason: "the wait for people is over"})
	}
}

// closed reports whether a lease that the ledger has forgotten may still be in force.
func (l *Ledger) closed() bool { return l.head.RecoverUntil != 0 || l.head.ClosedUntil != 0 }

// checkOpen refuses admissions while the ledger is closed.
func (l *Ledger) checkOpen() *Answer {
	if l.head.ClosedUntil == 0 {
		return l.checkRecovered()
	}
	refusal := refuse(Recovering, "the anchor may have lost some of its ledger, and grants no lease until %v, when any that it forgot has run out; "+
		"its operator can end the wait with `qedmesh anchor reopen`", l.instant(l.head.ClosedUntil))
	refusal.Retry = max(time.Second, l.head.ClosedUntil.Sub(l.now))
	return refusal
}

// checkRecovered refuses the use of a lease while an agent may be at work on a forgotten one.
func (l *Ledger) checkRecovered() *Answer {
	if l.head.RecoverUntil == 0 {
		return nil
	}
	refusal := refuse(Recovering, "the anchor may have lost some of its ledger, and waits until %v for agents' leases to run out; people's stay in force", l.instant(l.head.RecoverUntil))
	refusal.Retry = max(time.Second, l.head.RecoverUntil.Sub(l.now))
	return refusal
}

// reopen is an operator's word that the ledger has every lease that a person holds.
func (l *Ledger) reopen(call *Call) *Answer {
	if refusal := l.checkAdmin(call); refusal != nil {
		return refusal
	}
	if l.head.ClosedUntil != 0 {
		l.open(Event{Owner: call.From, Name: call.Owner, Reason: withNote("ended the wait for people", call.Note)})
	}
	if l.head.RecoverUntil != 0 {
		return &Answer{Reason: fmt.Sprintf("the anchor grants leases from %v, when agents' old ones have run out", l.instant(l.head.RecoverUntil))}
	}
	return &Answer{Reason: "the anchor grants leases"}
}

// open admits again. Its new charter has the nodes that were refused ask at once.
func (l *Ledger) open(event Event) {
	l.head.ClosedUntil, l.run.rules, event.Type = 0, nil, Recovery
	l.record(event)
}

// checkKnown puts off a caller who knows of a lease that the ledger has lost, or of
// a later run, as a twin's is. Their node is connected, so its record is on its way.
func (l *Ledger) checkKnown(t task, call *Call) *Answer {
	if call.Term > l.head.Epoch {
		return refuse(Relearning, "your node has heard of an anchor that started later than this one, on another ledger: try again shortly")
	}
	remembers := func(h *history) bool { return h.find(call.Known) != nil || call.Known <= h.Forgotten }
	if call.Known == 0 || slices.ContainsFunc(t.histories, remembers) {
		return nil
	}
	return refuse(Relearning, "the anchor has yet to relearn the lease on %s at epoch %d: try again shortly", call.Task, call.Known)
}

// learn compares a trusted anchor's record with the ledger. Records follow their
// writes, and a step commits only on the latest state of the store: so whatever
// the mesh knows and the ledger does not was lost, or comes from another store.
func (l *Ledger) learn(record *crdt.Record) {
	switch body := record.Body.(type) {
	case crdt.Charter:
		l.meet(record, body)
	case crdt.Grant:
		for _, lease := range body.Leases {
			l.relearn(lease)
		}
	case crdt.Receipt:
		l.relearnReceipt(record.Author, body)
	case crdt.Succession:
		l.inherit(record.Author, body.Successor)
	}
}

// forgot notes an epoch that this store has no memory of.
func (l *Ledger) forgot(epoch crdt.Epoch) {
	if epoch > l.head.Epoch {
		l.head.Epoch, l.step.writeHead = epoch, true
	}
	if epoch > l.head.Recovered {
		l.recover("the mesh knows of epochs that the store does not")
	}
}

func (l *Ledger) relearn(lease crdt.Lease) {
	name := lease.Subject.Task
	h := cmp.Or(l.history(name), &history{})
	a := h.find(lease.Epoch)
	if a == nil && lease.Epoch <= h.Forgotten || a != nil && a.state() >= lease.State {
		return
	}
	l.forgot(lease.Epoch)
	if a == nil {
		a = l.adopt(lease)
	}
	const displaced = "no longer has it: the anchor lost part of its ledger, and the slot was granted again"
	succeeded := false
	for _, other := range l.lookUp(name).attempts(func(other *attempt) bool { return other.Slot == a.Slot }) {
		if occupies(other) && l.succeeds(a, other) {
			l.end(other, Relearned, displaced)
		}
		succeeded = succeeded || l.succeeds(other, a)
	}
	a = l.history(name).find(a.Epoch)
	switch {
	case a.Phase == Ended: // by its clock, just now
	case lease.State == crdt.LeaseEnded:
		l.end(a, Relearned, "no longer has it: the anchor announced its end, and then lost the record of why")
	case succeeded:
		l.end(a, Relearned, displaced)
	case lease.State == crdt.LeaseRevoked || lease.Profile == crdt.Agent:
		l.revoke(a, Relearned, "the anchor lost its memory")
	default:
		l.note(a, Relearned, "")
	}
}

// succeeds reports whether one attempt took over another's slot, which is granted only
// when it is free. Under two names they may have held it side by side, before an alias
// joined them, unless a loss of memory lies between the grants.
func (l *Ledger) succeeds(later, earlier *attempt) bool {
	if later.Subject.Task == earlier.Subject.Task {
		return later.Epoch > earlier.Epoch
	}
	return earlier.Epoch <= l.head.Recovered && l.head.Recovered < later.Epoch
}

func (l *Ledger) adopt(lease crdt.Lease) *attempt {
	a := attempt{
		Subject: lease.Subject, Owner: lease.Owner, Name: lease.Name, Profile: lease.Profile,
		Slot: lease.Slot, Epoch: lease.Epoch, Phase: Active, TTL: lease.TTL,
		Acquired: l.now, Progressed: l.now, Deadline: lease.Deadline - l.read.Wall + l.now,
	}
	a.Expires = min(l.now.Add(a.TTL), a.Deadline)
	l.edit(a.Subject.Task, func(h *history) { h.Attempts, h.Spent = append(h.Attempts, a), h.Spent+1 })
	return &a
}

func (l *Ledger) relearnReceipt(signer crdt.Key, receipt crdt.Receipt) {
	h := cmp.Or(l.history(receipt.Task), &history{})
	a := h.find(receipt.Epoch)
	if a != nil && a.receipted() {
		return
	}
	l.forgot(receipt.Epoch)
	if a != nil {
		a = l.change(a, func(a *attempt) { a.Candidate, a.Submitted, a.Signer = &receipt.Candidate, l.now, &signer })
		l.end(a, Relearned, "submitted a result")
	}
}
