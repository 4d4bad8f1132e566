// Package records is the node's copy of the mesh's records. It decides which to keep
// and which to share, saves our verdicts on offers, and says which blobs stay on disk.
package records

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/goals"
	"github.com/qedmesh/qedmesh/node/step"
	"github.com/qedmesh/qedmesh/node/trust"
)

// OwnKeys are all the keys that a node has, or may have, signed with.
type OwnKeys []crdt.Key

// Wrote reports whether a record is the node's own.
func (k OwnKeys) Wrote(record *crdt.Record) bool { return slices.Contains(k, record.Author) }

// Store holds the records. Whatever changes it marks the goals concerned as stale, and adds to the step's write.
type Store struct {
	env     *step.Env
	goals   *goals.Table
	anchors *trust.Anchors
	own     OwnKeys

	Shared   *crdt.Set
	Withheld *crdt.Set  // outdated, or about goals that the mesh must not hear of
	View     *crdt.View // of both
	Authors  Authors

	progress    map[crdt.Hash]*Progress // one for every offer
	drafts      map[crdt.Hash]crdt.Hash // by record: the digest of the broken proof that it was made from
	blobs       blobs
	absentSince map[crdt.Task]crdt.Time // of tasks that have records and no goal
	nextPrune   crdt.Time
}

// New returns a store of what was saved. No flood may evict the records of the known keys.
func New(env *step.Env, table *goals.Table, anchors *trust.Anchors, quota Quota, own OwnKeys, known []crdt.Key, saved crdt.Snapshot) *Store {
	s := &Store{
		env: env, goals: table, anchors: anchors, own: own, Shared: crdt.NewSet(), Withheld: crdt.NewSet(), View: crdt.NewView(),
		Authors:  Authors{quota: quota, accounts: map[crdt.Key]*account{}},
		progress: map[crdt.Hash]*Progress{}, blobs: blobs{pins: map[crdt.Hash]int{}}, absentSince: map[crdt.Task]crdt.Time{},
		drafts: map[crdt.Hash]crdt.Hash{},
	}
	s.Authors.Trust(append(known, env.Key)...)
	for _, draft := range saved.Drafts {
		s.drafts[draft.Record] = draft.Digest
	}
	for _, absence := range saved.Absences {
		s.absentSince[absence.Task] = absence.Since
	}
	for _, record := range saved.Records {
		if s.transient(record) { // an earlier version saved it
			env.Out.Write.Drop = append(env.Out.Write.Drop, record.ID)
		} else {
			s.insert(s.Shared, record)
		}
	}
	for _, record := range saved.Withheld {
		added := s.insert(s.Withheld, record)
		if added && s.mayShareUnread(record) {
			s.Share(record)
		}
	}
	for _, verdict := range saved.Verdicts {
		if s.progress[verdict.Candidate] != nil && verdict.Finding != crdt.Unchecked {
			s.applyVerdict(s.Get(verdict.Candidate), verdict)
		}
	}
	for _, record := range slices.Concat(saved.Records, saved.Withheld) {
		if offer, ok := goals.AsOffer(record); ok && record.Author != env.Key && !s.Progress(record.ID).Verdict.First {
			s.blobs.cache = append(s.blobs.cache, cached{offer, leastCached})
		}
	}
	return s
}

// Get returns a record, shared or withheld, or nil.
func (s *Store) Get(id crdt.Hash) *crdt.Record {
	return cmp.Or(s.Shared.Get(id), s.Withheld.Get(id))
}

// Add keeps a record among the shared ones, and returns whether it is new there.
func (s *Store) Add(record *crdt.Record) bool {
	added := s.insert(s.Shared, record)
	if added && !s.transient(record) {
		s.env.Out.Write.Records = append(s.env.Out.Write.Records, record)
	}
	return added
}

// Spread keeps a record and gossips it.
func (s *Store) Spread(record *crdt.Record) {
	added := s.Add(record)
	if added {
		s.env.Gossip(record)
	}
}

// Publish signs a record of our own and spreads it.
func (s *Store) Publish(body crdt.Body, expires crdt.Time) *crdt.Record {
	record := s.env.Signer.Sign(s.env.Now, expires, body)
	s.Spread(record)
	return record
}

