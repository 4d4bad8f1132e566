package sandbox

import (
	"os"
	"strconv"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestConfinedProgramCannotLeaveItsGroup(t *testing.T) {
	c := helper(t, "leave-group")
	said, err := runConfined(t, c, Permissions{Read: []string{c.Path}})
	require.Error(t, err)
	require.Contains(t, said, "permission denied")
}

// The file may be written, so that on any kernel it is the filter that refuses.
func TestOnlyOpeningToWriteEmptiesAFile(t *testing.T) {
	path := t.TempDir() + "/file"
	for mode, left := range map[int]string{syscall.O_RDONLY: "kept", syscall.O_ACCMODE: "kept", syscall.O_WRONLY: "", syscall.O_RDWR: ""} {
		require.NoError(t, os.WriteFile(path, []byte("kept"), 0o600))
		c := helper(t, "open", path, strconv.Itoa(mode|syscall.O_TRUNC))
		said, err := runConfined(t, c, Permissions{Read: []string{c.Path}, Write: []string{path}})
		require.Equal(t, left == "", err == nil, said)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		require.Equal(t, left, string(content))
	}
}

func TestAPairOfSocketsMustBeConnectedForGood(t *testing.T) {
	for kind, allowed := range map[int]bool{syscall.SOCK_STREAM | syscall.SOCK_CLOEXEC: true, syscall.SOCK_DGRAM: false, syscall.SOCK_RAW: false} {
		c := helper(t, "pair", strconv.Itoa(kind))
		said, err := runConfined(t, c, Permissions{Read: []string{c.Path}})
		require.Equal(t, allowed, err == nil, said)
	}
}
