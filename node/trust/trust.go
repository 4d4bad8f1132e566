// Package trust works out which keys are anchors and which goals are strict, from the
// configured anchors and the charters and successions that they have signed.
package trust

import (
	"cmp"
	"slices"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
	"github.com/qedmesh/qedmesh/node/step"
)

// Config is what a node is told of anchors.
type Config struct {
	// Anchors are the trusted keys, in the order in which to ask them.
	Anchors []crdt.Key
	// Strict are the repository's strict goals. An anchor's charter may add more.
	Strict anchor.Patterns
	// Presumed are the goals that an invite calls strict. They count as strict until an anchor's charter says which are.
	Presumed anchor.Patterns
	// Serving says that this node is an anchor: it checks proofs, and attempts none.
	Serving bool
}

// Anchors is what follows from a Config and the anchors' records.
type Anchors struct {
	env     *step.Env
	config  Config
	trusted []crdt.Key // other keys whose sketches may go upstream
	Stale   bool       // something has changed since the last Resolve

	Keys    []crdt.Key // whose records count, retired keys too
	Current []crdt.Key // whom to ask
	Strict  []anchor.Patterns
	Term    crdt.Epoch // the highest in a live charter

	chartered bool // some anchor has named the strict goals itself
	// expired are charters that stay on disk past their time: an anchor's silence frees no goal.
	expired []*crdt.Record
}

// New returns anchors that have yet to be resolved.
func New(env *step.Env, config Config, trusted []crdt.Key) *Anchors {
	return &Anchors{env: env, config: config, trusted: trusted, Stale: true}
}

// Configure replaces the configuration.
func (a *Anchors) Configure(config Config) { a.config, a.Stale = config, true }

// Serving reports whether this node is an anchor.
func (a *Anchors) Serving() bool { return a.config.Serving }

// Has reports whether a key is, or was, an anchor's.
func (a *Anchors) Has(key crdt.Key) bool { return slices.Contains(a.Keys, key) }

// Endorsers returns the authors whose sketches may go upstream in the user's name.
func (a *Anchors) Endorsers() []crdt.Key {
	return slices.Concat(a.trusted, a.Keys, []crdt.Key{a.env.Key})
}

// Observe takes note of an anchor's new record.
func (a *Anchors) Observe(record *crdt.Record) {
	a.passToLedger(record)
	a.Stale = a.Stale || record.Kind == crdt.KindCharter || record.Kind == crdt.KindSuccession
}

// passToLedger shows this node's own ledger, if it has one, what another anchor or an earlier run signed.
func (a *Anchors) passToLedger(record *crdt.Record) {
	ours := record.Author == a.env.Key && record.Incarnation == a.env.Signer.Incarnation()
	switch record.Body.(type) {
	case crdt.Grant, crdt.Receipt, crdt.Charter, crdt.Succession:
		if a.config.Serving && !ours {
			a.env.Out.Leases.Heard = append(a.env.Out.Leases.Heard, record)
		}
	}
}

// Retain takes over a record that has left its set, if it may be an anchor's last
// charter, and returns whether it did. Resolve drops it from the disk if it is not.
func (a *Anchors) Retain(record *crdt.Record) bool {
	if record.Kind != crdt.KindCharter || !a.Stale && !a.Has(record.Author) {
		return false
	}
	a.expired, a.Stale = append(a.expired, record), true
	return true
}

