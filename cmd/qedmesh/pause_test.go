package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestResumeSaysWhetherThereWasAPause(t *testing.T) {
	t.Parallel()
	u := newUser(t, oneEasyGoal)
	u.run("pause").must()
	require.Equal(t, "Resumed.\nThe node is not running; this applies when it starts.\n", u.run("resume").must().stdout)
	require.Equal(t, "There was no pause to end.\n", u.run("resume").must().stdout)
}
