package crdt

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// Entry is a record with its body at its own type.
type Entry[B Body] struct {
	*Record
	Body B
}

// Tasks returns the tasks that the record is about.
func (r *Record) Tasks() []Task {
	if about, ok := r.Body.(interface{ tasks() []Task }); ok {
		return about.tasks()
	}
	return nil
}

// View indexes records by task. It depends only on which records it holds,
// never on the order in which they came or went.
type View struct {
	byTask map[Task][]*Record // in Compare order; of claims, only each author's current one
	claims map[Key][]*Record  // by epoch, so the last is current
}

// NewView returns an empty view.
func NewView() *View {
	return &View{byTask: map[Task][]*Record{}, claims: map[Key][]*Record{}}
}

// Add folds in a record, and returns the tasks whose view changed.
func (v *View) Add(r *Record) []Task { return v.update(r, insert) }

// Remove takes a record out, and returns the tasks whose view changed.
func (v *View) Remove(r *Record) []Task { return v.update(r, remove) }

// About yields the task's records of one kind, earliest first.
func About[B Body](v *View, task Task) iter.Seq[Entry[B]] {
	return func(yield func(Entry[B]) bool) {
		for _, record := range v.byTask[task] {
			if body, ok := record.Body.(B); ok && !yield(Entry[B]{record, body}) {
				return
			}
		}
	}
}

// Offers yields the task's candidates, refutations and sketches, earliest first.
func (v *View) Offers(task Task) iter.Seq[Entry[Candidate]] {
	return func(yield func(Entry[Candidate]) bool) {
		for _, record := range v.byTask[task] {
			if offer, ok := record.Offer(); ok && !yield(Entry[Candidate]{record, offer}) {
				return
			}
		}
	}
}

// Records returns every record about the task, earliest first.
func (v *View) Records(task Task) []*Record { return slices.Clone(v.byTask[task]) }

// Count returns how many records are about the task.
func (v *View) Count(task Task) int { return len(v.byTask[task]) }

// Tasks returns every task that a record is about, in order.
func (v *View) Tasks() []Task { return slices.Sorted(maps.Keys(v.byTask)) }

// edit changes a sorted list by one record.
type edit func(sorted []*Record, r *Record, order func(a, b *Record) int) []*Record

func (v *View) update(r *Record, change edit) []Task {
	if r.Kind != KindClaim {
		return v.index(r, change)
	}
	before := last(v.claims[r.Author])
	put(v.claims, r.Author, change(v.claims[r.Author], r, byEpoch))
	after := last(v.claims[r.Author])
	if before == after {
		return nil
	}
	return slices.Concat(v.index(before, remove), v.index(after, insert))
}

func (v *View) index(r *Record, change edit) []Task {
	if r == nil {
		return nil
	}
	tasks := r.Tasks()
	for _, task := range tasks {
		put(v.byTask, task, change(v.byTask[task], r, (*Record).Compare))
	}
	return tasks
}

// byEpoch orders one author's claims. Two under one epoch, as a restored
// backup can sign, are ordered by time and id.
func byEpoch(a, b *Record) int {
	first, _ := a.Body.(Claim)
	second, _ := b.Body.(Claim)
	return cmp.Or(cmp.Compare(first.Epoch, second.Epoch), a.Compare(b))
}

func insert(sorted []*Record, r *Record, order func(a, b *Record) int) []*Record {
	if at, found := slices.BinarySearchFunc(sorted, r, order); !found {
		return slices.Insert(sorted, at, r)
	}
	return sorted
}

func remove(sorted []*Record, r *Record, order func(a, b *Record) int) []*Record {
	if at, found := slices.BinarySearchFunc(sorted, r, order); found {
		return slices.Delete(sorted, at, at+1)
	}
	return sorted
}

func last(records []*Record) *Record {
	if len(records) == 0 {
		return nil
	}
	return records[len(records)-1]
}

func put[K comparable](lists map[K][]*Record, key K, list []*Record) {
	if len(list) == 0 {
		delete(lists, key)
		return
	}
	lists[key] = list
}
