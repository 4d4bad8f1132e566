package simnet

import (
	"cmp"
	"maps"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
)

// disk is what outlives a node's process.
type disk struct {
	records, withheld map[crdt.Hash]*crdt.Record
	verdicts          map[crdt.Hash]crdt.Verdict
	absences          map[crdt.Task]crdt.Absence
	blobs             map[crdt.Hash]bool
	// passed says, by binding, how far a proof has come in this machine's own
	// checks. No node can read it: it is for the invariants.
	passed map[crdt.Hash]crdt.Finding
	// implied holds the proofs that it checked while a lemma of theirs had not passed.
	implied []implication
}

func newDisk() *disk {
	return &disk{
		records: map[crdt.Hash]*crdt.Record{}, withheld: map[crdt.Hash]*crdt.Record{},
		verdicts: map[crdt.Hash]crdt.Verdict{}, absences: map[crdt.Task]crdt.Absence{},
		blobs: map[crdt.Hash]bool{}, passed: map[crdt.Hash]crdt.Finding{},
	}
}

func (d *disk) clone() *disk {
	return &disk{maps.Clone(d.records), maps.Clone(d.withheld), maps.Clone(d.verdicts), maps.Clone(d.absences), maps.Clone(d.blobs), maps.Clone(d.passed), slices.Clone(d.implied)}
}

func (d *disk) apply(write crdt.Write) {
	for _, r := range write.Records {
		d.records[r.ID] = r
		delete(d.withheld, r.ID)
	}
	for _, r := range write.Withheld {
		d.withheld[r.ID] = r
	}
	for _, v := range write.Verdicts {
		d.verdicts[v.Candidate] = v
	}
	for _, id := range write.Drop {
		delete(d.records, id)
		delete(d.withheld, id)
		delete(d.verdicts, id)
	}
	for _, blob := range write.DropBlobs {
		delete(d.blobs, blob)
	}
	for _, a := range write.Absences {
		d.absences[a.Task] = a
		if a.Since == 0 {
			delete(d.absences, a.Task)
		}
	}
}

// snapshot reads the disk in a fixed order, as a real store does.
func (d *disk) snapshot() crdt.Snapshot {
	return crdt.Snapshot{
		Records:  slices.SortedFunc(maps.Values(d.records), (*crdt.Record).Compare),
		Withheld: slices.SortedFunc(maps.Values(d.withheld), (*crdt.Record).Compare),
		Verdicts: slices.SortedFunc(maps.Values(d.verdicts), func(a, b crdt.Verdict) int { return a.Candidate.Compare(b.Candidate) }),
		Absences: slices.SortedFunc(maps.Values(d.absences), func(a, b crdt.Absence) int { return cmp.Compare(a.Task, b.Task) }),
	}
}

func (d *disk) store(source, certificate crdt.Hash) {
	d.blobs[source], d.blobs[certificate] = true, true
}

func (d *disk) holds(source, certificate crdt.Hash) bool {
	return d.blobs[source] && d.blobs[certificate]
}

func (d *disk) pass(goal crdt.Subject, finding crdt.Finding) {
	d.passed[goal.Binding] = max(d.passed[goal.Binding], finding)
	for _, i := range d.implied {
		if d.passed[i.goal.Binding] < i.finding && d.hasLemmas(i) {
			d.pass(i.goal, i.finding)
		}
	}
}

// entries counts all that the disk holds.
func (d *disk) entries() int {
	return len(d.records) + len(d.withheld) + len(d.verdicts) + len(d.absences) + len(d.blobs)
}
