package workspace

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
)

func TestAGoalAnswersToWhatPeopleCallIt(t *testing.T) {
	goals := []node.Listing{
		{ID: "Tiny.Basic:Nat.add_swap", File: "Tiny/Basic.lean", Line: 2},
		{ID: "Tiny.Basic:steps#aaaaaa", File: "Tiny/Basic.lean", Line: 5},
		{ID: "Tiny.Basic:steps#bbbbbb", File: "Tiny/Basic.lean", Line: 6},
	}
	for _, name := range []string{"add_swap", "Nat.add_swap", "Tiny.Basic.Nat.add_swap", "Basic:Nat.add_swap", "Tiny/Basic.lean:2"} {
		task, err := FindGoal(name, goals)
		require.NoError(t, err)
		require.Equal(t, goals[0].ID, task)
	}
	for name, want := range map[string]string{
		"swap":            `there is no goal "swap";`,
		"Tiny.Basic:step": "did you mean steps?",
		"steps":           "names 2 goals; give an id, such as Tiny.Basic:steps#aaaaaa or",
	} {
		_, err := FindGoal(name, goals)
		require.ErrorContains(t, err, want)
	}
	selected, err := Select([]string{"steps"})
	require.NoError(t, err)
	require.True(t, selected(goals[1].ID))
	require.False(t, selected(goals[0].ID))
}
