package need

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAMissingProgramSkipsExceptInCI(t *testing.T) {
	const wanted = "TEST_WANTED_PROGRAM"
	if name := os.Getenv(wanted); name != "" {
		require.FileExists(t, Program(t, name))
		return
	}
	list := filepath.Join(t.TempDir(), "skipped")
	run := func(program, ci string) string {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), wanted+"="+program, "CI="+ci, skipList+"="+list)
		output, _ := child.CombinedOutput() // which says how it ended
		return string(output)
	}
	require.Contains(t, run("git", "true"), "--- PASS")
	require.Contains(t, run("no-such-program", "true"), "--- FAIL")
	require.Contains(t, run("no-such-program", ""), "--- SKIP")
	skipped, err := os.ReadFile(list)
	require.NoError(t, err)
	require.Equal(t, t.Name()+"\n", string(skipped))
}
