package simnet

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func ran(from, to int, ending Ending) *attempt {
	span := interval{time.Duration(from) * time.Second, time.Duration(to) * time.Second}
	return &attempt{stints: []interval{span}, ending: ending, ended: span.to}
}

func pass(budget time.Duration, from, to int) *attempt {
	missed := ran(from, to, Missed)
	missed.budget = budget
	return missed
}

func TestWhatCountsAsDuplicated(t *testing.T) {
	for name, c := range map[string]struct {
		attempts []*attempt
		want     Effort
	}{
		"one attempt":             {[]*attempt{ran(0, 10, Proved)}, Effort{Needed: 10}},
		"a rival that ends later": {[]*attempt{ran(0, 10, Proved), ran(4, 13, Proved)}, Effort{Needed: 10, Overlap: 6, AfterProof: 3}},
		"a repeated failure":      {[]*attempt{ran(0, 10, Failed), ran(50, 60, Failed)}, Effort{Needed: 10, AfterFailure: 10}},
		"all of a yielded start":  {[]*attempt{ran(0, 8, Cancelled), ran(7, 17, Proved)}, Effort{Needed: 10, Overlap: 8}},
		"a crash, then a retry":   {[]*attempt{ran(0, 8, Interrupted), ran(20, 30, Proved)}, Effort{Needed: 10, Lost: 8}},
		"a crash of two rivals":   {[]*attempt{ran(0, 8, Interrupted), ran(2, 9, Interrupted)}, Effort{Lost: 9, Overlap: 6}},
		"a crash of a duplicate":  {[]*attempt{ran(0, 10, Proved), ran(2, 5, Interrupted)}, Effort{Needed: 10, Overlap: 3}},
		"passes, then a proof":    {[]*attempt{pass(1, 0, 1), pass(4, 5, 9), ran(20, 30, Proved)}, Effort{Needed: 10, Passes: 5}},
		"a repeated pass":         {[]*attempt{pass(4, 0, 4), pass(1, 5, 6), ran(20, 30, Proved)}, Effort{Needed: 10, Passes: 4, Overlap: 1}},
		"a pass after a proof":    {[]*attempt{ran(0, 10, Proved), pass(1, 20, 21)}, Effort{Needed: 10, AfterProof: 1}},
		"rivals still at work":    {[]*attempt{ran(90, 200, Proved), ran(95, 150, Proved)}, Effort{Needed: 10, Overlap: 5}},
	} {
		require.Equal(t, c.want, measure(c.attempts, 100*time.Second), name)
	}
}

func TestEverySecondIsCountedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var attempts []*attempt
		total, until := 0.0, time.Duration(rapid.IntRange(0, 100).Draw(t, "until"))*time.Second
		for range rapid.IntRange(0, 6).Draw(t, "attempts") {
			from, ending := rapid.IntRange(0, 60).Draw(t, "from"), rapid.SampledFrom([]Ending{Proved, Failed, Missed, Refused, Cancelled, Interrupted}).Draw(t, "ending")
			a := ran(from, from+rapid.IntRange(1, 40).Draw(t, "length"), ending)
			attempts, total = append(attempts, a), total+a.spent(until).Seconds()
		}
		e := measure(attempts, until)
		require.InDelta(t, total, e.Total(), 1e-9)
		require.GreaterOrEqual(t, min(e.Needed, e.Lost, e.Overlap, e.AfterProof, e.AfterFailure), 0.0)
		require.LessOrEqual(t, e.Needed+e.Lost, until.Seconds(), "one node alone cannot have worked longer than the run")
	})
}
