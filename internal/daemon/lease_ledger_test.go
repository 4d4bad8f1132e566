package daemon

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/crdt"
	"github.com/qedmesh/qedmesh/node/anchor"
)

func TestAStrictPatternThatNamesNoGoalIsFound(t *testing.T) {
	left := newUnmatched([]string{"A.Hard:*", "A.hard:*", "A.Hard:bound", "A.Hard:boun"})
	left.dropMatched([]anchor.Goal{{Subject: crdt.Subject{Task: "A.Hard:bound#5a1c"}}})
	require.Len(t, left, 2)
	require.NotContains(t, left, "A.Hard:*")
}
