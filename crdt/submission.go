package crdt

// Submission says that its author opened a pull request for a candidate. It
// informs nodes that cannot ask the forge, and holds back no node that can.
type Submission struct {
	Subject   Subject `cbor:"1,keyasint"`
	Candidate Hash    `cbor:"2,keyasint"`
	Number    int     `cbor:"3,keyasint,omitempty"` // the pull request's; zero for a pushed branch
}

// Kind implements Body.
func (Submission) Kind() Kind { return KindSubmission }

func (s Submission) validate() error { return s.Subject.Task.validate() }

func (s Submission) tasks() []Task { return []Task{s.Subject.Task} }
