package crdt

import (
	"errors"
	"time"
)

// Seed selects the strategy of a search by tactics. Zero is that of every ordinary attempt.
type Seed uint32

// MaxSeed is the highest that a record may name.
const MaxSeed Seed = 1 << 30

// DeepAttempt says that its author searches a failed goal with a seed, or has done so and found
// no proof. It keeps nobody off the goal: it only spares other nodes the same search.
type DeepAttempt struct {
	Subject Subject       `cbor:"1,keyasint"`
	Header  Hash          `cbor:"2,keyasint"` // as in Failure
	Lemmas  Hash          `cbor:"3,keyasint,omitzero"`
	Seed    Seed          `cbor:"4,keyasint"`
	Budget  time.Duration `cbor:"5,keyasint"`
	Ended   bool          `cbor:"6,keyasint,omitempty"`
	Spent   time.Duration `cbor:"7,keyasint,omitempty"`
}

// Kind implements Body.
func (DeepAttempt) Kind() Kind { return KindDeepAttempt }

func (a DeepAttempt) tasks() []Task { return []Task{a.Subject.Task} }

func (a DeepAttempt) validate() error {
	if a.Seed == 0 || a.Seed > MaxSeed {
		return errors.New("its seed is out of range")
	}
	return a.Subject.Task.validate()
}
