package daemon

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func TestAnAnchorKeepsEachFlagUntilItIsGivenAgainOrForgotten(t *testing.T) {
	dir := t.TempDir()
	start := func(chosen AnchorOptions) PolicyFlags {
		chosen.Serve = true
		d := &Daemon{home: home{dir: dir}, options: Options{Anchor: chosen}}
		require.NoError(t, d.recallFlags())
		require.NoError(t, d.rememberFlags())
		return d.options.Anchor.PolicyFlags
	}
	first := PolicyFlags{Strict: []string{"A:*"}, Claimers: []string{"key"}, Attempts: 5}
	start(AnchorOptions{PolicyFlags: first})
	require.Equal(t, first, start(AnchorOptions{}))
	first.Strict = []string{"B:*"}
	require.Equal(t, first, start(AnchorOptions{PolicyFlags: PolicyFlags{Strict: first.Strict}}))
	require.Zero(t, start(AnchorOptions{Forget: true}))
	require.Zero(t, start(AnchorOptions{}))
}

func TestAStrictPatternThatNamesNoGoalIsFound(t *testing.T) {
	left := newUnmatched([]string{"A.Hard:*", "A.hard:*"})
	left.strike([]anchor.Goal{{Subject: crdt.Subject{Task: "A.Hard:bound"}}})
	require.Len(t, left, 1)
	require.Contains(t, left, "A.hard:*")
}
