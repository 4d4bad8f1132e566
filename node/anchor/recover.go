package anchor

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// recover stops admissions, renewals and receipts until every agent that holds
// a forgotten lease has stopped by its own clock. A person's lease is too long
// to wait out, so it is relearned from the mesh meanwhile.
func (l *Ledger) recover(why string) {
	if l.head.RecoverUntil != 0 {
		return
	}
	l.head.LostAt = l.now
	l.head.RecoverUntil = l.now.Add(max(l.head.LongestTTL, l.rules.Agent.Liveness))
	l.record(Event{Type: Recovery, Owner: l.config.Key, Reason: why})
}

// checkRecovery ends the wait, but not while records remain to be learned from.
func (l *Ledger) checkRecovery(heardAll bool) {
	if l.head.RecoverUntil != 0 && l.head.RecoverUntil <= l.now && heardAll {
		// A clock that is behind would not pass the epochs that were lost. The time waited does.
		l.head.Epoch = max(l.head.Epoch, l.run.terms[0]+crdt.Epoch(l.now-l.run.began)<<counterBits)
		l.openTerm()
		l.head.RecoverUntil, l.head.Recovered = 0, l.head.Epoch
		l.record(Event{Type: Recovery, Owner: l.config.Key, Reason: "the wait is over"})
	}
}

func (l *Ledger) checkRecovered() *Answer {
	if l.head.RecoverUntil == 0 {
		return nil
	}
	refusal := refuse(Recovering, "the anchor may have lost some of its ledger, and waits until %v for old leases to run out", l.instant(l.head.RecoverUntil))
	refusal.Retry = max(time.Second, l.head.RecoverUntil.Sub(l.now))
	return refusal
}

// checkKnown puts off a caller who knows of a lease that the ledger has lost.
// Their node is connected, so its record of that lease is on its way.
func (l *Ledger) checkKnown(t task, call *Call) *Answer {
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
		l.inherit(record.Author)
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
	// A slot is granted only when it is free, so a higher epoch there ends a lower one.
	for _, other := range l.history(name).Attempts {
		if other.Slot == a.Slot && other.Epoch < a.Epoch && occupies(&other) {
			l.end(&other, Relearned, "was succeeded in its slot")
		}
		if other.Slot == a.Slot && other.Epoch > a.Epoch {
			lease.State = crdt.LeaseEnded
		}
	}
	switch {
	case lease.State == crdt.LeaseEnded:
		l.end(a, Relearned, "ended before the anchor lost its memory")
	case lease.State == crdt.LeaseRevoked || lease.Profile == crdt.Agent:
		l.revoke(a, Relearned, "the anchor lost its memory")
	default:
		l.note(a, Relearned, "")
	}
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
