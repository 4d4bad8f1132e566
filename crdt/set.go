package crdt

import (
	"encoding/binary"
	"iter"
	"slices"
)

// Set is a node's records. Sets merge by union, so the order and the number of
// deliveries do not matter. A Set is not safe for concurrent use.
type Set struct {
	durable, expiring sortedRecords

	// Nearly every record is found by the first bytes of its id, which takes
	// less than half the memory of a map by whole ids. The rest are in collided.
	byPrefix map[uint64]*Record
	collided map[Hash]*Record
}

// NewSet returns an empty set.
func NewSet() *Set {
	return &Set{byPrefix: map[uint64]*Record{}, collided: map[Hash]*Record{}}
}

func prefixOf(id Hash) uint64 { return binary.BigEndian.Uint64(id[:]) }

func (s *Set) list(expiring bool) *sortedRecords {
	if expiring {
		return &s.expiring
	}
	return &s.durable
}

// Add reports whether the record is new to the set. A heartbeat is never added.
func (s *Set) Add(record *Record) bool {
	if record.Kind == KindHeartbeat || s.Get(record.ID) != nil {
		return false
	}
	if prefix := prefixOf(record.ID); s.byPrefix[prefix] == nil {
		s.byPrefix[prefix] = record
	} else {
		s.collided[record.ID] = record
	}
	s.list(!record.Durable()).insert(record)
	return true
}

// Get returns the record with this id, or nil.
func (s *Set) Get(id Hash) *Record {
	if record := s.byPrefix[prefixOf(id)]; record != nil && record.ID == id {
		return record
	}
	return s.collided[id]
}

// Remove takes out the record with this id and returns it, or nil.
func (s *Set) Remove(id Hash) *Record {
	record := s.Get(id)
	if record != nil {
		s.unindex(record)
		s.list(!record.Durable()).remove(record)
	}
	return record
}

func (s *Set) unindex(record *Record) {
	if prefix := prefixOf(record.ID); s.byPrefix[prefix] == record {
		delete(s.byPrefix, prefix)
	} else {
		delete(s.collided, record.ID)
	}
}

// Len returns the number of records.
func (s *Set) Len() int { return s.durable.len() + s.expiring.len() }

// All yields the durable records by time and then the others by expiry, with
// ties in order of id. The set must not change meanwhile.
func (s *Set) All() iter.Seq[*Record] {
	return func(yield func(*Record) bool) {
		for _, records := range [][]*Record{s.durable.records(), s.expiring.records()} {
			for _, record := range records {
				if !yield(record) {
					return
				}
			}
		}
	}
}

// Digest returns the SHA-256 of the durable records' ids, in order.
func (s *Set) Digest() Hash { return s.durable.digest(s.durable.records()) }

// Expire removes the records that have lapsed by now, and returns them.
func (s *Set) Expire(now Time) []*Record {
	records := s.expiring.records()
	count := 0
	for count < len(records) && records[count].Expired(now) {
		s.unindex(records[count])
		count++
	}
	if count == 0 {
		return nil
	}
	lapsed := slices.Clone(records[:count])
	clear(records[:count])
	s.expiring = sortedRecords{sorted: records[count:]}
	return lapsed
}
