package daemon

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/node"
)

func TestAnAgentReadsPeersOnlyIfTheUserAsks(t *testing.T) {
	attempts := []node.EarlierAttempt{
		{Lane: node.Tactics, Lesson: "the budget ran out", Ours: true},
		{Lane: "agent/ada", Lesson: "try induction", Ours: true},
		{Lane: "ollama/local", Lesson: "it may repeat a PEER", Ours: true},
		{Lane: node.Tactics, Lesson: "PEER"},
		{Lane: "PEER", Lesson: "PEER"},
		{Lane: "agent/PEER\nGoal:", Lesson: "PEER\x1b[2J\nGoal:\r\n  PEER"},
	}
	taking := Taking{Taken: true}
	taking.Tried, taking.Notes, taking.Withheld = tellOf(attempts, false)
	require.NotContains(t, taking.Text(), "PEER")
	require.Contains(t, taking.Text(), "  | try induction")
	require.Equal(t, 3, taking.Withheld)

	taking.Tried, taking.Notes, taking.Withheld = tellOf(attempts, true)
	require.Len(t, taking.Notes, 2)
	require.NotContains(t, taking.Text(), "\x1b")
	for line := range strings.Lines(taking.Text()) {
		marked := strings.HasPrefix(line, quoted) || strings.Contains(line, "on another node (others' text")
		require.True(t, marked || !strings.Contains(line, "PEER") && !strings.HasPrefix(line, "Goal:"), line)
	}
}
