package route

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

// admitted counts attempts until one more would gain nothing.
func admitted(odds Odds, value, cost float64) (attempts int) {
	for odds.Gain(attempts, value, cost) > 0 {
		attempts++
	}
	return attempts
}

func TestIndependentAttempts(t *testing.T) {
	odds := Odds{Each: 0.6}
	for _, row := range []struct {
		attempts         int
		success, utility float64
	}{{1, 0.6, 52}, {2, 0.84, 68}, {3, 0.936, 69.6}, {4, 0.9744, 65.44}, {50, 1, -300}} {
		utility := 0.0
		for made := range row.attempts {
			utility += odds.Gain(made, 100, 8)
		}
		require.InDelta(t, row.success, odds.Success(row.attempts), 1e-9)
		require.InDelta(t, row.utility, utility, 1e-9)
	}
	require.Equal(t, 3, admitted(odds, 100, 8))
}

func TestASharedBlindSpot(t *testing.T) {
	odds := Odds{Shared: 0.25, Each: 0.8}
	for attempts, success := range map[int]float64{1: 0.6, 2: 0.72, 3: 0.744, 50: 0.75} {
		require.InDelta(t, success, odds.Success(attempts), 1e-9)
	}
	require.Equal(t, 2, admitted(odds, 100, 8))
}

func recordOf(proofs, misses int) Record { return Record{float64(proofs), float64(misses)} }

func TestWhatIsAdmitted(t *testing.T) {
	for name, c := range map[string]struct {
		option      Option
		failedAlike int
		want        bool
	}{
		"a second try at 60%":        {Option{Tier: T4, Record: recordOf(59, 39), Draw: 0.5}, 1, true},
		"but no third":               {Option{Tier: T4, Record: recordOf(59, 39), Draw: 0.5}, 2, false},
		"a lane on trial":            {Option{Tier: T4, Record: recordOf(0, 19), Draw: 0.5}, 0, true},
		"one that failed its trial":  {Option{Tier: T4, Record: recordOf(0, 20), Draw: 0.5}, 0, false},
		"which still explores":       {Option{Tier: T4, Record: recordOf(0, 20), Draw: 0.01}, 0, true},
		"but not by repeating":       {Option{Tier: T4, Record: recordOf(0, 20), Draw: 0.01}, 1, false},
		"a cheap lane on those odds": {Option{Tier: T1, Record: recordOf(0, 20), Draw: 0.5}, 0, true},
		"tactics, whatever is said":  {Option{Tier: T0, Record: recordOf(0, 200), Draw: 0.5}, 64, true},
	} {
		require.Equal(t, c.want, c.option.Admits(c.failedAlike), name)
	}
}

func TestARecordForgets(t *testing.T) {
	var record Record
	for attempt := range 2000 {
		record = record.After(attempt >= 1000)
	}
	require.Greater(t, record.Mean(), 0.98)
	require.InDelta(t, memory, record.Attempts(), 1)
}

func TestTimeoutsAreCensored(t *testing.T) {
	var d Durations
	require.Equal(t, time.Minute, d.Mean(time.Minute))
	d.Add(10*time.Second, false)
	d.Add(20*time.Second, true)
	d.Add(30*time.Second, false)
	d.Add(time.Minute, true)
	// All last 10 s, three quarters 20 s more, and half of those the last 30 s.
	require.Equal(t, 36250*time.Millisecond, d.Mean(time.Minute))
}

func TestStoppedAttemptsDoNotBiasTheMean(t *testing.T) {
	const trials, limit = 50, 2.0
	dice, total := rand.New(rand.NewPCG(1, 2)), 0.0
	for range trials {
		var d Durations
		for range 2 * memory {
			takes, stopped := dice.ExpFloat64(), min(dice.ExpFloat64(), limit)
			d.Add(time.Duration(min(takes, stopped)*float64(time.Second)), stopped < takes)
		}
		require.Len(t, d.latest, memory)
		total += d.Mean(limit * time.Second).Seconds()
	}
	require.InDelta(t, 1-math.Exp(-limit), total/trials, 0.03) // the time really spent averages 0.49
}

func TestCheapFirstSharesATierBySpeed(t *testing.T) {
	options := []Option{{Lane: 1, Tier: T1, Pace: time.Second}, {Lane: 2, Tier: T1, Pace: 3 * time.Second}, {Lane: 3, Tier: T2}}
	dice := rand.New(rand.NewPCG(1, 2))
	require.InDelta(t, 0.75, Strategy(CheapFirst).Propensity(options, 1, dice), 0.1)
	require.Zero(t, Strategy(CheapFirst).Propensity(options, 3, dice))
}

func TestThompsonFollowsTheEvidence(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	strong := func(cheap, dear Record) float64 {
		return Strategy(Thompson).Propensity([]Option{{Lane: 1, Tier: T1, Record: cheap}, {Lane: 2, Tier: T3, Record: dear}}, 2, dice)
	}
	require.InDelta(t, 0.125, strong(Record{}, Record{}), 0.08) // one uniform is over four times another
	require.Equal(t, 1.0, strong(recordOf(1, 99), recordOf(60, 40)))
	require.Zero(t, strong(recordOf(50, 50), recordOf(90, 10)))
	require.Zero(t, Thompson([]Option{{Record: recordOf(0, 200), Draw: 0.01}, {Lane: 1, Tier: T1, Draw: 0.99}}).Lane)
}

func TestRestsAreBoundedAndHeedTheProvider(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fault := rapid.SampledFrom([]Fault{Quota, Transport, Unknown, Environment, Breach}).Draw(t, "fault")
		nth, advised := rapid.IntRange(1, 1000).Draw(t, "nth"), time.Duration(rapid.Int64().Draw(t, "advised"))
		rest := fault.Rest(nth, advised, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0)))
		require.GreaterOrEqual(t, rest, max(min(advised, forever), remedies[fault].first/2))
		require.LessOrEqual(t, rest, max(advised, remedies[fault].most))
		require.False(t, nth > 3 && fault.WorthWaiting(nth, rest))
	})
}
