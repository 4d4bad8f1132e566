package crdt

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"
)

// bound is a position in a sorted list: just before every record that sorts at or after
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

// position returns where the record sorts. Expiring records go by expiry, so that
// all that have lapsed lie before one bound.
func (r *Record) position() bound {
	return bound{Time: cmp.Or(r.Expires, r.Time), Prefix: r.ID[:]}
}

// between returns the shortest bound that separates two neighbouring records.
func between(before, after *Record) bound {
	position := after.position()
	if before.position().Time != position.Time {
		return bound{Time: position.Time}
	}
	shared := 0
	for before.ID[shared] == after.ID[shared] {
		shared++
	}
	return bound{Time: position.Time, Prefix: after.ID[:shared+1]}
}

func byPosition(a, b *Record) int { return a.position().compare(b.position()) }

// indexOf returns how many of the sorted records lie before a bound.
func indexOf(sorted []*Record, at bound) int {
	index, _ := slices.BinarySearchFunc(sorted, at, func(record *Record, at bound) int {
		return record.position().compare(at)
	})
	return index
}

// sortedRecords keeps records in the order of their positions. New ones mostly come last, so a
// plain slice is both the smallest and the fastest way to hold them. Changes wait
// for the next reading, so that many together move the slice only once.
type sortedRecords struct {
	sorted         []*Record
	added, removed []*Record // at most one has any
	whole          Hash      // the digest of them all, or zero if it is yet to be computed
}

func (r *sortedRecords) insert(record *Record) {
	r.applyRemovals()
	r.added, r.whole = append(r.added, record), Hash{}
}

func (r *sortedRecords) remove(record *Record) {
	r.applyAdditions()
	r.removed, r.whole = append(r.removed, record), Hash{}
}

func (r *sortedRecords) len() int { return len(r.sorted) + len(r.added) - len(r.removed) }

func (r *sortedRecords) records() []*Record {
	r.applyAdditions()
	r.applyRemovals()
	return r.sorted
}

// applyAdditions moves the added records into the sorted slice. It works from the end, moving each old record past the new
// ones that go before it.
func (r *sortedRecords) applyAdditions() {
	if len(r.added) == 0 {
		return
	}
	slices.SortFunc(r.added, byPosition)
	end := len(r.sorted)
	r.sorted = append(r.sorted, r.added...)
	for before, record := range slices.Backward(r.added) {
		at := indexOf(r.sorted[:end], record.position())
		copy(r.sorted[at+before+1:], r.sorted[at:end])
		r.sorted[at+before], end = record, at
	}
	r.added = nil
}

func (r *sortedRecords) applyRemovals() {
	if len(r.removed) == 0 {
		return
	}
	slices.SortFunc(r.removed, byPosition)
	first := indexOf(r.sorted, r.removed[0].position())
	kept, rest := r.sorted[:first], r.sorted[first:]
	for _, record := range r.removed {
		at := indexOf(rest, record.position())
		kept, rest = append(kept, rest[:at]...), rest[at+1:]
	}
	kept = append(kept, rest...)
	clear(r.sorted[len(kept):])
	r.sorted, r.removed = kept, nil
}

func (r *sortedRecords) within(from, to bound) []*Record {
	records := r.records()
	return records[indexOf(records, from):indexOf(records, to)]
}

// digest hashes the ids of a part of the list. A sum or XOR of ids would be
// cheaper to keep, but chosen records cancel in those.
func (r *sortedRecords) digest(part []*Record) Hash {
	isWhole := len(part) == r.len()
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
