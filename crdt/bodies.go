package crdt

import (
	"errors"
	"slices"
	"time"
)

// Heartbeat says that its author is alive, and what it can take on.
type Heartbeat struct {
	Agent     string   `cbor:"1,keyasint"`
	Addresses [][]byte `cbor:"2,keyasint,omitempty"` // multiaddrs
	Since     Time     `cbor:"3,keyasint"`           // when the process started
	Workers   uint16   `cbor:"4,keyasint,omitempty"` // zero while paused, and for a node that does not prove
	Load      uint32   `cbor:"5,keyasint,omitempty"` // checks waiting
	Submits   bool     `cbor:"6,keyasint,omitempty"` // it can open pull requests
	Leaving   bool     `cbor:"7,keyasint,omitempty"`
}

// Limits on a heartbeat's addresses.
const (
	MaxAddresses    = 8
	MaxAddressBytes = 256
)

// Kind implements Body.
func (Heartbeat) Kind() Kind { return KindHeartbeat }

func (h Heartbeat) validate() error {
	err := errors.Join(
		checkLength("agent id", len(h.Agent), MaxNameBytes),
		checkLength("list of addresses", len(h.Addresses), MaxAddresses))
	for _, address := range h.Addresses {
		err = errors.Join(err, checkLength("address", len(address), MaxAddressBytes))
	}
	return err
}

// Claim lists all the tasks that its author is working on. It replaces the author's claims of lower epochs, so a release is
// a claim that leaves tasks out.
type Claim struct {
	Epoch Epoch  `cbor:"1,keyasint"`
	Tasks []Task `cbor:"2,keyasint,omitempty"`
	// Held counts the first tasks, which agents have been told that they have. Asked counts
	// the next, which agents are about to be given. The rest are for the node's own lanes.
	Held  uint16 `cbor:"3,keyasint,omitempty"`
	Asked uint16 `cbor:"4,keyasint,omitempty"`
}

// ClaimRank is how firmly a task is claimed. Of two claims on one task, that of the lower rank gives way.
type ClaimRank uint8

// The ranks, rising.
const (
	ForLane ClaimRank = iota
	AskedByAgent
	HeldByAgent
)

// Rank returns the rank of one of the claim's tasks.
func (c Claim) Rank(task Task) ClaimRank {
	switch at := slices.Index(c.Tasks[:min(int(c.Held)+int(c.Asked), len(c.Tasks))], task); {
	case at < 0:
		return ForLane
	case at < int(c.Held):
		return HeldByAgent
	}
	return AskedByAgent
}

// Limits on what one claim holds: a count, and the tasks' bytes together.
const (
	MaxClaimTasks = 256
	MaxClaimBytes = 24 << 10
)

// Kind implements Body.
func (Claim) Kind() Kind { return KindClaim }

func (c Claim) tasks() []Task { return c.Tasks }

func (c Claim) validate() error {
	for _, task := range c.Tasks {
		if err := task.validate(); err != nil {
			return err
		}
	}
	return checkLength("list of tasks", len(c.Tasks), MaxClaimTasks)
}

// Failure says that a lane found no proof within a budget.
type Failure struct {
	Subject Subject       `cbor:"1,keyasint"`
	Lane    string        `cbor:"2,keyasint"`
	Budget  time.Duration `cbor:"3,keyasint"`
	Lesson  string        `cbor:"4,keyasint,omitempty"` // untrusted text
	Header  Hash          `cbor:"5,keyasint"`           // of the goal's file: other imports bring other tactics
	// Wants names open goals that would have helped. Once one is proved, the failure no longer stands.
	Wants []Task `cbor:"6,keyasint,omitempty"`
	// Lemmas digests the declarations that bore on the goal. A node that does not know it leaves it zero.
	Lemmas Hash `cbor:"7,keyasint,omitzero"`
	// Related names open goals that might have helped. The failure no longer stands once one is
	// filled in the checkout or, if it is named with its binding, proved.
	Related []Subject `cbor:"8,keyasint,omitempty"`
	// Note is all that an agent left for the next, if Lesson has room only for its start. It is untrusted text.
	Note string `cbor:"9,keyasint,omitempty"`
}

