package crdt

import "time"

// Time is a wall-clock instant in Unix milliseconds. Zero means unset.
type Time int64

// At converts t.
func At(t time.Time) Time { return Time(t.UnixMilli()) }

// Add returns the instant d after t.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns how long after earlier t is.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t-earlier) * time.Millisecond }

// Std converts t back.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)) }
