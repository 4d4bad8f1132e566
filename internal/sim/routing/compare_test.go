package routing

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/simnet"
)

func TestAnIntervalIsStudents(t *testing.T) {
	got := estimate([]float64{1, 2, 3, 4, 5})
	require.InDelta(t, 3, got.Mean, 1e-9)
	require.InDelta(t, 1.963, got.Error, 1e-3)
}

func TestToBeatAPolicyALeadMustBeSureAndWorthHaving(t *testing.T) {
	all := newSeries(3)
	for i, values := range [][]float64{{50, 60, 70}, {60, 70, 80}, {60.1, 70.1, 80.1}, {90, 40, 90}, {60, 70, 80}} {
		all[i].value = values
	}
	rows := tableOf("test", all).Rows
	require.Equal(t, []simnet.Routing{simnet.CheapFirst, simnet.StrongFirst, simnet.Thompson}, rows[0].BeatenBy)
	require.Empty(t, rows[1].BeatenBy)
}

func TestEveryPolicyRunsOnTheSameGoals(t *testing.T) {
	scenario, err := simnet.Load("lanes-specialists")
	require.NoError(t, err)
	scenario.Goals = 40
	comparison, err := Compare(t.Context(), []*simnet.Scenario{scenario}, 1, 4)
	require.NoError(t, err)
	require.Empty(t, comparison.Broken)
	static, cheap, strong := comparison.Overall.Rows[0], comparison.Overall.Rows[1], comparison.Overall.Rows[2]
	require.Less(t, static.Proved.Mean, cheap.Proved.Mean)
	require.Equal(t, cheap.Proved, strong.Proved)
	require.Less(t, cheap.Cost.Mean, strong.Cost.Mean)
	require.Equal(t, simnet.CheapFirst, comparison.Choice)
}

func TestAScenarioWithoutModelsIsRefused(t *testing.T) {
	scenario, err := simnet.Load(simnet.DefaultName)
	require.NoError(t, err)
	_, err = Compare(t.Context(), []*simnet.Scenario{scenario}, 1, 2)
	require.ErrorContains(t, err, "nothing to route")
}
