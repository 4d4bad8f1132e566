package lake

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/qedmesh/qedmesh/verify/progress"
)

func TestMathlibsCacheIsFetchedOnlyWhenLakeWouldCompileIt(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"lakefile.toml": lakefile + "[[require]]\nname = \"mathlib\"\npath = \"mathlib\"\n",
		"P/Base.lean":   "prelude\n", "P/Own.lean": "import P.Base\n", "P/A.lean": "import Mathlib\n", "P/B.lean": "import Mathlib\nimport P.Base\n",
		"mathlib/lakefile.toml": "name = \"mathlib\"\n[[lean_lib]]\nname = \"Mathlib\"\n[[lean_exe]]\nname = \"cache\"\nroot = \"Cache\"\n",
		"mathlib/Mathlib.lean":  "prelude\n",
		"mathlib/Cache.lean": `def main (args : List String) : IO Unit := do
  IO.FS.writeFile "fetched" (toString args)
  IO.eprintln "Warning: some files were not found in the cache."`,
	}, "P")
	var told []string
	downloads := 0
	c.lake.waits = progress.NewReporter(func(line string) {
		if !strings.Contains(line, " so far") {
			told = append(told, line)
		}
	})
	c.lake.download = func(ctx context.Context, download func(context.Context) error) error {
		downloads++
		return download(ctx)
	}
	require.Empty(t, c.setupOf(t, "P/Own.lean").problem)
	require.Zero(t, downloads, "only the project's own module was missing")

	require.Empty(t, c.setupOf(t, "P/A.lean").problem, "Lake compiles what the cache lacks")
	require.Equal(t, "[get]", c.read(t, "fetched"))
	require.Len(t, told, 2)
	require.Contains(t, told[1], "takes hours")

	require.NoError(t, os.Remove(filepath.Join(c.dir, "fetched")))
	c.setups = newSetups(c.lake) // as in the next run
	commands := c.logLake(t)
	require.Empty(t, c.setupOf(t, "P/B.lean").problem)
	require.Equal(t, []string{"--no-build"}, commands())
	require.Equal(t, 1, downloads)
}

func TestAFailedFetchIsExplained(t *testing.T) {
	warning := CacheWarning(false, "Attempting to download\rDownloaded: 0 file(s)\n\x1b[31m7 download(s) failed\n")
	require.Contains(t, warning, `"Downloaded: 0 file(s) \x1b[31m7 download(s) failed"`)
	require.Empty(t, CacheWarning(true, "Completed successfully!"))
}
