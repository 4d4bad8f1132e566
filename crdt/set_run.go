package crdt

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"
)

// bound is a place in a run: just before every record that sorts at or after
// this time and this start of an id.
type bound struct {
	_      struct{} `cbor:",toarray"`
	Time   Time
	Prefix []byte
}

// lastBound lies after every record.
var lastBound = bound{Time: 2 * endOfTime}

func (b bound) compare(other bound) int {
	if order := cmp.Compare(b.Time, other.Time); order != 0 {
		return order
	}
	return bytes.Compare(b.Prefix, other.Prefix)
}

// place returns where the record sorts. Expiring records go by expiry, so that
// all that have lapsed lie before one bound.
func (r *Record) place() bound {
	return bound{Time: cmp.Or(r.Expires, r.Time), Prefix: r.ID[:]}
}

// between returns the shortest bound that parts two neighbours.
func between(before, after *Record) bound {
	place := after.place()
	if before.place().Time != place.Time {
		return bound{Time: place.Time}
	}
	shared := 0
	for before.ID[shared] == after.ID[shared] {
		shared++
	}
	return bound{Time: place.Time, Prefix: after.ID[:shared+1]}
}

// run is records in the order of their places. New ones mostly come last, so a
// plain slice is both the smallest and the fastest way to hold them.
type run struct {
	records []*Record
	whole   Hash // the digest of them all, or zero if it is yet to be computed
}

func (r *run) index(at bound) int {
	index, _ := slices.BinarySearchFunc(r.records, at, func(record *Record, at bound) int {
		return record.place().compare(at)
	})
	return index
}

func (r *run) insert(record *Record) {
	*r = run{records: slices.Insert(r.records, r.index(record.place()), record)}
}

func (r *run) remove(record *Record) {
	index := r.index(record.place())
	*r = run{records: slices.Delete(r.records, index, index+1)}
}

func (r *run) within(from, to bound) []*Record { return r.records[r.index(from):r.index(to)] }

// digest hashes the ids of a part of the run. A sum or XOR of ids would be
// cheaper to keep, but chosen records cancel in those.
func (r *run) digest(part []*Record) Hash {
	isWhole := len(part) == len(r.records)
	if isWhole && r.whole != (Hash{}) {
		return r.whole
	}
	hasher := sha256.New()
	ids := make([]byte, 0, 64*len(Hash{}))
	for chunk := range slices.Chunk(part, 64) {
		ids = ids[:0]
		for _, record := range chunk {
			ids = append(ids, record.ID[:]...)
		}
		hasher.Write(ids)
	}
	digest := Hash(hasher.Sum(nil))
	if isWhole {
		r.whole = digest
	}
	return digest
}
