package crdt

// Write is one step's change to a node's disk, to be applied whole and synced.
type Write struct {
	// Records are shared with the mesh. Storing one takes it off the withheld list.
	Records []*Record
	// Withheld records are this node's, about goals that its mesh must not hear of.
	Withheld []*Record
	// Drop removes records, shared or withheld, with their verdicts and drafts.
	Drop      []Hash
	DropBlobs []Hash
	Verdicts  []Verdict
	Absences  []Absence
	Drafts    []Draft
}

// Empty reports whether there is nothing to write.
func (w Write) Empty() bool {
	return len(w.Records)+len(w.Withheld)+len(w.Drop)+len(w.DropBlobs)+len(w.Verdicts)+len(w.Absences)+len(w.Drafts) == 0
}

// Snapshot is what a node's disk holds when it starts, blobs apart.
type Snapshot struct {
	Records, Withheld []*Record
	Verdicts          []Verdict
	Absences          []Absence
	Drafts            []Draft
}

// Verdict is this node's own finding on a candidate. It replaces an earlier
// one on that candidate, and is never sent.
type Verdict struct {
	Candidate Hash    `cbor:"1,keyasint"`
	Context   Hash    `cbor:"2,keyasint"` // the goal's context when it was checked
	Finding   Finding `cbor:"3,keyasint"`
	Reason    string  `cbor:"4,keyasint,omitempty"`
	// First says that this node had accepted no certificate for the goal before, so that
	// this one was not copied from another.
	First bool `cbor:"5,keyasint,omitempty"`
	// EverProved says that its source has worked in some context, and so may again.
	EverProved bool `cbor:"6,keyasint,omitempty"`
	// Parts are the holes of a decomposition that works in place.
	Parts []Part `cbor:"7,keyasint,omitempty"`
	// Counterexample is what our judge read from a refutation that it accepted.
	Counterexample string `cbor:"8,keyasint,omitempty"`
	// Unbound, for a refutation, digests the definitions that its binding counts only by name.
	Unbound Hash `cbor:"9,keyasint,omitzero"`
	// Assumed are the lemmas that the check took as given though they had no proof. It is emptied once they all have one.
	Assumed []Task `cbor:"10,keyasint,omitempty"`
	// Restatements are the proof's lemmas that only say its goal again.
	Restatements []Task `cbor:"11,keyasint,omitempty"`
	// Note is what is suspect about the theorem of a proof that works in place.
	Note string `cbor:"12,keyasint,omitempty"`
}

// Absence records since when a task with durable records has been missing from the project, so that they can be deleted some
// weeks later. A zero Since removes the entry.
type Absence struct {
	Task  Task `cbor:"1,keyasint"`
	Since Time `cbor:"2,keyasint"`
}

// Draft says which broken proof a record of this node's was made from, and so may quote. It is never sent.
type Draft struct {
	Record Hash `cbor:"1,keyasint"`
	Digest Hash `cbor:"2,keyasint"` // of the goal's binding and the author's text
}

// MaxBlobBytes bounds a blob: a proof's source, or its certificate.
const MaxBlobBytes = 8 << 20
