package sandbox

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConfinedProgramCannotLeaveItsGroup(t *testing.T) {
	c := helper(t, "leave-group")
	said, err := runConfined(t, c, Policy{Read: []string{c.Path}})
	require.Error(t, err)
	require.Contains(t, said, "permission denied")
}
