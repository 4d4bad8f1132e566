package node

import "github.com/qedmesh/qedmesh/crdt"

// Basis is what a job needs beside its goal. All its blobs are on disk, so
// neither the driver nor the pool has to remember anything between jobs.
type Basis struct {
	// Ancestry lists the sketches that lead from a goal of the pool to this one,
	// outermost first. It is empty for a goal of the pool.
	Ancestry []Piece
	// MaySplit lets an attempt answer with a sketch.
	MaySplit bool

	// Of is the kind of record that a Judge or a Place job checks.
	Of crdt.Kind
	// Uses are the lemmas that a check or an assembly takes as given. Our judge has
	// accepted each, but for those with no binding, which must have been filled since.
	Uses []crdt.Subject
	// Parts are the proofs that an Assemble job puts into the holes of its sketch, in order.
	Parts []Piece
}

// Piece is a proof or a sketch that this node has accepted.
type Piece struct {
	Goal   crdt.Subject
	Source crdt.Hash
	Engine string // what wrote an ancestor's sketch, if this node did; empty for a peer's
}

// Yield is what an attempt or a check brought to light, beside any blobs.
type Yield struct {
	// Of says what an attempt found: crdt.KindRefutation, crdt.KindDecomposition, or otherwise a proof.
	Of             crdt.Kind
	Counterexample string         // of a refutation
	Parts          []crdt.Part    // of a decomposition
	Uses           []crdt.Subject // the proved goals that it uses as lemmas
	Wants          []crdt.Task    // the open goals that would have helped
	Related        []crdt.Subject // and those that might, as in crdt.Failure
}
