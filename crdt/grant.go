package crdt

// Grant is an anchor's lease on one slot of a task.
type Grant struct {
	Task  Task  `cbor:"1,keyasint"`
	Epoch Epoch `cbor:"2,keyasint"`
}

// Kind implements Body.
func (Grant) Kind() Kind { return KindGrant }

func (g Grant) validate() error { return g.Task.validate() }

// Receipt is an anchor's word that a candidate came from an admitted attempt.
type Receipt struct {
	Task      Task `cbor:"1,keyasint"`
	Candidate Hash `cbor:"2,keyasint"`
}

// Kind implements Body.
func (Receipt) Kind() Kind { return KindReceipt }

func (r Receipt) validate() error { return r.Task.validate() }
