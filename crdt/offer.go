package crdt

import "strings"

// Refutation offers a proof that a goal is false: its certificate proves the
// negation. It refutes nothing until a node's own judge accepts it, and that
// judge reads the counterexample out of it.
type Refutation struct {
	Offer Candidate `cbor:"1,keyasint"`
}

// Kind implements Body.
func (Refutation) Kind() Kind { return KindRefutation }

func (r Refutation) tasks() []Task { return r.Offer.tasks() }

func (r Refutation) validate() error { return r.Offer.validate() }

// Decomposition offers a sketch: a proof with holes. The record does not list
// them, since each node derives them itself and has its judge check that they
// imply the goal. So the offer's Certificate is just its Source again.
type Decomposition struct {
	Offer Candidate `cbor:"1,keyasint"`
}

// Kind implements Body.
func (Decomposition) Kind() Kind { return KindDecomposition }

func (d Decomposition) tasks() []Task { return d.Offer.tasks() }

func (d Decomposition) validate() error { return d.Offer.validate() }

// TentativeSketch offers a partial proof by tactics as a sketch. It has a kind of its own,
// so that a node which would take it for a firm one only passes it on.
type TentativeSketch struct {
	Offer Candidate `cbor:"1,keyasint"`
}

// Kind implements Body.
func (TentativeSketch) Kind() Kind { return KindTentativeSketch }

func (s TentativeSketch) tasks() []Task { return s.Offer.tasks() }

func (s TentativeSketch) validate() error { return s.Offer.validate() }

// Offer returns what a candidate, a refutation and a sketch have in
// common: a subject, two blobs and their provenance.
func (r *Record) Offer() (offer Candidate, ok bool) {
	switch body := r.Body.(type) {
	case Candidate:
		return body, true
	case Refutation:
		return body.Offer, true
	case Decomposition:
		return body.Offer, true
	case TentativeSketch:
		return body.Offer, true
	}
	return offer, false
}

// The limits on decomposition, which are unsorry's.
const (
	MaxDepth = 3 // a goal this many splits deep is not split
	MaxParts = 8
)

// MaxUses bounds the open goals that one record may name as lemmas.
const MaxUses = 16

// Part is one hole of a sketch, as this node's own Lean read it.
type Part struct {
	Subject   Subject `cbor:"1,keyasint"`
	Statement string  `cbor:"2,keyasint"`
}

// Whole returns the goal that t would be a part of. A part's id is its
// parent's, then "-s" and a number.
func (t Task) Whole() (Task, bool) {
	numberless := strings.TrimRight(string(t), "0123456789")
	whole, marked := strings.CutSuffix(numberless, "-s")
	if !marked || whole == "" || len(numberless) == len(t) {
		return "", false
	}
	return Task(whole), true
}
