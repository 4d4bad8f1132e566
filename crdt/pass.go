package crdt

import (
	"errors"
	"time"
)

// Pass says that a lane gave some goals a small budget, and found no proof. It is
// no failure: it only spares other nodes the same try.
type Pass struct {
	Lane     string        `cbor:"1,keyasint"`
	Budget   time.Duration `cbor:"2,keyasint"`
	Subjects []Subject     `cbor:"3,keyasint"`
}

// MaxPassSubjects is the most goals that one pass names: so many fit in a record,
// however long their names.
const MaxPassSubjects = 28

// Kind implements Body.
func (Pass) Kind() Kind { return KindPass }

func (p Pass) tasks() []Task {
	tasks := make([]Task, len(p.Subjects))
	for i, subject := range p.Subjects {
		tasks[i] = subject.Task
	}
	return tasks
}

func (p Pass) validate() error {
	return errors.Join(
		checkLength("lane", len(p.Lane), MaxNameBytes),
		checkLength("list of goals", len(p.Subjects), MaxPassSubjects),
		validateSubjects(p.Subjects))
}
