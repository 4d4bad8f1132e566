package sandbox

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAProgramThatMayNotWriteCannotChangeAFilesModeOrTimes(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(dir+"/file", nil, 0o600))
	for _, script := range []string{`chmod 644 "$0"`, `touch -c "$0"`} {
		said, err := runConfined(t, shell(script, dir+"/file"), Policy{Read: []string{dir}})
		require.Error(t, err, script)
		require.Contains(t, said, "Permission denied")
		said, err = runConfined(t, shell(script, dir+"/file"), Policy{Write: []string{dir}})
		require.NoError(t, err, said)
	}
}

func TestConfinedProgramCannotLeaveItsGroup(t *testing.T) {
	c := helper(t, "leave-group")
	said, err := runConfined(t, c, Policy{Read: []string{c.Path}})
	require.Error(t, err)
	require.Contains(t, said, "permission denied")
}
