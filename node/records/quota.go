package records

import (
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// Quota bounds the records that peers can make a node keep, in bytes.
type Quota struct {
	Author    int // from one key that has proved something here
	Strangers int // from all keys that have proved nothing here; the oldest make room
	Total     int
}

// crowd bounds the records of one kind on one task, from one author or from
// all strangers together, since every review of a goal reads them all.
const crowd = 64

type account struct {
	bytes              int
	known              bool
	accepted, rejected int    // offers, by our own checks
	name               string // that it last went by
}

// Authors is what each author has stored here, and how its offers have fared.
type Authors struct {
	quota            Quota
	accounts         map[crdt.Key]*account
	total, strangers int            // bytes
	evictable        []*crdt.Record // strangers' records, oldest first
}

func (a *Authors) get(author crdt.Key) account {
	if found := a.accounts[author]; found != nil {
		return *found
	}
	return account{}
}

func (a *Authors) open(author crdt.Key) *account {
	if a.accounts[author] == nil {
		a.accounts[author] = &account{}
	}
	return a.accounts[author]
}

// Known reports whether an author is trusted, or was the first to prove some goal here. Any other is a stranger.
func (a *Authors) Known(author crdt.Key) bool { return a.get(author).known }

// Suspect reports whether an author has yet to show that most of its offers are sound.
func (a *Authors) Suspect(author crdt.Key) bool {
	account := a.get(author)
	return !account.known || account.rejected > account.accepted
}

// FailureRate estimates the chance that an author's next offer is rejected.
func (a *Authors) FailureRate(author crdt.Key) float64 {
	account := a.get(author)
	return float64(account.rejected+1) / float64(account.accepted+account.rejected+2)
}

// Name returns what an author last called itself, if it has records here.
func (a *Authors) Name(author crdt.Key) string { return a.get(author).name }

// SetName remembers the name of an author who has left the roster.
func (a *Authors) SetName(author crdt.Key, name string) {
	if account := a.accounts[author]; account != nil {
		account.name = name
	}
}

// Trust makes authors known, which keeps their records from being evicted.
func (a *Authors) Trust(authors ...crdt.Key) {
	for _, author := range authors {
		account := a.open(author)
		if !account.known {
			account.known = true
			a.strangers -= account.bytes
			a.evictable = slices.DeleteFunc(a.evictable, func(record *crdt.Record) bool { return record.Author == author })
		}
	}
}

func (a *Authors) charge(record *crdt.Record) {
	account, size := a.open(record.Author), len(record.Bytes())
	account.bytes += size
	a.total += size
	if offer, ok := record.Offer(); ok && account.name == "" {
		account.name = offer.Agent
	}
	if !account.known {
		a.strangers += size
		at, _ := slices.BinarySearchFunc(a.evictable, record, (*crdt.Record).Compare)
		a.evictable = slices.Insert(a.evictable, at, record)
	}
}

func (a *Authors) refund(record *crdt.Record) {
	account, size := a.accounts[record.Author], len(record.Bytes())
	account.bytes -= size
	a.total -= size
	if !account.known {
		a.strangers -= size
		if at, found := slices.BinarySearchFunc(a.evictable, record, (*crdt.Record).Compare); found {
			a.evictable = slices.Delete(a.evictable, at, at+1)
		}
		if account.bytes == 0 {
			delete(a.accounts, record.Author)
		}
	}
}

// unlist takes records that are about to be refunded off the evictable, in one pass and not one each.
func (a *Authors) unlist(records []*crdt.Record) {
	going := make(map[*crdt.Record]bool, len(records))
	for _, record := range records {
		going[record] = true
	}
	a.evictable = slices.DeleteFunc(a.evictable, func(record *crdt.Record) bool { return going[record] })
}

// MakeRoom evicts what it must for a peer's record, and returns whether that may be kept.
// The newest records stay. Every node draws that line in the same place, so they stop
// sending each other what they have dropped, and a flood that has ended locks nobody out.
func (s *Store) MakeRoom(record *crdt.Record, connected func(crdt.Key) bool) bool {
	a, limit, size := &s.Authors, s.Authors.quota, len(record.Bytes())
	known := a.Known(record.Author)
	// These are only advice, and far outnumber proofs. They must leave room for those.
	if known && slices.Contains([]crdt.Kind{crdt.KindFailure, crdt.KindPass, crdt.KindDeepAttempt, crdt.KindHints}, record.Kind) {
		limit.Author /= 2
		if a.total-a.strangers+size > limit.Total/2 {
			return false
		}
	}
	if known && a.accounts[record.Author].bytes+size > limit.Author {
		return false
	}
	// An anchor's grant tells of the leases on many tasks, so a crowd on one must not keep it out.
	exempt := record.Kind == crdt.KindGrant && s.anchors.Has(record.Author)
	for _, task := range record.Tasks() {
		if s.View.Count(task) >= crowd && !exempt && !s.thinCrowd(task, record, connected) {
			return false
		}
	}
	for a.total+size > limit.Total || !known && a.strangers+size > limit.Strangers {
		if len(a.evictable) == 0 || !known && record.Compare(a.evictable[0]) < 0 {
			return false
		}
		s.drop(a.evictable[0])
	}
	return true
}

// thinCrowd makes room for a record among those like it on a task, and returns
// whether it could. A connected peer is no part of the strangers' crowd, so
// that a newcomer's first proof gets a hearing in a flood.
func (s *Store) thinCrowd(task crdt.Task, record *crdt.Record, connected func(crdt.Key) bool) bool {
	apart := func(author crdt.Key) bool { return s.Authors.Known(author) || connected(author) }
	alone, g := apart(record.Author), s.goals.ByTask[task]
	like := slices.DeleteFunc(s.View.Records(task), func(other *crdt.Record) bool {
		return other.Kind != record.Kind || g.ReliesOn(other) ||
			other.Author != record.Author && (alone || apart(other.Author))
	})
	if len(like) < crowd {
		return true
	}
	if record.Compare(like[0]) < 0 {
		return false
	}
	s.drop(like[0])
	return true
}
