package workspace

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestADeclarationsNameSelectsAllItsGoals(t *testing.T) {
	selected, err := Select([]string{"steps"})
	require.NoError(t, err)
	require.True(t, selected("Tiny.Basic:steps#aaaaaa"))
	require.False(t, selected("Tiny.Basic:Nat.add_swap"))
}
