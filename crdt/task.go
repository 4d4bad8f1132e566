package crdt

// Task is a goal's id. Ownership is keyed on it alone.
type Task string

// Subject says exactly what a record is about: a task, and the binding (its
// toolchain, statement and the definitions under it) at which it was seen.
type Subject struct {
	Task    Task `cbor:"1,keyasint"`
	Binding Hash `cbor:"2,keyasint"`
}

// Epoch orders an owner's claims and attempts, and an anchor's grants. A higher
// epoch fences every lower one.
type Epoch uint64
