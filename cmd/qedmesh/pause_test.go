package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/internal/daemon"
	"github.com/qedmesh/qedmesh/internal/donor"
	"github.com/qedmesh/qedmesh/node"
)

func TestResumeSaysWhetherThereWasAPause(t *testing.T) {
	t.Parallel()
	u := newUser(t, oneEasyGoal)
	u.run("pause").must()
	require.Equal(t, "Resumed.\nThe node is not running; this applies when it starts.\n", u.run("resume").must().stdout)
	require.Equal(t, "There was no pause to end.\n", u.run("resume").must().stdout)
}

func TestStatusShowsNothingStaleAfterAStart(t *testing.T) {
	t.Parallel()
	u := newUser(t, oneEasyGoal)
	u.run("pause").must()
	u.start("run", "--alone", "--goal", "Nothing:*").await(daemon.NoticePaused, 1)
	paused := u.awaitStatus(func(s daemon.Status) bool { return s.Running && len(s.Goals) > 0 })
	require.True(t, paused.Paused)
	require.NoError(t, donor.SetPause(paused.Data, donor.Pause{})) // as when its time is up, nobody tells the node
	require.False(t, u.status().Paused)

	require.Equal(t, "not yet read", describeGoals(node.Status{Reading: true}))
	require.Equal(t, "none", describeGoals(node.Status{}))
}
