package node

import "github.com/qedmesh/qedmesh/crdt"

// Basis is what a job needs beside its goal. All its blobs are on disk, so
// neither the driver nor the pool has to remember anything between jobs.
type Basis struct {
	// Of is the kind of record that a Judge or a Place job checks.
	Of crdt.Kind
	// Lineage lists the sketches that lead from a goal of the pool to this one,
	// outermost first. It is empty for a goal of the pool.
	Lineage []Piece
	// Lemmas are the proofs of open goals that the job may take as given, each
	// after those that it uses.
	Lemmas []Piece
	// MaySplit lets an attempt answer with a sketch.
	MaySplit bool
	// Parts are the proofs that an Assemble job puts into the holes of its sketch, in order.
	Parts []Piece
}

// Piece is a proof or a sketch that this node has accepted.
type Piece struct {
	Goal                crdt.Subject
	Source, Certificate crdt.Hash
}

// Yield is what an attempt found, beside its two blobs.
type Yield struct {
	// Of says what the blobs are: crdt.KindRefutation, crdt.KindDecomposition, or otherwise a proof.
	Of             crdt.Kind
	Counterexample string         // of a refutation
	Parts          []crdt.Part    // of a decomposition
	Uses           []crdt.Subject // the lemmas of the Basis that it needs
}

// The notices about refutations and decompositions.
const (
	NoticeRefuted NoticeKind = "refuted" // by anyone, and accepted here; its detail is the counterexample
	NoticeSplit   NoticeKind = "split"   // likewise
	NoticeVoided  NoticeKind = "voided"  // a split no longer stands
)