func (s *Store) insert(set *crdt.Set, record *crdt.Record) bool {
	if !set.Add(record) {
		return false
	}
	s.Authors.charge(record)
	if offer, ok := goals.AsOffer(record); ok {
		s.progress[offer.ID] = &Progress{}
		s.Pin(offer)
	}
	s.goals.Touch(s.View.Add(record))
	return true
}

// drop removes records before their time.
func (s *Store) drop(records ...*crdt.Record) {
	if len(records) > 1 {
		s.Authors.unlist(records)
	}
	for _, record := range records {
		if s.Shared.Remove(record.ID) != nil || s.Withheld.Remove(record.ID) != nil {
			s.removed(record)
		}
	}
}

// removed undoes the rest of insert, for a record that has left its set.
func (s *Store) removed(record *crdt.Record) {
	s.Authors.refund(record)
	delete(s.drafts, record.ID)
	if offer, ok := goals.AsOffer(record); ok {
		s.unpin(offer)
		delete(s.progress, offer.ID)
		if whole, isPart := offer.Body.Subject.Task.Whole(); isPart { // it may have voided a sketch
			s.goals.MarkStale(s.goals.ByTask[whole])
		}
	}
	s.goals.Touch(s.View.Remove(record))
	retained := s.anchors.Retain(record)
	if !retained && !s.transient(record) {
		s.env.Out.Write.Drop = append(s.env.Out.Write.Drop, record.ID)
	}
}

// transient reports whether a record is kept in memory only. A peer's claim is not worth
// two writes: it is advice that soon lapses, and a node that restarts is sent it again.
func (s *Store) transient(record *crdt.Record) bool {
	return record.Kind == crdt.KindClaim && record.Author != s.env.Key
}

// Expire drops what has lapsed. It asks for no wake, since a goal that waits on a record is reviewed at its expiry.
func (s *Store) Expire() {
	for _, record := range slices.Concat(s.Shared.Expire(s.env.Now), s.Withheld.Expire(s.env.Now)) {
		s.removed(record)
	}
}

// FinishWrite leaves in the step's write only what is still true at its end: a record
// may have come, gone and come again, and a blob may have been pinned again.
func (s *Store) FinishWrite() {
	write := &s.env.Out.Write
	for _, blob := range s.blobs.unpinned {
		if s.blobs.pins[blob] == 0 {
			write.DropBlobs = append(write.DropBlobs, blob)
		}
	}
	s.blobs.unpinned = nil
	write.Withheld = slices.DeleteFunc(write.Withheld, func(r *crdt.Record) bool { return s.Withheld.Get(r.ID) == nil })
	if len(write.Drop) > 0 {
		write.Records = slices.DeleteFunc(write.Records, func(r *crdt.Record) bool { return s.Get(r.ID) == nil })
		write.Drop = slices.DeleteFunc(write.Drop, func(id crdt.Hash) bool { return s.Get(id) != nil })
	}
}

// Rewrite saves everything again after the disk was repaired. Offers whose blobs are
// missing no longer count, so that they are fetched or found again.
func (s *Store) Rewrite(missingBlobs []crdt.Hash) {
	write := &s.env.Out.Write
	write.Records = append(write.Records, slices.DeleteFunc(slices.Collect(s.Shared.All()), s.transient)...)
	write.Withheld = slices.AppendSeq(write.Withheld, s.Withheld.All())
	for _, id := range slices.SortedFunc(maps.Keys(s.drafts), crdt.Hash.Compare) {
		write.Drafts = append(write.Drafts, crdt.Draft{Record: id, Digest: s.drafts[id]})
	}
	missing := make(map[crdt.Hash]bool, len(missingBlobs))
	for _, blob := range missingBlobs {
		missing[blob] = true
	}
	for _, id := range slices.SortedFunc(maps.Keys(s.progress), crdt.Hash.Compare) {
		offer, _ := goals.AsOffer(s.Get(id))
		if p := s.progress[id]; p.Fetched && (missing[offer.Body.Source] || missing[offer.Body.Certificate]) {
			p.Fetched, p.Verdict.Finding = false, crdt.Unchecked
			s.goals.Touch(offer.Tasks())
		} else if p.Verdict.Finding != crdt.Unchecked {
			write.Verdicts = append(write.Verdicts, p.Verdict)
		}
	}
}

// ResetTimers ends every offer's backoff and makes pruning due, after the clock was set back.
func (s *Store) ResetTimers() {
	s.nextPrune = s.env.Now
	for _, p := range s.progress {
		p.Backoff.Until = step.Never
	}
}