// Kind implements Body.
func (Failure) Kind() Kind { return KindFailure }

func (f Failure) tasks() []Task { return []Task{f.Subject.Task} }

func (f Failure) validate() error {
	for _, lemma := range f.Wants {
		if err := lemma.validate(); err != nil {
			return err
		}
	}
	return errors.Join(
		validateSubjects(f.Related),
		f.Subject.Task.validate(),
		checkLength("list of lemmas", len(f.Wants)+len(f.Related), MaxUses),
		checkLength("lane", len(f.Lane), MaxNameBytes),
		checkLength("note", len(f.Note), MaxNoteBytes),
		checkLength("lesson", len(f.Lesson), MaxLessonBytes))
}

// Candidate offers a proof. It proves nothing until a node's own judge accepts it.
type Candidate struct {
	Subject     Subject       `cbor:"1,keyasint"`
	Source      Hash          `cbor:"2,keyasint"`
	Certificate Hash          `cbor:"3,keyasint"`
	Epoch       Epoch         `cbor:"4,keyasint"` // of the attempt that found it
	Agent       string        `cbor:"5,keyasint"`
	Lane        string        `cbor:"6,keyasint"`
	Spent       time.Duration `cbor:"7,keyasint,omitempty"`
	// Late marks the result of a fenced attempt: evidence and credit, which never leads.
	Late bool `cbor:"8,keyasint,omitempty"`
	// Uses names the open goals that it takes as lemmas. It counts as a proof only where they are proved.
	Uses []Subject `cbor:"9,keyasint,omitempty"`
	// Retries counts the answers that a model gave in its attempt before this one.
	Retries uint8 `cbor:"10,keyasint,omitempty"`
}

// Kind implements Body.
func (Candidate) Kind() Kind { return KindCandidate }

func (c Candidate) tasks() []Task { return []Task{c.Subject.Task} }

func (c Candidate) validate() error {
	return errors.Join(
		validateSubjects(c.Uses),
		c.Subject.Task.validate(),
		checkLength("list of lemmas", len(c.Uses), MaxUses),
		checkLength("agent id", len(c.Agent), MaxNameBytes),
		checkLength("lane", len(c.Lane), MaxNameBytes))
}

// Finding is the result of one node's checks of a candidate: which it passed, or which it failed.
type Finding uint8

// The findings. An undecided check yields none.
const (
	Unchecked      Finding = 0
	BadCertificate Finding = 1
	BadSource      Finding = 2 // the certificate is valid, but the source does not work in place
	Certified      Finding = 3 // the certificate is valid
	Proved         Finding = 4 // the certificate is valid, and the source works in place
)

// Accepted reports whether the candidate passed every check that it has had.
func (f Finding) Accepted() bool { return f == Certified || f == Proved }

// Rejected reports whether the candidate failed a check.
func (f Finding) Rejected() bool { return f == BadCertificate || f == BadSource }

// Verification is an assigned verifier's published finding. It informs people
// and the order of checks, and never decides a goal.
type Verification struct {
	Task      Task          `cbor:"1,keyasint"`
	Candidate Hash          `cbor:"2,keyasint"`
	Finding   Finding       `cbor:"3,keyasint"`
	Toolchain string        `cbor:"4,keyasint"`
	Platform  string        `cbor:"5,keyasint"`
	Spent     time.Duration `cbor:"6,keyasint,omitempty"`
	Reason    string        `cbor:"7,keyasint,omitempty"` // untrusted text
}

// Kind implements Body.
func (Verification) Kind() Kind { return KindVerification }

func (v Verification) tasks() []Task { return []Task{v.Task} }

func (v Verification) validate() error {
	if !v.Finding.Accepted() && !v.Finding.Rejected() {
		return errors.New("it has no finding")
	}
	return errors.Join(
		v.Task.validate(),
		checkLength("toolchain", len(v.Toolchain), MaxNameBytes),
		checkLength("platform", len(v.Platform), MaxNameBytes),
		checkLength("reason", len(v.Reason), MaxLessonBytes))
}
