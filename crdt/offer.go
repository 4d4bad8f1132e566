package crdt

import (
	"errors"
	"strconv"
	"strings"
)

// Refutation offers a proof that a goal is false: its certificate proves the
// negation. It refutes nothing until a node's own judge accepts it.
type Refutation struct {
	Offer          Candidate `cbor:"1,keyasint"`
	Counterexample string    `cbor:"2,keyasint,omitempty"` // untrusted text
}

// Kind implements Body.
func (Refutation) Kind() Kind { return KindRefutation }

func (r Refutation) tasks() []Task { return r.Offer.tasks() }

func (r Refutation) validate() error {
	return errors.Join(r.Offer.validate(), checkLength("counterexample", len(r.Counterexample), MaxLessonBytes))
}

// Decomposition offers a sketch: its source is a proof with holes, and its
// certificate proves that those imply the goal. The record does not list them,
// since each node takes them from its own elaboration of the sketch.
type Decomposition struct {
	Offer Candidate `cbor:"1,keyasint"`
}

// Kind implements Body.
func (Decomposition) Kind() Kind { return KindDecomposition }

func (d Decomposition) tasks() []Task { return d.Offer.tasks() }

func (d Decomposition) validate() error { return d.Offer.validate() }

// Offer returns what a candidate, a refutation and a decomposition have in
// common: a subject, two blobs and their provenance.
func (r *Record) Offer() (offer Candidate, ok bool) {
	switch body := r.Body.(type) {
	case Candidate:
		return body, true
	case Refutation:
		return body.Offer, true
	case Decomposition:
		return body.Offer, true
	}
	return offer, false
}

// The limits on decomposition, which are unsorry's.
const (
	MaxDepth = 3 // a goal this many splits deep is not split
	MinParts = 1
	MaxParts = 8
)

// MaxUses bounds the lemmas that one offer may lean on.
const MaxUses = 16

// Part is one hole of a sketch, as this node's own Lean read it.
type Part struct {
	Binding   Hash   `cbor:"1,keyasint"`
	Statement string `cbor:"2,keyasint"`
}

const partMark = "-s"

// Part names the goal that is the hole with this index, from 0, in a sketch for t.
func (t Task) Part(index int) Task { return t + Task(partMark+strconv.Itoa(index+1)) }

// Whole undoes Part. It returns false for a name that Part cannot have made.
func (t Task) Whole() (Task, bool) {
	end := len(t) - 1
	if end < 0 || t[end] < '1' || t[end] > '0'+MaxParts {
		return "", false
	}
	whole, ok := strings.CutSuffix(string(t[:end]), partMark)
	return Task(whole), ok && whole != ""
}
