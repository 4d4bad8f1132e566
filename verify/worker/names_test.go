package worker

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/qedmesh/qedmesh/verify/sandbox"
)

var update = flag.Bool("update", false, "rewrite the list of Lean's names")

// Each name is one more that a release of Lean may change, so a new one has to show in a review.
func TestLeansNamesAreListed(t *testing.T) {
	t.Parallel()
	const list = "testdata/names.txt"
	lean := findLean(t)
	program, err := Build(t.Context(), &sandbox.Supervisor{}, lean, nil)
	require.NoError(t, err)
	modules, _, err := readModules(leanSources)
	require.NoError(t, err)
	units, err := planUnits(modules)
	require.NoError(t, err)
	b := builder{
		supervisor: &sandbox.Supervisor{}, lean: lean, dir: filepath.Dir(filepath.Dir(program)),
		scratch: t.TempDir(), cores: semaphore.NewWeighted(1),
	}
	require.NoError(t, b.askReserved(t.Context(), leanSources))
	for _, u := range units {
		require.NoError(t, b.elaborate(t.Context(), u)) // from the cache
	}
	script := exec.CommandContext(t.Context(), lean.Bin("lean"), "testdata/Names.lean")
	script.Env = append(lean.Env(), "LEAN_PATH="+b.scratch)
	used, err := script.CombinedOutput()
	require.NoError(t, err, "%s", used)
	if *update {
		require.NoError(t, os.WriteFile(list, used, 0o600))
	}
	listed, err := os.ReadFile(list)
	require.NoError(t, err)
	require.Equal(t, string(listed), string(used), "check the new names against every supported Lean, and run this test with -update")
}

// Lean moves its modules about far more often than it changes a name.
func TestNoModuleOfLeansIsImportedAlone(t *testing.T) {
	for path, source := range ReadSources(t) {
		for _, imported := range ParseHeader(source).Imports {
			require.Regexp(t, `^(Init|Lean|Qedmesh\..*)$`, imported.Module, path)
		}
	}
}
