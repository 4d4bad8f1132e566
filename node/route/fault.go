package route

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

// Fault is why a lane could not give a goal a fair try. None counts against the
// goal or against the lane's record of proofs. The zero value is no fault.
type Fault uint8

// The faults.
const (
	// Quota is a refusal for rate or quota, by the provider or by the user's own cap.
	Quota Fault = iota + 1
	// Transport is a call that failed in a way that is likely to pass.
	Transport
	// Unknown is a call that hung or was cut off, and may have been charged for.
	Unknown
	// Environment is a missing program, model or sandbox, or a login that has expired.
	Environment
	// Breach is a program that did what it must not. Its lane stays out for the run.
	Breach
)

// Error is a fault, as a lane reports it.
type Error struct {
	Fault      Fault
	RetryAfter time.Duration // zero unless the provider or a cap names a time
	Err        error
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// ErrUnsuited says that a lane works, but cannot take this one goal.
var ErrUnsuited = errors.New("the lane cannot take this goal")

// remedy is how long a lane rests after a fault, and how long it is waited for.
type remedy struct {
	name        string
	first, most time.Duration
	// tries is how many faults in a row a node that would otherwise exit sits through.
	tries int
}

// forever outlasts any run.
const forever = 100 * 365 * 24 * time.Hour

var remedies = map[Fault]remedy{
	Quota:       {"quota", 4 * time.Second, time.Hour, 2},
	Transport:   {"transport", time.Second, 15 * time.Minute, 3},
	Unknown:     {"unknown outcome", 8 * time.Second, time.Hour, 1},
	Environment: {"environment", 2 * time.Minute, time.Hour, 0},
	Breach:      {"breach", 2 * forever, 2 * forever, 0},
}

func (f Fault) String() string { return remedies[f].name }

// MarshalText gives the fault's name.
func (f Fault) MarshalText() ([]byte, error) { return []byte(f.String()), nil }

// UnmarshalText reads a fault's name.
func (f *Fault) UnmarshalText(name []byte) error {
	for known, remedy := range remedies {
		if remedy.name == string(name) {
			*f = known
			return nil
		}
	}
	return fmt.Errorf("%q is not a lane's fault", name)
}

// Rest returns how long a lane rests after its nth fault in a row, counted from
// one. The time doubles up to a cap, its upper half is random so that nodes do
// not return together, and it is never less than the provider advised.
func (f Fault) Rest(nth int, advised time.Duration, dice *rand.Rand) time.Duration {
	remedy := remedies[f]
	ceiling := remedy.first
	for ; nth > 1 && ceiling < remedy.most; nth-- {
		ceiling = min(2*ceiling, remedy.most)
	}
	return max(min(advised, forever), ceiling/2+time.Duration(dice.Int64N(int64(ceiling/2)+1)))
}

// WorthWaiting reports whether a node that has nothing else to do should sit out
// the rest that follows the nth fault in a row.
func (f Fault) WorthWaiting(nth int, rest time.Duration) bool {
	const longestWait = 2 * time.Minute
	return nth <= remedies[f].tries && rest <= longestWait
}