// Resolve follows each configured key through its successions, and obeys the latest charter
// of each line. It returns whether any goal may be affected. It is rare enough to read every record.
func (a *Anchors) Resolve(shared *crdt.Set) (affectsGoals bool) {
	before, out, roots := *a, &a.env.Out, a.config.Anchors
	*a = Anchors{env: a.env, config: a.config, trusted: a.trusted}
	if a.config.Serving {
		roots = slices.Concat([]crdt.Key{a.env.Key}, roots)
	}
	a.restrict(a.config.Strict)
	if len(roots) > 0 {
		successors, charters := readAnchorRecords(shared)
		for _, root := range roots {
			a.follow(root, successors, charters)
		}
		a.fallBack(before.expired, successors)
		for _, key := range a.Keys {
			if successor, retired := successors[key]; retired {
				out.Leases.Rotations = append(out.Leases.Rotations, step.Rotation{Retired: key, Successor: successor})
			}
		}
	}
	for _, record := range before.expired {
		if !slices.Contains(a.expired, record) {
			out.Write.Drop = append(out.Write.Drop, record.ID)
		}
	}
	if !a.chartered {
		a.restrict(a.config.Presumed)
	}
	rekeyed := !slices.Equal(before.Keys, a.Keys)
	if a.config.Serving && rekeyed {
		for record := range shared.All() {
			if a.Has(record.Author) && !before.Has(record.Author) {
				a.passToLedger(record)
			}
		}
	}
	return rekeyed || len(before.Strict)+len(a.Strict) > 0
}

// readAnchorRecords returns each key's first successor and latest charter.
func readAnchorRecords(shared *crdt.Set) (map[crdt.Key]crdt.Key, map[crdt.Key]crdt.Charter) {
	successors, charters := map[crdt.Key]crdt.Key{}, map[crdt.Key]crdt.Charter{}
	for record := range shared.All() {
		switch body := record.Body.(type) {
		case crdt.Succession:
			if _, retired := successors[record.Author]; !retired {
				successors[record.Author] = body.Successor
			}
		case crdt.Charter:
			if !newer(charters[record.Author], body) {
				charters[record.Author] = body
			}
		}
	}
	return successors, charters
}

func newer(a, b crdt.Charter) bool {
	return cmp.Or(cmp.Compare(a.Term, b.Term), cmp.Compare(a.Serial, b.Serial)) > 0
}

func (a *Anchors) follow(key crdt.Key, successors map[crdt.Key]crdt.Key, charters map[crdt.Key]crdt.Charter) {
	var latest crdt.Charter
	for !a.Has(key) {
		a.Keys = append(a.Keys, key)
		if !newer(latest, charters[key]) {
			latest = charters[key]
		}
		if next, retired := successors[key]; retired {
			key = next
		} else {
			a.Current = append(a.Current, key)
		}
	}
	if !retiredForGood(key, successors) {
		a.Term = max(a.Term, latest.Term)
		a.obey(latest)
	}
}

// retiredForGood reports whether a key's line ends with one that named itself as its successor.
func retiredForGood(key crdt.Key, successors map[crdt.Key]crdt.Key) bool {
	for range len(successors) {
		next, retired := successors[key]
		if !retired || next == key {
			return retired
		}
		key = next
	}
	return false
}

// fallBack obeys the last charter that has expired, if no anchor has a live one.
// Once every anchor has retired, no charter counts, nor an invite's patterns.
func (a *Anchors) fallBack(expired []*crdt.Record, successors map[crdt.Key]crdt.Key) {
	if a.chartered {
		return
	}
	a.chartered = !slices.ContainsFunc(a.Keys, func(key crdt.Key) bool { return !retiredForGood(key, successors) })
	var latest crdt.Charter
	for _, record := range expired {
		charter, _ := record.Body.(crdt.Charter)
		if a.Has(record.Author) && !retiredForGood(record.Author, successors) && newer(charter, latest) {
			latest, a.expired = charter, []*crdt.Record{record}
		}
	}
	a.obey(latest)
}

func (a *Anchors) obey(charter crdt.Charter) {
	if patterns, err := anchor.CompilePatterns(charter.Strict); err == nil && charter.Term != 0 {
		a.chartered = true
		a.restrict(patterns)
	}
}

func (a *Anchors) restrict(patterns anchor.Patterns) {
	if len(patterns.Sources()) > 0 {
		a.Strict = append(a.Strict, patterns)
	}
}
