package simnet

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// onlyModels leaves every goal to the models.
const onlyModels = "nodes 2\ngoals 60\nprofile tactic 0%\nmerge-queue off\n"

func TestFaultsOfAModelCostNoProofAndNoDearerCall(t *testing.T) {
	const models = onlyModels + "model t1 40% 5s\nmodel t2 80% 5s\n"
	calm := play(t, models)
	require.Equal(t, calm.Provable, calm.Proved)
	for name, c := range map[string]struct {
		lines string
		// A node calls once for each rest, or four times if it has had no warning.
		mostRefused, mostHung int
	}{
		"a spent quota":    {"ration all t1 10 5m", 24, 0},
		"a server is down": {"outage all t1 down 10m", 30, 0},
		"a login expires":  {"outage all t1 logged-out 10m", 16, 0},
		"calls hang":       {"outage all t1 hangs 5m", 0, 16},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := play(t, models+c.lines)
			require.Equal(t, calm.Proved, r.Proved)
			require.Greater(t, r.MeanToProof, calm.MeanToProof)
			require.LessOrEqual(t, r.Spending.Refused, c.mostRefused)
			require.InDelta(t, calm.Spending.Cost, r.Spending.Cost, float64(c.mostHung))
		})
	}
}

func TestAPeerWhoseModelWorksTakesTheGoals(t *testing.T) {
	t.Parallel()
	play(t, onlyModels+"model t1 100% 5s\noutage n1 t1 logged-out 1h\nat 10m expect proved n1 >= 58\nexpect calls = 60")
}

func TestAClockThatJumpsAheadEndsARestEarly(t *testing.T) {
	t.Parallel()
	play(t, onlyModels+"model t1 50% 5s\nration all t1 10 5m\nat 2m skew all 1m\nduration 10m")
}

func TestASharedBlindSpotStopsTheEscalation(t *testing.T) {
	t.Parallel()
	r := play(t, "nodes 1\ngoals 300\nprofile tactic 0%\nmerge-queue off\nmodel t1 100% 5s\nmodel t4 100% 5s\nblind-spot 80%")
	const blindGoals = 240
	require.Less(t, r.Spending.Calls-r.Goals, blindGoals/2, "calls to the strong model")
	require.InDelta(t, r.Provable, r.Proved, 2)
}

func TestPassesAreNotRepeatedAcrossTheMesh(t *testing.T) {
	t.Parallel()
	r := play(t, "nodes 6\ngoals 240\nprofile tactic\nmerge-queue off\nexpect duplicates <= 0.5%\nexpect busy >= 90%")
	require.Positive(t, r.Effort.Passes)
}
