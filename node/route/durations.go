package route

import (
	"cmp"
	"slices"
	"time"
)

// Durations is how long a lane's latest attempts took to come to an answer.
type Durations struct{ latest []duration }

type duration struct {
	spent    time.Duration
	censored bool
}

// Add notes an attempt. A censored one was stopped, by its time limit or by a
// rival's proof, and says only that its answer would have taken longer.
func (d *Durations) Add(spent time.Duration, censored bool) {
	d.latest = append(d.latest[max(0, len(d.latest)+1-memory):], duration{spent, censored})
}

// Mean is the time that an attempt is expected to take when it is stopped at
// limit: the area under the Kaplan–Meier curve. With no evidence it is limit.
func (d *Durations) Mean(limit time.Duration) time.Duration {
	order := func(d duration) time.Duration {
		if d.censored { // it outlasted an answer that came at the same moment
			return 2*d.spent + 1
		}
		return 2 * d.spent
	}
	sorted := slices.SortedFunc(slices.Values(d.latest), func(a, b duration) int { return cmp.Compare(order(a), order(b)) })
	area, unanswered, last := 0.0, 1.0, time.Duration(0)
	for i, attempt := range sorted {
		at := min(attempt.spent, limit)
		area, last = area+unanswered*float64(at-last), at
		if !attempt.censored {
			unanswered *= 1 - 1/float64(len(sorted)-i)
		}
	}
	return time.Duration(area + unanswered*float64(limit-last))
}
