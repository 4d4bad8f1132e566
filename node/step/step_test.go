package step_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node/step"
)

func TestAStepWakesForTheEarliestTimeAwaited(t *testing.T) {
	env := step.Env{Now: 10}
	require.Equal(t, []bool{true, false, false, false}, []bool{env.Await(10), env.Await(30), env.Await(20), env.Await(40)})
	require.EqualValues(t, 20, env.Out.Wake)
}

func TestABackoffDoublesUpToAnHour(t *testing.T) {
	var backoff step.Backoff
	for _, seconds := range []float64{1, 2, 4, 60, 120, 240, 480, 960, 1920, 3600, 3600} {
		backoff.Extend(0)
		require.Equal(t, seconds, backoff.Until.Sub(0).Seconds())
	}
}
