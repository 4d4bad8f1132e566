package node

import (
	"math"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

type recordTable struct {
	shared   *crdt.Set
	withheld *crdt.Set  // outdated, or about goals that the mesh must not hear of
	view     *crdt.View // of both
}

func newRecordTable() recordTable {
	return recordTable{shared: crdt.NewSet(), withheld: crdt.NewSet(), view: crdt.NewView()}
}

func (t *recordTable) get(id crdt.Hash) *crdt.Record {
	if record := t.shared.Get(id); record != nil {
		return record
	}
	return t.withheld.Get(id)
}

// Record returns a record that the node holds, shared or withheld, or nil.
func (n *Node) Record(id crdt.Hash) *crdt.Record { return n.records.get(id) }

func (n *Node) restore(saved crdt.Snapshot) {
	for _, record := range saved.Records {
		if n.passing(record) { // an earlier version saved it
			n.out.Write.Drop = append(n.out.Write.Drop, record.ID)
		} else {
			n.keep(n.records.shared, record)
		}
	}
	for _, record := range saved.Withheld {
		if n.keep(n.records.withheld, record) && n.mayShareUnread(record) {
			n.share(record)
		}
	}
	for _, verdict := range saved.Verdicts {
		if n.trials.byID[verdict.Candidate] != nil && verdict.Finding != crdt.Unchecked {
			n.remember(n.records.get(verdict.Candidate), verdict)
		}
	}
	for _, record := range slices.Concat(saved.Records, saved.Withheld) {
		if offer, ok := asOffer(record); ok && record.Author != n.self.key && !n.trials.byID[record.ID].verdict.First {
			n.loans.open = append(n.loans.open, loan{offer, leastLoan})
		}
	}
}

// publish signs a record of our own, saves it and gossips it.
func (n *Node) publish(body crdt.Body, expires crdt.Time) *crdt.Record {
	record := n.config.Signer.Sign(n.now, expires, body)
	Signed{record}.apply(n)
	return record
}

// Signed has the node save and gossip a record that its driver has signed, as with a founder's key.
type Signed struct{ Record *crdt.Record }

func (e Signed) apply(n *Node) {
	if n.keep(n.records.shared, e.Record) {
		n.out.Write.Records = append(n.out.Write.Records, e.Record)
		n.gossip(e.Record)
	}
}

func (n *Node) gossip(record *crdt.Record) {
	if n.config.Mesh != Alone {
		n.out.Publish = append(n.out.Publish, record)
	}
}

func (e Announce) apply(n *Node) { n.publish(e.Body, e.Expires) }

func (e Heard) apply(n *Node) { n.hear(e.Records) }

// hear takes in peers' records, and returns how many were new, and how many it had no room for.
func (n *Node) hear(records []*crdt.Record) (news, refused int) {
	for _, record := range records {
		if record.Expired(n.now) || record.Time > n.now.Add(crdt.MaxSkew) {
			continue
		}
		n.noticeTwin(record)
		switch heartbeat, isHeartbeat := record.Body.(crdt.Heartbeat); {
		case isHeartbeat:
			n.hearHeartbeat(crdt.Entry[crdt.Heartbeat]{Record: record, Body: heartbeat})
		case n.outdated(record):
		case n.records.get(record.ID) != nil:
			n.share(n.records.get(record.ID)) // the mesh has it already
		case n.makeRoom(record):
			n.keep(n.records.shared, record)
			if news++; !n.passing(record) {
				n.out.Write.Records = append(n.out.Write.Records, record)
			}
		default:
			refused++
		}
	}
	return news, refused
}

// keep adds a record to a set, and to all that is folded from the records.
func (n *Node) keep(set *crdt.Set, record *crdt.Record) bool {
	if !set.Add(record) {
		return false
	}
	n.quota.charge(record)
	if offer, ok := asOffer(record); ok {
		n.openTrial(offer)
	}
	// Our own claim may be from before a restore, or from a thief who would use up our epochs.
	if claim, ok := record.Body.(crdt.Claim); ok && record.Author == n.self.key && claim.Epoch < math.MaxInt64 {
		n.claims.epoch = max(n.claims.epoch, claim.Epoch)
	}
	n.noteLeaseRecord(record)
	n.touch(n.records.view.Add(record))
	return true
}

// drop removes a record before its time.
func (n *Node) drop(record *crdt.Record) {
	if n.records.shared.Remove(record.ID) != nil || n.records.withheld.Remove(record.ID) != nil {
		n.unfold(record)
	}
}

// unfold undoes keep, for a record that has left its set.
func (n *Node) unfold(record *crdt.Record) {
	n.quota.refund(record)
	if offer, ok := asOffer(record); ok {
		n.closeTrial(offer)
		if whole, isPart := offer.Body.Subject.Task.Whole(); isPart { // it may have voided a sketch
			n.markStale(n.goals.byTask[whole])
		}
	}
	n.touch(n.records.view.Remove(record))
	retained := n.leases.trust.retainCharter(record)
	if !retained && !n.passing(record) {
		n.out.Write.Drop = append(n.out.Write.Drop, record.ID)
	}
}

// passing reports whether a record is kept in memory only. A peer's claim is not worth
// two writes: it is advice that soon lapses, and a node that restarts is sent it again.
func (n *Node) passing(record *crdt.Record) bool {
	return record.Kind == crdt.KindClaim && record.Author != n.self.key
}

func (n *Node) touch(tasks []crdt.Task) {
	n.trials.credits.changes.note(tasks...)
	for _, task := range tasks {
		n.markStale(n.goals.byTask[task])
	}
}

// expireRecords drops what has lapsed. Holds that rest on a record ask for a
// review at its expiry, so this rule needs no wake of its own.
func (n *Node) expireRecords() {
	for _, record := range slices.Concat(n.records.shared.Expire(n.now), n.records.withheld.Expire(n.now)) {
		n.unfold(record)
	}
}

// settleWrite leaves in the step's write only what still holds at its end: a
// record may have come, gone and come again.
func (n *Node) settleWrite() {
	write, records := &n.out.Write, &n.records
	write.Withheld = slices.DeleteFunc(write.Withheld, func(r *crdt.Record) bool { return records.withheld.Get(r.ID) == nil })
	if len(write.Drop) > 0 {
		write.Records = slices.DeleteFunc(write.Records, func(r *crdt.Record) bool { return records.get(r.ID) == nil })
		write.Drop = slices.DeleteFunc(write.Drop, func(id crdt.Hash) bool { return records.get(id) != nil })
	}
}
