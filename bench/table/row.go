package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// row is one line of the table. One without a target is for information.
type row struct {
	work, ours, against, result, target string
	met                                 bool
}

// faster compares two times for the same work.
func faster(work string, ours time.Duration, rival string, theirs time.Duration, target float64) row {
	return row{work: work, ours: brief(ours), against: rival + ": " + brief(theirs)}.atLeast(theirs.Seconds()/ours.Seconds(), target)
}

func (r row) atLeast(ratio, target float64) row {
	r.result, r.met = times(ratio), ratio >= target
	if target > 0 {
		r.target = times(target)
	}
	return r
}

// costsAtMost compares two CPU times for like work.
func costsAtMost(work string, ours cost, rival string, theirs cost, limit float64) row {
	ratio := ours.cpu.Seconds() / theirs.cpu.Seconds()
	return row{
		work: work, ours: brief(ours.cpu) + " of CPU", against: rival + ": " + brief(theirs.cpu),
		result: times(ratio), target: "at most " + times(limit), met: ratio <= limit,
	}
}

func within(work string, ours, limit time.Duration) row {
	return row{work: work, ours: brief(ours), target: "under " + brief(limit), met: ours < limit}
}

// growthLimit is the most that ten times the input may cost.
const growthLimit = 12

// growth compares the cost of an input with that of a tenth of it.
func growth(work string, usual, tenfold cost) row {
	inTime, inMemory := tenfold.cpu.Seconds()/usual.cpu.Seconds(), float64(tenfold.memory)/float64(usual.memory)
	return row{
		work: work, ours: tenfold.String(), against: "a tenth: " + usual.String(),
		result: times(inTime) + ", " + times(inMemory), target: "at most " + times(growthLimit), met: max(inTime, inMemory) <= growthLimit,
	}
}

const tableHead = "| Work | qedmesh | Against | Ratio | Target |\n|---|---|---|---|---|"

func (r row) String() string {
	if r.target != "" && !r.met {
		r.target += ": **missed**"
	}
	return fmt.Sprintf("| %s | %s | %s | %s | %s |", r.work, r.ours, r.against, r.result, r.target)
}

func times(ratio float64) string { return significant(ratio) + "×" }

func brief(d time.Duration) string {
	if d < time.Second {
		return significant(d.Seconds()*1000) + " ms"
	}
	return significant(d.Seconds()) + " s"
}

func significant(value float64) string {
	if value >= 100 {
		return fmt.Sprintf("%.0f", value)
	}
	return fmt.Sprintf("%.3g", value)
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

// timed returns how long work takes by the clock.
func timed(work func()) time.Duration {
	started := time.Now()
	work()
	return time.Since(started)
}

// typical is the median of several timings.
func typical(work func()) time.Duration {
	timings := make([]time.Duration, 5)
	for i := range timings {
		timings[i] = timed(work)
	}
	return median(timings)
}
