package simnet

import (
	"cmp"
	"slices"
	"time"

	"github.com/qedmesh/qedmesh/crdt"
)

// Ending is how an attempt ended.
type Ending string

// The endings. An attempt that was still running when the run ended has none.
const (
	Proved      Ending = "proved"
	Failed      Ending = "failed"
	Missed      Ending = "missed"      // a pass found no proof
	Refused     Ending = "refused"     // its lane was out, or would not take the goal
	Cancelled   Ending = "cancelled"   // its node stopped it
	Interrupted Ending = "interrupted" // its machine crashed, left or stayed paused
)

type interval struct{ from, to time.Duration }

// within returns how much of the interval lies between two times.
func (i interval) within(from, to time.Duration) time.Duration {
	return max(0, min(i.to, to)-max(i.from, from))
}

// attempt is the history of one attempt.
type attempt struct {
	goal    crdt.Subject
	lane    string
	seed    crdt.Seed
	budget  time.Duration
	machine int
	stints  []interval // when it was running
	ending  Ending
	instead string // what it found in place of a proof, if anything
	ended   time.Duration
}

func (a *attempt) within(from, to time.Duration) (total time.Duration) {
	for _, stint := range a.stints {
		total += stint.within(from, to)
	}
	return total
}

func (a *attempt) spent(until time.Duration) time.Duration { return a.within(0, until) }

func (a *attempt) endedBy(until time.Duration, endings ...Ending) bool {
	return a.ended <= until && slices.Contains(endings, a.ending)
}

// Effort divides all attempt time, in seconds, by what came of it.
type Effort struct {
	// Needed is one attempt on each goal: the first to run its course, or else the longest.
	Needed float64 `json:"needed_s"`
	// Passes is the first try at each small budget, where it found no proof.
	Passes float64 `json:"passes_s"`
	// Lost went down with a machine or a lane while no other was working on the goal.
	Lost float64 `json:"lost_s"`
	// The rest is duplicated: before the needed attempt ended, after it found a
	// proof, or after it failed.
	Overlap      float64 `json:"overlap_s"`
	AfterProof   float64 `json:"after_proof_s"`
	AfterFailure float64 `json:"after_failure_s"`
}

// Duplicated returns the attempt time beyond what one node alone needed.
func (e Effort) Duplicated() float64 { return e.Overlap + e.AfterProof + e.AfterFailure }

// Total returns all attempt time.
func (e Effort) Total() float64 { return e.Needed + e.Passes + e.Lost + e.Duplicated() }

// DuplicateRatio returns the duplicated share of attempt time.
func (e Effort) DuplicateRatio() float64 { return ratio(e.Duplicated(), e.Total()) }

func ratio(part, whole float64) float64 {
	if whole == 0 {
		return 0
	}
	return part / whole
}

// byGoal groups attempts by their goal, lane and seed, in the order in which each was first tried.
func byGoal(attempts []*attempt) [][]*attempt {
	var groups [][]*attempt
	type key struct {
		goal crdt.Subject
		lane string
		seed crdt.Seed
	}
	index := map[key]int{}
	for _, a := range attempts {
		k := key{a.goal, a.lane, a.seed}
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], a)
	}
	return groups
}

// isNews reports whether an attempt is a pass that missed before any other had
// run its course with as large a budget, or found a proof.
func (a *attempt) isNews(rivals []*attempt, until time.Duration) bool {
	if a.ending != Missed {
		return false
	}
	before := true
	for _, other := range rivals {
		if other == a {
			before = false
		}
		earlier := other.ended < a.ended || other.ended == a.ended && before
		if earlier && (other.endedBy(until, Proved) || other.endedBy(until, Missed, Failed) && other.budget >= a.budget) {
			return false
		}
	}
	return true
}

// needed returns the one attempt on a goal that does not count as a duplicate.
// It is nil if all were interrupted.
func needed(attempts []*attempt, until time.Duration) (best *attempt, finished bool) {
	for _, a := range attempts {
		switch {
		case a.endedBy(until, Proved, Failed):
			if !finished || a.ended < best.ended {
				best, finished = a, true
			}
		case !finished && a.ending != Missed && !a.endedBy(until, Interrupted, Refused) && (best == nil || a.spent(until) > best.spent(until)):
			best = a
		}
	}
	return best, finished
}

// measure divides the attempt time up to a moment.
func measure(attempts []*attempt, until time.Duration) Effort {
	var e Effort
	for _, rivals := range byGoal(attempts) {
		best, finished := needed(rivals, until)
		began, settled := until, until
		if best != nil && len(best.stints) > 0 {
			began = min(until, best.stints[0].from)
			e.Needed += best.spent(until).Seconds()
		}
		late := &e.AfterFailure
		if finished {
			settled = best.ended
			if best.ending == Proved {
				late = &e.AfterProof
			}
		}
		var early time.Duration
		var interrupted []interval
		for _, a := range rivals {
			if a == best {
				continue
			}
			if a.isNews(rivals, until) {
				e.Passes += a.spent(until).Seconds()
				continue
			}
			early += a.within(0, settled)
			*late += a.within(settled, until).Seconds()
			if a.endedBy(until, Interrupted, Refused) {
				interrupted = append(interrupted, a.stints...)
			}
		}
		lost := covered(interrupted, began)
		e.Lost += lost.Seconds()
		e.Overlap += (early - lost).Seconds()
	}
	return e
}

// covered returns how much of the time before a moment lies in any interval.
func covered(intervals []interval, until time.Duration) (total time.Duration) {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.from, b.from) })
	var reached time.Duration
	for _, i := range intervals {
		total += i.within(reached, until)
		reached = max(reached, i.to)
	}
	return total
}
