package queues

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func compare(t *testing.T, w Workload, seeds int) map[string]Outcome {
	outcomes, err := Compare(w, 1, seeds)
	require.NoError(t, err)
	byName := map[string]Outcome{}
	for _, outcome := range outcomes {
		byName[outcome.Policy] = outcome
	}
	return byName
}

func TestReferenceWorkload(t *testing.T) {
	got := compare(t, Reference, 20)
	// The tolerances are about three standard errors of the difference of two means of 20 runs.
	for name, want := range map[string]struct{ verified, pending, debt, debtWithin, wait float64 }{
		"fifo":         {503.25, 296.75, 366.4, 35, 18.6},
		"highest-risk": {539.65, 260.35, 143.7, 18, 1.5},
		"cheapest":     {605.8, 194.2, 416.6, 35, 2.3},
		"rwvb":         {508, 292, 361.8, 35, 15.1},
		"rwvb-fan-out": {490.3, 15.9, 8.0, 3, 2.5},
	} {
		require.InDelta(t, want.verified, got[name].Verified, 12, name)
		require.InDelta(t, want.pending, got[name].Pending, 12, name)
		require.InDelta(t, want.debt, got[name].Debt, want.debtWithin, name)
		require.InDelta(t, want.wait, got[name].MeanWait, 0.8, name)
	}
	require.LessOrEqual(t, got["qedmesh"].Debt, 4.0)
	require.GreaterOrEqual(t, got["qedmesh"].Verified, 0.97*got["fifo"].Verified)
	for name, outcome := range got {
		require.LessOrEqual(t, outcome.Compute, Reference.Capacity*float64(Reference.Windows), name)
	}
}

func TestDefaultSettlesWhereOthersOscillate(t *testing.T) {
	both := Halved
	both.Name, both.Delay = "halved and delayed", Delayed.Delay
	for _, w := range []Workload{Halved, Delayed, both} {
		noisy := compare(t, w, 3)
		require.Less(t, noisy["qedmesh"].Swing, 0.75, w.Name) // rounding alone gives up to 0.5
		require.Less(t, noisy["qedmesh"].SettledDebt, 4.0, w.Name)

		w.Even = true
		even := compare(t, w, 1)
		settled := even["qedmesh"].FanOuts[w.Windows*3/4:]
		require.Equal(t, slices.Repeat([]float64{w.capacityAt(w.Windows)}, len(settled)), settled, w.Name)
		require.Greater(t, even["aimd"].Swing, 1.0, w.Name)
	}
}

func TestASeedGivesOneResult(t *testing.T) {
	require.Equal(t, compare(t, Reference, 1), compare(t, Reference, 1))
}
