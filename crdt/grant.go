package crdt

import (
	"errors"
	"fmt"
	"time"
)

// Profile is the kind of a lease's holder, which decides its clocks.
type Profile string

// The profiles.
const (
	Agent  Profile = "agent"
	Person Profile = "person"
)

// LeaseState is how far an admitted attempt has come. It only moves forward.
type LeaseState uint8

// The states of an attempt.
const (
	LeaseActive  LeaseState = 1 // its holder may write
	LeaseRevoked LeaseState = 2 // it may not write, but may still be running, so it keeps its slot
	LeaseEnded   LeaseState = 3
)

// Lease is an anchor's permission for one attempt at a goal.
type Lease struct {
	_        struct{} `cbor:",toarray"`
	Subject  Subject
	Slot     uint8
	Epoch    Epoch
	Owner    Key
	Name     string // the owner's, which proves nothing
	Profile  Profile
	State    LeaseState
	TTL      time.Duration // from one renewal to the expiry
	Deadline Time          // by the anchor's wall clock
}

// Grant announces the leases that one of an anchor's commits made or changed, but not renewals. If two grants name one
// epoch, the later state wins.
type Grant struct {
	Leases []Lease `cbor:"1,keyasint"`
}

// Kind implements Body.
func (Grant) Kind() Kind { return KindGrant }

// tasks returns the leased declarations, since a lease covers every hole of one.
func (g Grant) tasks() []Task {
	tasks := make([]Task, len(g.Leases))
	for i, lease := range g.Leases {
		tasks[i] = lease.Subject.Task.Declaration()
	}
	return tasks
}

func (g Grant) validate() error {
	for _, lease := range g.Leases {
		if err := lease.validate(); err != nil {
			return err
		}
	}
	return nil
}

func (l Lease) validate() error {
	switch {
	case l.State < LeaseActive || l.State > LeaseEnded:
		return fmt.Errorf("a lease has no state %d", l.State)
	case l.Profile != Agent && l.Profile != Person:
		return errors.New("a lease's profile is neither agent nor person")
	case l.TTL < 0 || l.TTL > MaxLife || l.Deadline < 0 || l.Deadline > endOfTime:
		return errors.New("a lease's times are out of range")
	}
	return errors.Join(l.Subject.Task.validate(), checkLength("owner's name", len(l.Name), MaxNameBytes))
}

// Receipt is an anchor's confirmation that a candidate came from a leased attempt, or was salvaged by one. The credit stays
// with the candidate's author.
type Receipt struct {
	Task      Task  `cbor:"1,keyasint"`
	Candidate Hash  `cbor:"2,keyasint"`
	Epoch     Epoch `cbor:"3,keyasint"`
}

// Kind implements Body.
func (Receipt) Kind() Kind { return KindReceipt }

func (r Receipt) tasks() []Task { return []Task{r.Task} }

func (r Receipt) validate() error { return r.Task.validate() }

// Charter announces a running anchor's term, and the goals that need a lease. An author's latest, by term and then by
// serial, replaces its others.
type Charter struct {
	Term   Epoch    `cbor:"2,keyasint"` // every epoch of this run is higher
	Serial uint32   `cbor:"3,keyasint"`
	Strict []string `cbor:"4,keyasint,omitempty"` // ids and globs of the goals that need a lease
	// Seen lists the terms of other runs that it has heard of and shares no store
	// with. A run that finds its own here knows, without a clock, that both live.
	Seen []Epoch `cbor:"5,keyasint,omitempty"`
}

// Limits on a charter.
const (
	MaxPatternBytes = 24 << 10
	MaxSeenTerms    = 64
)

// PatternBytes bounds the room that patterns take in a charter.
func PatternBytes(patterns []string) int {
	const header = 3
	size := 0
	for _, pattern := range patterns {
		size += header + len(pattern)
	}
	return size
}

// Kind implements Body.
func (Charter) Kind() Kind { return KindCharter }

func (c Charter) validate() error {
	return errors.Join(
		checkLength("list of patterns", PatternBytes(c.Strict), MaxPatternBytes),
		checkLength("list of terms", len(c.Seen), MaxSeenTerms))
}

// Succession retires its author's key as an anchor's, in favour of another. An anchor
// that names itself has retired for good.
type Succession struct {
	Successor Key `cbor:"1,keyasint"`
}

// Kind implements Body.
func (Succession) Kind() Kind { return KindSuccession }

func (Succession) validate() error { return nil }
