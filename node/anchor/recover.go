package anchor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

const (
	charterRefresh = 24 * time.Hour
	charterLife    = crdt.MaxLife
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

func (l *Ledger) meet(record *crdt.Record, charter crdt.Charter) {
	// A copied store knows its original's term, so a rival's term may look like our own past.
	rival := charter.Term == l.run.term && record.Incarnation != l.config.Incarnation ||
		slices.ContainsFunc(charter.Seen, func(term crdt.Epoch) bool { return slices.Contains(l.run.terms, term) })
	if !rival && (charter.Term <= l.head.TermFloor || slices.Contains(l.head.Terms, charter.Term)) {
		return
	}
	// Two hosts with one key share their peers' attention, so an exchange of charters
	// may never finish. The older run needs none: the other began while it was running.
	began := crdt.Time(l.instant(l.run.began))
	rival = rival || charter.Term > l.run.terms[0] && began < record.Time && record.Time <= l.read.Wall
	if i, found := slices.BinarySearch(l.run.seen, charter.Term); !found {
		seen := slices.Insert(slices.Clone(l.run.seen), i, charter.Term)
		l.run.seen = seen[max(0, len(seen)-crdt.MaxSeenTerms):]
	}
	l.forgot(charter.Term)
	if rival {
		l.run.rival = fmt.Sprintf("another anchor (key %s) is running on a separate store, so both have stopped: "+
			"start only one of them again, or put both on one etcd cluster, each with its own key", record.Author.Short())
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

// inherit queues the receipts that a retired key signed, to sign them again, so
// that the key can be struck from qedmesh.toml without losing a result.
func (l *Ledger) inherit(retired crdt.Key) {
	if retired == l.config.Key {
		l.run.rival = "this anchor's key has been retired in favour of another: start the anchor that has the new key"
		return
	}
	l.run.retired = append(slices.Clone(l.run.retired), retired)
	l.run.resign = nil
	for _, name := range slices.AppendSeq(slices.Clone(l.step.edited), maps.Keys(l.histories)) {
		if h := l.history(name); h != nil && slices.ContainsFunc(h.Attempts, l.inherited) {
			l.run.resign = append(l.run.resign, name)
		}
	}
	slices.Sort(l.run.resign)
	l.run.resign = slices.Compact(l.run.resign)
}

func (l *Ledger) inherited(a attempt) bool {
	return a.receipted() && slices.Contains(l.run.retired, *a.Signer)
}

func (l *Ledger) resign() {
	for ; len(l.run.resign) > 0 && len(l.step.edited) < l.room; l.run.resign = l.run.resign[1:] {
		for _, a := range l.history(l.run.resign[0]).Attempts {
			if l.inherited(a) {
				l.receipt(l.change(&a, func(a *attempt) { a.Signer = &l.config.Key }))
			}
		}
	}
}

// charter tells the mesh of the run and its rules, when they change and when the last word grows old.
func (l *Ledger) charter() {
	last := l.run.charter
	if last.Term == l.run.term && l.run.rules == l.rules && slices.Equal(last.Seen, l.run.seen) && l.now < l.run.chartered.Add(charterRefresh) {
		return
	}
	l.run.charter = crdt.Charter{Term: l.run.term, Serial: last.Serial + 1, Strict: l.rules.strict.Sources(), Seen: l.run.seen}
	l.run.chartered, l.run.rules = l.now, l.rules
	l.step.publish = append(l.step.publish, Announcement{l.run.charter, charterLife})
}
