package route

import "gonum.org/v1/gonum/stat/distuv"

// Class is the goals on which a lane is expected to do alike.
type Class struct {
	Size   int // of the statement, from 0 to Sizes-1
	Failed int // how many other lanes have failed at the goal, up to a few
}

// Sizes is how many sizes of statement there are.
const Sizes = 3

// ClassOf classes a goal. Counting the lanes that have failed lets a record show
// that one lane shares another's blind spots.
func ClassOf(statement string, failedLanes int) Class {
	const bytesPerSize, mostFailed = 120, 3
	return Class{Size: min(len(statement)/bytesPerSize, Sizes-1), Failed: min(failedLanes, mostFailed)}
}

// Record is a lane's results in one class, the older ones counting for less. It
// stands for a Beta posterior, from a uniform prior, on the chance of a proof.
type Record struct{ Proofs, Misses float64 }

// memory is about how many attempts a record remembers.
const memory = 200

// After returns the record with one more attempt that ran its course.
func (r Record) After(proved bool) Record {
	const kept = 1 - 1.0/memory
	r.Proofs, r.Misses = r.Proofs*kept, r.Misses*kept
	if proved {
		r.Proofs++
	} else {
		r.Misses++
	}
	return r
}

// Attempts is how much evidence the record holds.
func (r Record) Attempts() float64 { return r.Proofs + r.Misses }

// Mean is the expected chance of a proof.
func (r Record) Mean() float64 { return r.posterior().Mean() }

// Sample turns a uniform draw into one from the posterior.
func (r Record) Sample(draw float64) float64 { return r.posterior().Quantile(draw) }

func (r Record) posterior() distuv.Beta { return distuv.Beta{Alpha: 1 + r.Proofs, Beta: 1 + r.Misses} }
