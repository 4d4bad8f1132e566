package crdt

// Submission says that its author opened a pull request for a candidate.
type Submission struct {
	Subject   Subject `cbor:"1,keyasint"`
	Candidate Hash    `cbor:"2,keyasint"`
}

// Kind implements Body.
func (Submission) Kind() Kind { return KindSubmission }

func (s Submission) validate() error { return s.Subject.Task.validate() }
