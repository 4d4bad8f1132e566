package lake

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReadingsOfFilesThatWentBetweenRunsAreRemoved(t *testing.T) {
	t.Parallel()
	c := newProject(t, map[string]string{
		"P/Kept.lean": "theorem kept : True := sorry\n", "P/Gone.lean": "theorem gone : True := sorry\n", "P/Filled.lean": "theorem filled : True := sorry\n",
	})
	c.scan(t)
	readings := filepath.Join(c.data, readingsFolder, "*.json")
	require.Len(t, must(filepath.Glob(readings))(t), 3)
	require.NoError(t, os.Remove(filepath.Join(c.dir, "P", "Gone.lean")))
	c.edit(t, "P/Filled.lean", "sorry", "trivial")

	again := open(t, Options{Dir: c.dir, Data: c.data, Trusted: true})
	again.scan(t)
	require.Equal(t, []string{again.cachePath(again.tree.sources["P/Kept.lean"])}, must(filepath.Glob(readings))(t))
}
